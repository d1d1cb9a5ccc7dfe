"""Edit, delete, insert, swap and truncate, on everything that an answer rests on."""

import hashlib
import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest

from ledger import Ledger
from ledger.chain.queries import query
from ledger.integrity.signing import sign_checkpoint
from ledger.integrity.verification import verify
from support.caches import answers
from support.spans import send, span
from support.tampering import (
    ERASED,
    EVIDENCE,
    LONG,
    SIZE,
    cutting,
    erase,
    fill,
    found,
    rebuild,
    rewriting,
    tamper,
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Ledger.open(tmp_path_factory.mktemp("original")) as ledger:
        fill(ledger)
        answers(ledger)
        sign_checkpoint(ledger._log)
    return ledger.home


@pytest.fixture
def signed(original, home):
    return shutil.copytree(original, home, ignore=shutil.ignore_patterns("cache"))


@pytest.fixture
def segment(original, signed):
    (only,) = shutil.copytree(original / "cache", signed / "cache").iterdir()
    return only


@pytest.fixture
def with_originals(ledger):
    """Three chunks, at positions 0 to 2, of which the last is erased."""
    for trace, note in (("ab", "First."), ("cd", "Second."), ("ef", "A secret.")):
        send(ledger, span(1, None, 0, 1, {"note": note}, trace=trace * 16))
    erase(ledger, "A secret.")
    assert not verify(ledger.home).first_damage
    return ledger.home


def swapping(table, column, one, other):
    return "; ".join(
        f"UPDATE {table} SET {column} = {new} WHERE {column} = {old}"
        for old, new in [(one, -1), (other, one), (-1, other)]
    )


def edit(table, change, position=40):
    return f"UPDATE {table} SET {change} WHERE position = {position}"


def copy_of_entry(position):
    return f"INSERT INTO entry SELECT {position}, 'x', 'x', 1, kind, leaf, canonical FROM entry LIMIT 1"


SECOND_EXHIBIT = f"'sha256:{hashlib.sha256(b'Second exhibit.').hexdigest()}'"
FIRST_EXHIBIT = f"'sha256:{hashlib.sha256(b'First exhibit.').hexdigest()}'"

# By the check that notices: what is done, the kind of damage, and the first entry that it concerns.
MATRIX = {
    "entries": [
        (edit("entry", "canonical = CAST(replace(canonical, 'filler', 'killer') AS BLOB)"), "altered", 40),
        (edit("entry", "canonical = substr(canonical, 1, 50)"), "altered", 40),
        (edit("entry", "canonical = CAST(canonical AS TEXT)"), "altered", 40),
        (edit("entry", "leaf = zeroblob(32)"), "altered", 40),
        (edit("entry", "id = 'other'"), "altered", 40),
        (edit("entry", "id = CAST(x'ff' AS TEXT)"), "altered", 40),
        (edit("entry", "task = 'other'"), "altered", 40),
        (edit("entry", "number = 9000"), "altered", 40),
        (edit("entry", "kind = 'tool.called'"), "altered", 40),
        (edit("entry", "canonical = x'5b5d', leaf = leaf_of(x'5b5d')"), "altered", 40),
        (rewriting(40, '"v":1', '"v": 1'), "altered", 40),
        (rewriting(40, '"v":1', '"v":2'), "altered", 40),
        ("DELETE FROM entry WHERE position = 0", "missing", 0),
        ("DELETE FROM entry WHERE position IN (40, 300)", "missing", 40),
        (copy_of_entry(-1), "extra", None),
        (copy_of_entry(SIZE), "altered", SIZE),
        (swapping("entry", "position", 40, 300), "altered", 40),
        (edit("payload", "data = CAST(replace(data, 'Step', 'Stop') AS BLOB)"), "altered", 40),
        (edit("payload", "data = substr(data, 1, 5)"), "altered", 40),
        (edit("payload", "data = substr(data, 1, 30)", LONG), "altered", LONG),
        (edit("payload", "data = x''"), "altered", 40),
        (edit("payload", "salt = x''"), "altered", 40),
        (edit("payload", "salt = zeroblob(32)"), "altered", 40),
        (edit("payload", "salt = CAST(salt || x'00' AS BLOB)"), "altered", 40),
        (edit("payload", "compressed = 1"), "altered", 40),
        (edit("payload", "compressed = 2", LONG), "altered", LONG),
        (edit("payload", "data = x'7b7d'", ERASED), "altered", ERASED),
        ("DELETE FROM payload WHERE position = 40", "missing", 40),
        (f"DELETE FROM payload WHERE position = {ERASED}", "missing", ERASED),
        ("INSERT INTO payload VALUES (1, zeroblob(32), 0, x'7b7d')", "extra", 1),
        (swapping("payload", "position", 40, 300), "altered", 40),
        ("DELETE FROM payload WHERE position >= 500", "missing", 500),
    ],
    "payloads": [
        (edit("payload", "salt = x'', data = x''"), "missing", 40),
        (f"INSERT INTO payload VALUES ({SIZE}, zeroblob(32), 0, x'7b7d')", "extra", None),
    ],
    "tree": [
        (rewriting(300, '"writer":"', '"writer":"x'), "altered", 256),
        (cutting(590), "missing", 590),
        (cutting(0), "missing", 0),
        ("UPDATE subtree SET hash = zeroblob(32) WHERE level = 8 AND offset = 1", "altered", 256),
        ("UPDATE subtree SET hash = substr(hash, 1, 31) WHERE level = 9", "altered", 0),
        ("DELETE FROM subtree WHERE level = 8 AND offset = 1", "missing", 256),
        ("INSERT INTO subtree VALUES (8, 2, zeroblob(32))", "extra", None),
        (swapping("subtree", "offset", 0, 1), "altered", 0),
        ("DELETE FROM subtree", "missing", 0),
        ("UPDATE head SET size = size + 1", "missing", SIZE),
        ("UPDATE head SET size = size - 1", "extra", SIZE - 1),
        ("UPDATE head SET size = 'many'", "altered", None),
        ("INSERT INTO head SELECT 0, size, frontier, 0 FROM head", "altered", None),
        ("UPDATE head SET frontier = zeroblob(128)", "altered", 0),
        ("UPDATE head SET frontier = CAST(frontier || zeroblob(32) AS BLOB)", "extra", None),
        ("UPDATE head SET frontier = substr(frontier, 1, 96)", "altered", 592),
        (
            "UPDATE head SET frontier = CAST(substr(frontier, 1, 64) || substr(frontier, 97)"
            " || substr(frontier, 65, 32) AS BLOB)",
            "altered",
            576,
        ),
    ],
    "tasks": [
        ("UPDATE task SET parent = 'filler' WHERE id = 'child'", "altered", None),
        ("UPDATE task SET parent = NULL", "altered", None),
        ("UPDATE task SET source_id = 'session-2' WHERE id = 'lead'", "altered", None),
        ("DELETE FROM task WHERE id = 'child'", "missing", None),
        ("INSERT INTO task VALUES ('ghost', 'lead', NULL)", "extra", None),
        (swapping("task", "id", "'child'", "'filler'"), "altered", None),
        ("DELETE FROM task", "missing", None),
    ],
    "pseudonyms": [
        ("UPDATE pseudonym SET name = 'other' WHERE name = 'second-user'", "altered", 2),
        ("UPDATE pseudonym SET name = NULL WHERE name = 'second-user'", "altered", 2),
        ("UPDATE pseudonym SET kind = 'host'", "altered", 0),
        ("DELETE FROM pseudonym WHERE name = 'second-user'", "missing", 2),
        ("INSERT INTO pseudonym VALUES ('00', 'person', 'ghost')", "extra", None),
        (swapping("pseudonym", "name", "'first-user'", "'second-user'"), "altered", 0),
        ("DELETE FROM pseudonym", "missing", 0),
    ],
    "evidence": [
        (f"UPDATE evidence SET data = x'00' WHERE digest = {SECOND_EXHIBIT}", "altered", EVIDENCE + 1),
        ("UPDATE evidence SET data = 7", "altered", EVIDENCE),
        ("UPDATE evidence SET data = substr(data, 1, length(data) - 1)", "altered", EVIDENCE),
        (f"DELETE FROM evidence WHERE digest = {SECOND_EXHIBIT}", "missing", EVIDENCE + 1),
        ("INSERT INTO evidence VALUES ('sha256:00', x'00')", "extra", None),
        (swapping("evidence", "digest", FIRST_EXHIBIT, SECOND_EXHIBIT), "altered", EVIDENCE),
        ("DELETE FROM evidence", "missing", EVIDENCE),
    ],
    "database": [
        ("DELETE FROM head", "unreadable", None),
        ("UPDATE head SET format = 0", "unreadable", None),
    ],
}


def test_the_ledger_is_intact_before_anything_is_done_to_it(signed, segment):
    tamper(signed, "")
    report = verify(signed, [signed / "checkpoint"])
    assert ({outcome.state for outcome in report.checks}, report.size) == ({"verified"}, SIZE)
    assert f"{SIZE} rows equal" in str(report.checks)


@pytest.mark.parametrize(
    ("check", "script", "kind", "position"), [(check, *case) for check in MATRIX for case in MATRIX[check]]
)
def test_a_change_to_a_table_is_named(signed, check, script, kind, position):
    (signed / "checkpoint").unlink()  # The tables alone must give it away.
    tamper(signed, script)
    report = verify(signed)
    assert (found(report), report.root) == ((check, kind, position), None)


def test_a_gap_in_a_tasks_numbers_is_named_although_all_hashes_agree(signed):
    (signed / "checkpoint").unlink()
    closing_up = "UPDATE {0} SET position = position - 1 WHERE position > 40"
    rebuild(
        signed,
        "; ".join(
            f"DELETE FROM {table} WHERE position = 40; {closing_up.format(table)}"
            for table in ("entry", "payload")
        ),
    )
    assert found(verify(signed)) == ("numbering", "altered", 40)


@pytest.mark.parametrize(
    "script",
    [
        "DROP TRIGGER no_entry_update",
        "DROP TRIGGER no_head_delete;"
        " CREATE TRIGGER no_head_delete BEFORE DELETE ON head BEGIN SELECT 1; END",
        "CREATE TRIGGER swallow BEFORE INSERT ON entry BEGIN SELECT RAISE(IGNORE); END",
        "DROP INDEX entry_by_id",
        "DROP INDEX entry_by_id; CREATE INDEX entry_by_id ON entry (id)",
        "CREATE INDEX more ON entry (kind)",
        "ALTER TABLE task RENAME TO hidden; CREATE VIEW task AS SELECT * FROM hidden",
        # The definitions stay, and two indexes change places.
        """CREATE TEMP TABLE was AS SELECT name, rootpage FROM sqlite_master WHERE name LIKE 'ix_task_%';
        PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET rootpage = (SELECT rootpage FROM was WHERE was.name != sqlite_master.name)
        WHERE name LIKE 'ix_task_%'""",
    ],
)
def test_a_change_to_triggers_or_indexes_is_named(signed, script):
    with closing(sqlite3.connect(signed / "ledger.db")) as database:
        database.executescript(script)
    assert found(verify(signed)) == ("database", "altered", None)


def test_an_edit_to_only_the_page_of_an_index_is_named(signed):
    path = signed / "ledger.db"
    with closing(sqlite3.connect(path)) as database:
        (page,) = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'ix_task_parent'"
        ).fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    stored = path.read_bytes()
    start = stored.index(b"lead", (page - 1) * size, page * size)
    path.write_bytes(stored[:start] + b"lean" + stored[start + 4 :])
    assert found(verify(signed)) == ("database", "altered", None)


