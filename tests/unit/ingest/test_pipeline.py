import pytest

from ledger.events import SourceChanged, SourceDamaged, TaskRevised, TaskSpawned
from ledger.ingest.pipeline import Channel, Item, ingest

pytestmark = pytest.mark.both_databases


class Strict(Channel):
    def change(self, log, item, known):
        if item.event.instructions != known.event.instructions:
            return Item(SourceChanged(task=known.task, id=f"changed-{known.id}", event=known.id), "test")
        return None

    def marker(self, item, cause):
        return Item(SourceDamaged(task=item.event.task, reason=cause), "test")


def told(event, instructions="Work."):
    return Item(TaskRevised(task="top", id=event, instructions=instructions), "test")


def spawn(parent, child):
    return Item(TaskSpawned(task=parent, child=child), "test")


def fates(outcomes):
    return [outcome.fate for outcome in outcomes]


def stored(ledger):
    with ledger._log.snapshot() as log:
        return [(record.task, record.number, record.kind) for record in log.records()]


def test_a_repeat_adds_nothing_and_a_change_is_recorded_once(ledger):
    batch = [told("a"), told("a"), told("a", "Rest.")]
    assert fates(ingest(ledger._log, batch, Strict())) == ["added", "known", "changed"]
    again = ingest(ledger._log, batch, Strict())
    assert [(each.fate, each.stored) for each in again] == [("known", None)] * 2 + [("changed", None)]
    assert stored(ledger) == [("top", 1, "task.revised"), ("top", 2, "source.changed")]


def test_a_rejected_event_costs_no_other_and_leaves_a_marker_in_its_place(ledger):
    outcomes = ingest(ledger._log, [spawn("top", "child"), spawn("child", "top"), told("a")], Strict())
    assert fates(outcomes) == ["added", "rejected", "added"]
    assert "its own ancestor" in outcomes[1].cause
    assert stored(ledger) == [
        ("top", 1, "task.spawned"),
        ("child", 1, "source.damaged"),
        ("top", 2, "task.revised"),
    ]
    assert ledger.verify().intact


def test_a_rejected_event_leaves_no_task_behind(ledger):
    outcomes = ingest(ledger._log, [spawn("top", "child"), spawn("rival", "child")], Channel())
    assert fates(outcomes) == ["added", "rejected"]
    assert {task.task for task in ledger.tasks()} == {"top", "child"}
    assert ledger.verify().intact


def test_a_marker_that_is_rejected_too_ends_the_matter(ledger):
    class Stubborn(Channel):
        def marker(self, item, cause):
            return spawn("rival", "child")

    _, outcome = ingest(ledger._log, [spawn("top", "child"), spawn("rival", "child")], Stubborn())
    assert (outcome.fate, outcome.stored, len(stored(ledger))) == ("rejected", None, 1)


def test_a_dry_run_compares_and_stores_nothing(ledger):
    ingest(ledger._log, [told("a")], Strict())
    outcomes = ingest(ledger._log, [told("a", "Rest."), told("b")], Strict(), dry_run=True)
    assert (fates(outcomes), len(stored(ledger))) == (["changed", "added"], 1)
