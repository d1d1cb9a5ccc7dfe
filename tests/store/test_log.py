import hashlib
import hmac
import json
import os
import sqlite3
import stat
from contextlib import closing
from random import Random

import pytest
import rfc8785

from ledger import Authority, InvalidEvent, Ledger, NewerFormat, StorageError
from ledger.events import TaskRevised, TaskSpawned, TaskStarted, ToolCalled
from ledger.proofs.merkle import Frontier, hash_leaf
from ledger.store import Log, Stale, Unchanged
from ledger.store.entries import canonical


@pytest.fixture
def log(home):
    with closing(Log(home)) as opened:
        yield opened


@pytest.fixture
def database(log):
    log.create()
    with closing(sqlite3.connect(log.home / "ledger.db", isolation_level=None)) as connection:
        yield connection


def revised(task="a", **fields):
    return TaskRevised(task=task, **{"instructions": "A secret plan."} | fields)


def records(log):
    with log.snapshot() as snapshot:
        return list(snapshot.records())


def naive_root(leaves):
    if len(leaves) <= 1:
        return leaves[0] if leaves else hashlib.sha256().digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + naive_root(leaves[:split]) + naive_root(leaves[split:])).digest()


def test_the_tree_has_the_published_roots(shared):
    vectors = json.loads((shared / "vectors/merkle-tree.json").read_text())
    tree = Frontier()
    roots = [tree.root().hex()]
    for leaf in vectors["leaves_hex"]:
        tree.add(hash_leaf(bytes.fromhex(leaf)))
        roots.append(tree.root().hex())
    assert roots == vectors["roots_by_size_hex"]


def test_the_stored_tree_follows_every_append(log, database):
    for size in (1, 2, 252, 1, 300):
        log.append([revised() for _ in range(size)], writer="test")
        leaves = [hashlib.sha256(b"\0" + record.canonical).digest() for record in records(log)]
        with log.snapshot() as snapshot:
            assert snapshot.frontier().root() == naive_root(leaves)
    assert database.execute("SELECT * FROM subtree ORDER BY 1, 2").fetchall() == [
        (8, 0, naive_root(leaves[:256])),
        (8, 1, naive_root(leaves[256:512])),
        (9, 0, naive_root(leaves[:512])),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_entries_are_spelled_as_rfc_8785_says(seed):
    random = Random(seed)

    def text():
        return "".join(random.choices('a1"\\/\0\b\n\x1f\x7fé\u2028\ufb33😀', k=random.randint(0, 3)))

    for _ in range(200):
        entry = {text(): random.choice([text(), 2**53 - 1, True, [{text(): 0, text(): 1}]]) for _ in range(4)}
        assert canonical(entry) == rfc8785.dumps(entry)


def test_an_entry_holds_structure_and_only_a_salted_commitment_to_the_rest(log):
    authority = Authority(tools=("edit",), write_paths=("/secret/path",))
    started = TaskStarted(task="a", person="secret-name", host="secret-host", authority=authority)
    log.append([started, revised(), revised()], writer="test")
    first, second, third = records(log)
    assert not any(b"secret" in record.canonical for record in (first, second))
    assert first.entry["authority"] == {"basis": "declared", "tools": ["edit"]}
    assert first.fields["authority"]["write_paths"] == ["/secret/path"]
    assert second.entry["commitment"] == hmac.new(second.salt, second.data, "sha256").hexdigest()
    assert second.data == third.data and second.entry["commitment"] != third.entry["commitment"]


def test_a_person_keeps_one_pseudonym(log):
    log.append([TaskStarted(task=task, person=task[0]) for task in ("x1", "y1", "x2")], writer="test")
    x1, y1, x2 = (record.entry["person_id"] for record in records(log))
    assert x1 == x2 != y1


def test_numbers_are_gapless_within_each_task(log):
    for tasks in ("aab", "ba"):
        log.append([revised(task) for task in tasks], writer="test")
    assert [record.entry["number"] for record in records(log)] == [1, 2, 1, 2, 3]


def test_a_batch_that_fails_leaves_no_trace(log, database):
    log.append([revised(id="taken")], writer="test")
    before = list(database.iterdump())
    with pytest.raises(InvalidEvent, match="taken by an event that differs in instructions"):
        log.append(
            [TaskSpawned(task="a", child="b"), revised(id="taken", instructions="Other.")], writer="test"
        )
    assert list(database.iterdump()) == before


def test_a_conditional_append_fails_only_after_an_event_that_matters(log):
    log.append([revised()], writer="test")
    condition = Unchanged({"a": 1}, ["task.revised"])
    log.append([ToolCalled(task="a", tool="x"), revised("b")], writer="test")
    log.append([revised()], writer="test", only_if=condition)
    with pytest.raises(Stale):
        log.append([revised()], writer="test", only_if=condition)
    assert len(records(log)) == 4


@pytest.mark.parametrize(
    ("parent", "child", "cause"),
    [("c", "a", "its own ancestor"), ("z", "z", "its own ancestor"), ("a", "c", "already a child of b")],
)
def test_delegations_must_form_a_forest(log, parent, child, cause):
    log.append([TaskSpawned(task="a", child="b"), TaskStarted(task="c", parent="b")], writer="test")
    with pytest.raises(InvalidEvent, match=cause):
        log.append([TaskSpawned(task=parent, child=child)], writer="test")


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
        connection.execute("UPDATE head SET format = 2")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(NewerFormat, match="has format 2, and this version reads up to format 1"):
        Ledger.open(home)
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_a_writer_stops_when_a_later_version_migrates_the_open_ledger(log, database):
    database.execute("UPDATE head SET format = 2")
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
