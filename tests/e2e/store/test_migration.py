"""The step from format 1 to format 2 is all or nothing, on both databases."""

import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from support import forking
from support.postgres import execute

SAMPLE = Path(__file__).parents[2] / "contract/formats/1"

# Opens the ledger, and kills itself after the first statement that begins with the given words.
KILLED = """
import os, signal, sys
from pathlib import Path
from ledger.store import Log
from ledger.store.postgres.connection import PostgresConnection
from ledger.store.sqlite import SqliteConnection

home, url, last = sys.argv[1:]
for driver in (SqliteConnection, PostgresConnection):
    def execute(self, statement, *parameters, real=driver.execute):
        rows = real(self, statement, *parameters)
        if statement.startswith(last):
            os.kill(os.getpid(), signal.SIGKILL)
        return rows
    driver.execute = execute
Log(Path(home), url or None)
"""


@pytest.fixture
def earlier(home, url):
    if url:
        execute(url, (SAMPLE / "postgresql.sql").read_text())
    else:
        home.mkdir()
        shutil.copy(SAMPLE / "ledger.db", home)


def stored_format(home, url):
    with closing(psycopg.connect(url) if url else sqlite3.connect(home / "ledger.db")) as database:
        return database.execute("SELECT format FROM head").fetchone()[0]


@pytest.mark.both_databases
@pytest.mark.parametrize("last", ["CREATE TABLE original", "CREATE INDEX", "UPDATE head SET format"])
def test_a_killed_migration_leaves_format_1_and_the_next_command_does_it(earlier, cli, home, url, last):
    killed = forking.run([sys.executable, "-c", KILLED, home, url or "", last], "", cli.environment)
    assert (killed.returncode, stored_format(home, url)) == (-signal.SIGKILL, 1)
    cli("verify", "--checkpoint", SAMPLE / "checkpoint", "--key", (SAMPLE / "key").read_text().strip())
    assert stored_format(home, url) == 3


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_only_the_owner_migrates_and_other_roles_keep_their_rights(earlier, cli, url):
    execute(
        url,
        "CREATE ROLE earlier_writer LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO earlier_writer;"
        " GRANT INSERT ON evidence TO earlier_writer;"
        " GRANT UPDATE (size, frontier) ON head TO earlier_writer",
    )
    as_writer = url.replace("postgres@", "earlier_writer@").replace("user=postgres", "user=earlier_writer")
    assert "only the role postgres can migrate" in cli("tasks", status=2, LEDGER_URL=as_writer).stderr
    cli("status")
    cli("verify", LEDGER_URL=as_writer)
    execute(as_writer, "INSERT INTO original VALUES (9000, '')")
