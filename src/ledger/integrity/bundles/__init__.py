"""Bundles: part of the log in one file that proves itself on another machine. See docs/reference/bundles.md."""
