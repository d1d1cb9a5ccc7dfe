"""The read model: the output of the SQL in queries/, stored by family of tasks, and never out of date.

Each read first refreshes the families that it needs and that have changed. One that finds nothing to
refresh loads neither DuckDB nor the event models, so the modules that refresh are imported on demand.
"""
