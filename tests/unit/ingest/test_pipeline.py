import pytest

from ledger.events import Source, SourceChanged, SourceDamaged, TaskRevised, TaskSpawned
from ledger.ingest.logs.changes import LogRules
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest

pytestmark = pytest.mark.both_databases


class Strict(SourceRules):
    def change(self, log, item, known):
        if item.event.instructions != known.event.instructions:
            return PendingEvent(
                SourceChanged(task=known.task, id=f"changed-{known.id}", event=known.id), "test"
            )
        return None

    def marker(self, item, cause):
        return PendingEvent(SourceDamaged(task=item.event.task, reason=cause), "test")


def told(event, instructions="Work."):
    return PendingEvent(TaskRevised(task="top", id=event, instructions=instructions), "test")


def spawn(parent, child):
    return PendingEvent(TaskSpawned(task=parent, child=child), "test")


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
    outcomes = ingest(ledger._log, [spawn("top", "child"), spawn("rival", "child")], SourceRules())
    assert fates(outcomes) == ["added", "rejected"]
    assert {task.task for task in ledger.tasks()} == {"top", "child"}
    assert ledger.verify().intact


def test_a_marker_that_is_rejected_too_ends_the_matter(ledger):
    class Stubborn(SourceRules):
        def marker(self, item, cause):
            return spawn("rival", "child")

    _, outcome = ingest(ledger._log, [spawn("top", "child"), spawn("rival", "child")], Stubborn())
    assert (outcome.fate, outcome.stored, len(stored(ledger))) == ("rejected", None, 1)


def test_a_dry_run_compares_and_stores_nothing(ledger):
    ingest(ledger._log, [told("a")], Strict())
    outcomes = ingest(ledger._log, [told("a", "Rest."), told("b")], Strict(), dry_run=True)
    assert (fates(outcomes), len(stored(ledger))) == (["changed", "added"], 1)


def test_a_change_does_not_bring_back_what_is_erased_before_it_is_stored(ledger):
    def read(words):
        source = Source(path="/log", line=1, fingerprint=words)
        return [
            PendingEvent(TaskRevised(task="top", id="a", instructions=words, source=source), "import:test")
        ]

    def erase_first():
        del log.transaction
        ledger.erase(matching="zebra", reason="Asked.")
        return log.transaction()

    log, rules = ledger._log, LogRules(1, ledger._log.content_filter())
    ingest(log, read("A zebra."), rules)
    log.transaction = erase_first
    assert fates(ingest(log, read("Two zebras."), rules)) == ["known"]
    assert ledger.erase(matching="zebra", dry_run=True).erased == []


def test_a_rejected_line_of_a_log_shows_as_a_gap(ledger):
    second = TaskSpawned(task="rival", child="child", source=Source(path="/log", line=7))
    batch = [spawn("top", "child"), PendingEvent(second, "import:test")]
    for _ in range(2):
        ingest(ledger._log, batch, LogRules(1, ledger._log.content_filter()))
    assert "Records that could not be read: 1." in ledger.trace("rival").warnings[0]
