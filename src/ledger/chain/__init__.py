"""Runs queries/views/ in DuckDB, and gives traces, task lists and a result's acceptance state."""
