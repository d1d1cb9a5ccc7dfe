"""Copies a device's ledger into a team's, through `ledger serve`."""
