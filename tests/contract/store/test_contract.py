"""What holds for the log on both databases."""

import hashlib
import hmac
from contextlib import closing

import pytest

from ledger import Authority, InvalidEvent, NewerFormat, StorageError
from ledger.events import TaskSpawned, TaskStarted, ToolCalled
from ledger.integrity.verification import verify
from ledger.store import ConcurrencyConflict, ExpectedVersions, Log, migrations
from support.logs import naive_root, records, revised

pytestmark = pytest.mark.both_databases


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


def test_a_conditional_append_fails_only_after_an_event_that_matters(log):
    log.append([revised()], writer="test")
    condition = ExpectedVersions({"a": 1}, ["task.revised"])
    log.append([ToolCalled(task="a", tool="x"), revised("b")], writer="test")
    log.append([revised()], writer="test", only_if=condition)
    with pytest.raises(ConcurrencyConflict):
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


def test_the_stored_tree_follows_every_append(log):
    for size in (1, 2, 252, 1, 300):
        log.append([revised() for _ in range(size)], writer="test")
        leaves = [hashlib.sha256(b"\0" + record.canonical).digest() for record in records(log)]
        with log.snapshot() as snapshot:
            assert snapshot.frontier().root() == naive_root(leaves)
    with log.snapshot() as snapshot:
        stored = [snapshot.subtree_hash(*place) for place in [(8, 0), (8, 1), (9, 0)]]
    assert stored == [naive_root(leaves[:256]), naive_root(leaves[256:512]), naive_root(leaves[:512])]


def test_a_batch_that_fails_leaves_no_trace(log):
    log.append([revised(id="taken")], writer="test")
    batch = [TaskSpawned(task="a", child="b"), revised(id="taken", instructions="Other.")]
    with pytest.raises(InvalidEvent, match="taken by an event that differs in instructions"):
        log.append(batch, writer="test")
    with log.snapshot() as snapshot:
        assert (snapshot.frontier().size, snapshot.last_number("a"), snapshot.children("a")) == (1, 1, [])
    assert verify(log.home, url=log.url).size == 1


def test_an_id_counts_once_also_within_a_long_batch(log):
    events = [revised() for _ in range(600)]
    log.append(events[550:], writer="test")
    outcomes = log.append([*events, events[0]], writer="test")
    assert [outcome.new for outcome in outcomes] == [True] * 550 + [False] * 51
    assert [outcome.position for outcome in outcomes] == [*range(50, 600), *range(50), 50]


def test_a_second_parent_is_refused_within_one_batch(log):
    with pytest.raises(InvalidEvent, match="already a child of a"):
        log.append([TaskSpawned(task="a", child="c"), TaskSpawned(task="b", child="c")], writer="test")


def test_a_snapshot_does_not_see_what_is_appended_meanwhile(log):
    log.append([revised()], writer="test")
    with closing(Log(log.home, log.url)) as other, log.snapshot() as snapshot:
        assert snapshot.frontier().size == 1
        other.append([revised()], writer="test")
        assert (snapshot.frontier().size, snapshot.last_number("a")) == (1, 1)


def test_names_keep_every_character_and_are_found_by_their_beginning(log):
    names = ["a\0b", "a\1\1", "a%?", "aÄ", "B"]
    events = [TaskStarted(task=f"t{n}", source_id=name, person=name) for n, name in enumerate(names)]
    log.append(events, writer="test")
    with log.snapshot() as snapshot:
        assert sorted(snapshot.tasks_beginning("a").values()) == sorted(names[:4])
    assert verify(log.home, url=log.url).size == 5


def test_reading_creates_no_ledger(log):
    assert (records(log), log.exists) == ([], False)


def test_an_earlier_format_is_migrated_at_its_first_reading_all_or_nothing(log, monkeypatch):
    log.append([revised()], writer="test")
    log.close()
    now = migrations.FORMAT
    steps = {now: lambda connection: connection.execute("CREATE TABLE later (n INTEGER)")}
    monkeypatch.setattr(migrations, "STEPS", steps)
    monkeypatch.setattr(migrations, "FORMAT", now + 2)
    steps[now + 1] = lambda connection: connection.execute("INSERT INTO absent VALUES (1)")
    with pytest.raises(StorageError, match="absent"):
        Log(log.home, log.url)

    steps[now + 1] = lambda connection: connection.execute("INSERT INTO later VALUES (1)")
    for _ in range(2):  # A step that ran again would fail.
        with closing(Log(log.home, log.url)) as migrated:
            assert [record.content["instructions"] for record in records(migrated)] == ["A secret plan."]

    monkeypatch.setattr(migrations, "FORMAT", now)
    with pytest.raises(NewerFormat, match=f"has format {now + 2}"):
        log.append([revised()], writer="test")
