import json
import os
import sqlite3
import stat
from contextlib import closing
from random import Random

import pytest
import rfc8785

from ledger import Ledger, NewerFormat, StorageError
from ledger.proofs.merkle import Frontier, hash_leaf
from ledger.store import Log
from ledger.store.entries import canonical
from support.logs import revised


@pytest.fixture
def database(log):
    log.create()
    with closing(sqlite3.connect(log.home / "ledger.db", isolation_level=None)) as connection:
        yield connection


def test_the_tree_has_the_published_roots(shared):
    vectors = json.loads((shared / "vectors/merkle-tree.json").read_text())
    tree = Frontier()
    roots = [tree.root().hex()]
    for leaf in vectors["leaves_hex"]:
        tree.add(hash_leaf(bytes.fromhex(leaf)))
        roots.append(tree.root().hex())
    assert roots == vectors["roots_by_size_hex"]


@pytest.mark.parametrize("seed", range(3))
def test_entries_are_spelled_as_rfc_8785_says(seed):
    random = Random(seed)

    def text():
        return "".join(random.choices('a1"\\/\0\b\n\x1f\x7fé\u2028\ufb33😀', k=random.randint(0, 3)))

    for _ in range(200):
        entry = {text(): random.choice([text(), 2**53 - 1, True, [{text(): 0, text(): 1}]]) for _ in range(4)}
        assert canonical(entry) == rfc8785.dumps(entry)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE entry SET canonical = x'00'",
        "DELETE FROM entry",
        "REPLACE INTO entry SELECT * FROM entry",
        "REPLACE INTO entry SELECT position + 999, id, task, number + 999, kind, leaf, canonical FROM entry",
        "UPDATE payload SET data = x'7b7d'",
        "DELETE FROM payload",
        "REPLACE INTO payload SELECT * FROM payload",
        "UPDATE subtree SET hash = x'00'",
        "DELETE FROM subtree",
        "UPDATE head SET size = 1",
        "DELETE FROM head",
    ],
)
def test_triggers_refuse_to_change_the_record(log, database, statement):
    log.append([revised() for _ in range(256)], writer="test")
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        database.execute(statement)


def test_an_emptied_payload_leaves_structure_and_lateness(ledger, database):
    lead = ledger.task("lead", "Commas.")
    child = lead.spawn("child", "Check.", context="fresh")
    lead.revise("Tabs.")
    child.finish("Fine.")
    database.execute("UPDATE payload SET salt = x'', data = x''")
    traced = ledger.trace(child)
    (answer,) = traced.results
    assert (traced.agent, traced.context.choice, answer.late, answer.text) == ("child", "fresh", True, None)
    assert [(link.instructions, link.instructions_state) for link in answer.chain] == [(None, "erased")] * 2


@pytest.mark.parametrize(
    ("trigger", "statement", "cause"),
    [
        ("no_payload_update", "UPDATE payload SET data = x'7b7d'", "its content is not what was recorded"),
        ("no_payload_delete", "DELETE FROM payload", "its content is missing"),
        ("no_entry_update", "UPDATE entry SET canonical = x'7b7d'", "it does not match its hash"),
    ],
)
def test_a_trace_refuses_to_rest_on_a_damaged_entry(ledger, log, database, trigger, statement, cause):
    log.append([revised()], writer="test")
    database.executescript(f"DROP TRIGGER {trigger}; {statement}")
    with pytest.raises(StorageError, match=f"entry 0 is damaged: {cause}"):
        ledger.trace("a")


def test_only_the_owner_can_read_the_files(home):
    umask = os.umask(0)
    try:
        with Ledger.open(home) as ledger:
            ledger.task("lead", "Work.")
            modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())}
    finally:
        os.umask(umask)
    assert modes == {"home": 0o700} | dict.fromkeys(
        ["ledger.db", "ledger.db-wal", "ledger.db-shm", "lock"], 0o600
    )


def test_a_newer_format_is_refused_and_left_untouched(home):
    with closing(Log(home)) as log:
        log.create()
    with closing(sqlite3.connect(home / "ledger.db", isolation_level=None)) as connection:
        connection.execute("UPDATE head SET format = 4")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(NewerFormat, match="has format 4, and this version reads up to format 3"):
        Ledger.open(home)
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_a_writer_stops_when_a_later_version_migrates_the_open_ledger(log, database):
    database.execute("UPDATE head SET format = 4")
    with pytest.raises(NewerFormat):
        log.append([revised()], writer="test")


@pytest.mark.parametrize(("content", "cause"), [(b"", "is not a ledger"), (b"junk" * 99, "not a database")])
def test_a_file_that_is_no_ledger_is_refused_and_left_untouched(home, content, cause):
    home.mkdir()
    (home / "ledger.db").write_bytes(content)
    with pytest.raises(StorageError, match=cause):
        Ledger.open(home)
    assert (home / "ledger.db").read_bytes() == content


def test_a_home_that_is_a_file_is_refused(home):
    home.touch()
    with pytest.raises(StorageError, match="is not a folder"):
        Ledger.open(home)
