"""Checks the log against a policy: rules, findings, acknowledgements and the report."""
