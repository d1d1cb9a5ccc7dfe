"""Records what a2a-sdk clients and servers exchange. `ledger.a2a` is its public face."""
