"""Holds the log to a policy: rules, findings, acknowledgements and the report."""
