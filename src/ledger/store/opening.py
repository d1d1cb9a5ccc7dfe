"""Opens the database that a URL names: PostgreSQL, or without one the folder's SQLite file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger.errors import InvalidSettings
from ledger.store.database import Database
from ledger.store.sqlite import Sqlite

if TYPE_CHECKING:
    from ledger.store.postgres import Postgres


def open_database(home: Path, url: str | None) -> Database[Any]:
    return open_postgres(url) if url else Sqlite(home)


def open_postgres(url: str) -> "Postgres":
    """Check the URL and open it. No error repeats the URL, which may hold a password."""
    scheme, _, rest = url.strip().partition("://")
    if scheme in ("http", "https"):
        raise InvalidSettings("the ledger's URL is a server's, and only recording works through one")
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise InvalidSettings("the ledger's URL should begin with postgresql://; unset LEDGER_URL for SQLite")
    try:
        from ledger.store.postgres import Postgres
    except ImportError:
        raise InvalidSettings("PostgreSQL needs the extra `postgres`: pip install '.[postgres]'") from None
    return Postgres(f"postgresql://{rest}")
