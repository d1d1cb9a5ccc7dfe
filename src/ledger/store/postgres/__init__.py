"""PostgreSQL as the log. Only this package imports psycopg."""

from ledger.store.postgres.server import Postgres

__all__ = ["Postgres"]
