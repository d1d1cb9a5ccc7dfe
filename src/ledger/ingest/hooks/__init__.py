"""Hooks in the runtimes: installing them, what they do, and whether they work."""
