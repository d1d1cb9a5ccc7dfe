"""Says what makes a task's record less than whole."""

from collections import Counter
from collections.abc import Callable, Iterator

from ledger.events.division import Fields
from ledger.events.lines import KINDS
from ledger.events.versions import withdrawals

_REFERENCES = ("call", "result", "revision", "parent_revision", "event")


def gaps_in(entries: list[Fields]) -> Iterator[str]:
    """These also matter to the tasks below, whose chains run through this one."""
    if not entries:
        yield "Its own record is not in the ledger."
    withdrawn = withdrawals(entries)
    # What a correction withdrew leaves no gap.
    if left_out := sum("edition" not in later for later in withdrawn.values()):
        yield f"Events that were retracted, and are left out: {left_out}."
    entries = [entry for entry in entries if entry["id"] not in withdrawn]
    kinds = Counter(entry["kind"] for entry in entries)
    for kind in sorted(kinds.keys() - KINDS.keys()):
        yield f"Skipped {kinds[kind]} of the unknown kind {kind}. A later version may read it."
    yield from _unread(entries)
    if dropped := sum(entry["count"] for entry in entries if entry["kind"] == "events.dropped"):
        yield f"Events dropped on their way here: {dropped}."
    if any(entry["kind"] == "events.dropped" and entry.get("revisions") for entry in entries):
        yield "Instructions were among them, so it can be unknown whether a result is late."
    if kinds["source.changed"]:
        yield f"Records that changed in the source after their import: {kinds['source.changed']}."
    if rewinds := [
        entry for entry in entries if entry["kind"] == "task.rewound" and entry["cause"] == "rewind"
    ]:
        lost = any(entry["records_lost"] for entry in rewinds)
        yield "The conversation was rewound." + " What was not imported before that is gone." * lost


def _unread(entries: list[Fields]) -> Iterator[str]:
    damaged = [entry["writer"] for entry in entries if entry["kind"] == "source.damaged"]
    spans = sum(writer.partition("@")[0] in ("otlp", "import:otlp") for writer in damaged)
    if records := len(damaged) - spans:
        yield f"Records that could not be read: {records}. They may hide instructions."
    if spans:
        yield f"Spans that were missing or faulty: {spans}. They may hide instructions or a parent."
    starts = (entry for entry in entries if entry["kind"] == "task.started" and "parent" in entry)
    if any(entry.get("basis") == "inferred" for entry in starts):
        yield "Its own log is missing. This is what its parent's log says of it, which may not be all."
    if any(entry.get("runtime") == "a2a-sdk" for entry in entries):
        yield "a2a-sdk's spans hold no instructions and no answers, so whether a result was late is unknown."


def unresolved(entries: list[Fields], exists: Callable[[str], bool]) -> set[str]:
    """The ids that these entries name, and no event has."""
    withdrawn = withdrawals(entries)
    known = (entry for entry in entries if entry["kind"] in KINDS and entry["id"] not in withdrawn)
    named = {entry[field] for entry in known for field in _REFERENCES if field in entry}
    return {event for event in named if not exists(event)}
