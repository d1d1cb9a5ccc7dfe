"""Bundles: part of the log in one file that proves itself elsewhere. See docs/reference/bundles.md."""
