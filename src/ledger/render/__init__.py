"""Renders the results of queries as text, JSON and HTML. It returns strings, and never prints."""
