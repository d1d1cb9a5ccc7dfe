import sqlite3
import subprocess
import zlib
from contextlib import closing

import duckdb
import pytest


@pytest.fixture
def configure(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "settings.toml").write_text(text)

    return write


@pytest.fixture
def stored(home):
    """Every byte of the ledger: its files as they are, and what is compressed in them."""

    def read():
        # In a process of their own: closing a file here would drop this process's SQLite locks.
        files = subprocess.check_output(["find", home, "-type", "f", "-exec", "cat", "{}", "+"])
        with closing(sqlite3.connect(home / "ledger.db")) as database:
            packed = database.execute(
                "SELECT data FROM payload WHERE compressed UNION SELECT data FROM evidence"
            )
            parts = [files, *(zlib.decompress(data) for (data,) in packed)]
        for segment in home.rglob("*.parquet"):
            parts.append(repr(duckdb.execute("FROM read_parquet(?)", [str(segment)]).fetchall()).encode())
        return b"\n".join(parts).decode(errors="replace")

    return read