@pytest.mark.parametrize("table", ["entry", "payload", "subtree", "head", "task", "pseudonym", "evidence"])
def test_a_dropped_table_is_damage(signed, table):
    with closing(sqlite3.connect(signed / "ledger.db")) as database:
        database.execute(f"DROP TABLE {table}")
    assert verify(signed).first_damage.damage == "unreadable"


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: b"",
        lambda stored: stored[: len(stored) // 2],
        lambda stored: b"No database." + stored[12:],
        lambda stored: stored[:-8192] + bytes(8192),
        lambda stored: stored[:4096] + bytes(4096) + stored[4096:],
    ],
)
def test_a_broken_database_file_is_damage(signed, change):
    path = signed / "ledger.db"
    path.write_bytes(change(path.read_bytes()))
    assert verify(signed).first_damage.damage == "unreadable"


def test_a_deleted_database_file_is_damage(signed):
    (signed / "ledger.db").unlink()
    assert found(verify(signed)) == ("database", "missing", None)


@pytest.mark.parametrize(
    ("script", "damage"),
    [
        (edit("original", "data = x'00'", 1), ("originals", "altered", 1)),
        (edit("original", "data = x''", 1), ("originals", "altered", 1)),
        (edit("original", "data = 7", 1), ("originals", "altered", 1)),
        (edit("original", "data = substr(data, 1, length(data) - 1)", 1), ("originals", "altered", 1)),
        (edit("original", "data = CAST(data || data AS BLOB)", 1), ("originals", "altered", 1)),
        (
            edit("original", "data = CAST(substr(data, 1, 39) || 'XX' || substr(data, 42) AS BLOB)", 1),
            ("originals", "altered", 1),
        ),
        (swapping("original", "position", 0, 1), ("originals", "altered", 0)),
        ("DELETE FROM original WHERE position = 1", ("originals", "missing", 1)),
        ("DELETE FROM original", ("originals", "missing", 0)),
        ("INSERT INTO original VALUES (2, x'00')", ("originals", "extra", None)),
        ("INSERT INTO original VALUES (9000, x'00')", ("originals", "extra", None)),
        (
            edit("payload", "data = CAST(replace(data, 'sha256:', 'sha256:0') AS BLOB)", 1),
            ("entries", "altered", 1),
        ),
        (
            "DELETE FROM original WHERE position = 1;" + edit("payload", "salt = x'', data = x''", 1),
            ("payloads", "missing", 1),
        ),
        ("DROP INDEX erasure_by_task", ("database", "altered", None)),
    ],
)
def test_a_change_to_the_originals_is_named(with_originals, script, damage):
    tamper(with_originals, script)
    assert found(verify(with_originals)) == damage


