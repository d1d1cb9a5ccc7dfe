"""Writes the record for other tools: OTLP, PROV, JSON Lines and Parquet."""
