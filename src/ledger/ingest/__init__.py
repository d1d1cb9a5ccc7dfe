"""Brings records of other programs into the log: runtimes' logs, hooks, spans and JSON Lines."""
