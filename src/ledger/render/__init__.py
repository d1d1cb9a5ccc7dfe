"""Presents answers as text, JSON and HTML. It returns strings, and never prints."""
