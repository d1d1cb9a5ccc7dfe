"""The SQL that defines the evidence chain. It installs as `ledger_queries`."""
