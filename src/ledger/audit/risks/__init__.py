"""Finds what is risky in tool calls, by patterns.toml, for the rules on commands and secret files."""
