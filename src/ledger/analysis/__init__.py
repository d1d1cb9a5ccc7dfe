"""Feeds DuckDB, runs queries/, and returns typed results."""
