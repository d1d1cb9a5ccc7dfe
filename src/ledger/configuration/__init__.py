"""The files in which users configure a ledger. Hooks load this, so it knows no database."""
