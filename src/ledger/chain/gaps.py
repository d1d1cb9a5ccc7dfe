"""The warnings of a trace: what makes a task's record less than whole."""

from collections import Counter
from collections.abc import Iterator

from ledger.events import EventsDropped, TaskRewound, TaskStarted
from ledger.events.parsing import KINDS
from ledger.ids import supersession_id
from ledger.store.entries import Record, events_of
from ledger.store.retractions import retractions, standing, unconfirmed

_ENTRIES_NAMED = 3
_REFERENCES = ("call", "result", "revision", "parent_revision", "event")


def gaps_in(records: list[Record]) -> Iterator[str]:
    """The gaps in one task's records. They also matter to the tasks below, whose chains run through it."""
    if not records:
        yield "Its own record is not in the ledger."
    if left_out := _retracted(records):
        yield f"Events that were retracted, and are left out: {left_out}."
    if foreign := unconfirmed(records):
        yield f"Another writer's entries, left out until a reviewer confirms them: {_listed(foreign)}."
    records = standing(records)
    kinds = Counter(record.kind for record in records)
    for kind in sorted(kinds.keys() - KINDS.keys()):
        yield f"Skipped {kinds[kind]} of the unknown kind {kind}. A later version may read it."
    yield from _unread(records)
    drops = events_of(EventsDropped, records)
    if dropped := sum(drop.count for drop in drops):
        yield f"Events dropped on their way here: {dropped}."
    if any(drop.revisions for drop in drops):
        yield "Instructions were among them, so it can be unknown whether a result is late."
    if kinds["source.changed"]:
        yield f"Records that changed in the source after their import: {kinds['source.changed']}."
    if rewinds := [each for each in events_of(TaskRewound, records) if each.cause == "rewind"]:
        lost = any(rewind.records_lost for rewind in rewinds)
        yield "The conversation was rewound." + " What was not imported before that is gone." * lost


def _listed(records: list[Record]) -> str:
    shown = [f"#{each.position} ({each.kind} by {each.writer})" for each in records[:_ENTRIES_NAMED]]
    return ", ".join(shown) + f" and {len(records) - len(shown):,} more" * (len(records) > len(shown))


def _retracted(records: list[Record]) -> int:
    """How many events are retracted. What a correction or a later span has replaced leaves no gap."""
    retracted = retractions(records)
    ids = {record.id for record in records} if retracted else ()
    return sum(
        each.edition is None and supersession_id(records[0].task, event) not in ids
        for event, each in retracted.items()
    )


def _unread(records: list[Record]) -> Iterator[str]:
    damaged = [record for record in records if record.kind == "source.damaged"]
    spans = sum(record.is_from_span for record in damaged)
    if lines := len(damaged) - spans:
        yield f"Records that could not be read: {lines}. They may hide instructions."
    if spans:
        yield f"Spans that were missing or faulty: {spans}. They may hide instructions or a parent."
    starts = events_of(TaskStarted, records)
    if not starts and any(each.is_from_span and each.kind == "task.described" for each in records):
        yield "Its spans leave instructions and answers to the recorder, whose record is not in this ledger."
    if any(start.parent and start.basis == "inferred" for start in starts):
        yield "Its own log is missing. This is what its parent's log says of it, which may not be all."
    if any(start.runtime == "a2a-sdk" for start in starts):
        yield "a2a-sdk's spans hold no instructions and no answers, so whether a result was late is unknown."


def references(records: list[Record]) -> set[str]:
    """The ids of the events that these records name."""
    entries = (record.entry for record in standing(records) if record.kind in KINDS)
    return {entry[field] for entry in entries for field in _REFERENCES if field in entry}