def forge(segment, write):
    """Gives what is written the name under which readers take it."""
    with Ledger.open(segment.parents[1]) as ledger, ledger._log.snapshot() as log:
        named_after = query("schema/events").encode() + log.at(SIZE - 1).leaf
    draft = segment.with_name("draft")
    write(draft)
    segment.unlink()
    digest = hashlib.sha256(named_after + draft.read_bytes()).hexdigest()
    draft.rename(segment.with_name(f"{0:012}-{SIZE:012}-{segment.name.split('-')[2]}-{digest[:32]}.parquet"))


def forge_rows(segment, query):
    statement = f"COPY (WITH cached AS (FROM '{segment}') {query}) TO ? (FORMAT parquet)"
    forge(segment, lambda draft: duckdb.connect().execute(statement, [str(draft)]))


@pytest.mark.parametrize(
    ("query", "position"),
    [
        ("SELECT * REPLACE (if(position = 40, 'Stop.', instructions) AS instructions) FROM cached", 40),
        ("FROM cached WHERE position != 40", 40),
        ("FROM cached UNION ALL FROM cached WHERE position = 40", 40),
        ("SELECT * REPLACE (if(position IN (40, 50), 90 - position, position) AS position) FROM cached", 40),
        ("FROM cached WHERE position < 500", 500),
        ("SELECT * EXCLUDE (erased) FROM cached", 0),
    ],
)
def test_a_forged_cache_segment_is_named(signed, segment, query, position):
    forge_rows(segment, query)
    assert found(verify(signed)) == ("cache", "altered", position)


