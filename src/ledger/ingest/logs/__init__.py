"""Finds runtimes' logs and imports them, once or for as long as asked."""