def test_a_forged_segment_that_is_no_parquet_is_named(signed, segment):
    forge(segment, lambda draft: draft.write_bytes(segment.read_bytes()[:-20]))
    assert found(verify(signed)) == ("cache", "altered", 0)


def test_an_unfinished_erasure_does_not_excuse_a_forged_segment_that_readers_believe(signed, segment):
    forge_rows(segment, "SELECT * REPLACE (if(erased, 'Forged.', instructions) AS instructions) FROM cached")
    (signed / "erasing").touch()
    assert found(verify(signed)) == ("cache", "altered", ERASED)
    with Ledger.open(signed) as ledger:
        assert "Forged." in [row["instructions"] for row in answers(ledger)[0]]


def test_a_segment_that_does_not_match_its_name_is_counted_and_misleads_nobody(signed, segment):
    segment.write_bytes(segment.read_bytes()[:-1])
    report = verify(signed)
    assert not report.first_damage and "readers will discard 1 of its files" in str(report.checks)
    with Ledger.open(signed) as ledger:
        assert len(answers(ledger)[1]) == 3


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda lines: [lines[0], b"599\n", *lines[2:]], "untrusted"),
        (lambda lines: [*lines[:3], b"An extension.\n", *lines[3:]], "untrusted"),
        (lambda lines: [lines[0], *lines[2:]], "unreadable"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "unreadable"),
        (lambda lines: lines[:3], "unreadable"),
        (lambda lines: [], "unreadable"),
    ],
)
def test_a_change_to_the_last_checkpoint_is_named(signed, change, kind):
    path = signed / "checkpoint"
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    assert found(verify(signed)) == ("last checkpoint", kind, None)


def test_a_deleted_last_checkpoint_is_not_reported_as_verified(signed):
    (signed / "checkpoint").unlink()
    unchecked = [outcome.check for outcome in verify(signed).checks if outcome.state == "not checked"]
    assert unchecked == ["last checkpoint", "kept checkpoints"]


@pytest.mark.parametrize(
    ("change", "kind"),
    [(lambda key: key.unlink(), "untrusted"), (lambda key: key.write_text("?"), "unreadable")],
)
def test_a_lost_key_is_named(signed, change, kind):
    change(signed / "signing.key")
    assert found(verify(signed)) == ("last checkpoint", kind, None)


def test_the_last_checkpoint_gives_away_a_rebuild_without_the_key(signed):
    rebuild(signed, cutting(590))
    assert found(verify(signed)) == ("last checkpoint", "cut tail", 590)
