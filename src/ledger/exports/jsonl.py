"""Exports events as JSON Lines, in the form that `ledger append` reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from ledger.chain.scope import Scope
from ledger.entry_fields import Fields
from ledger.events.originals import ORIGINAL_KINDS
from ledger.events.parsing import WRITABLE_KINDS
from ledger.exports.selection import ENTRIES_AT_ONCE, Selection
from ledger.sources.otlp.own import NO_REASON
from ledger.store import Record
from ledger.text import to_json


@dataclass
class Written:
    """The counts of a JSON Lines export."""

    events: int = 0
    erased: int = 0
    """Events among those whose content was erased, or never stored."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Entries that no writer may send, by kind."""


def write_jsonl(selection: Selection, stream: IO[bytes], *, content: bool) -> Written:
    written = Written()
    for record in _records(selection):
        if record.kind in WRITABLE_KINDS:
            stream.write(to_json(as_event(record, content=content)).encode() + b"\n")
            written.events += 1
            written.erased += record.content_state == "erased" or record.is_structure_only
        elif record.kind not in ORIGINAL_KINDS:
            written.left_out[record.kind] += 1
    return written


def as_event(record: Record, *, content: bool) -> Fields:
    """A stored record as an event's fields, for every export.

    Without `content`, the payload is not opened.
    """
    known = WRITABLE_KINDS[record.kind].model_fields
    stored = record.fields if content else record.entry
    event = {name: stored[name] for name in known if name in stored}
    # Left out, these would take a default, where the source did not say.
    event |= {name: None for name in ("time", "outcome", "complete") if name in known and name not in event}
    if event.get("instructions_state") == "readable" and "instructions" not in event:
        event["instructions_state"] = "not_captured"
    if "reason" in known and known["reason"].is_required():
        event.setdefault("reason", NO_REASON)
    return event


def _records(selection: Selection) -> Iterator[Record]:
    """The selected records in order of arrival, which is also the order of events that state none."""
    if selection.scope != Scope():
        for part in selection.parts():
            yield from map(selection.record, sorted(event["position"] for event in part.events))
        return
    for first in range(0, selection.end, ENTRIES_AT_ONCE):
        with selection.log.snapshot() as snapshot:
            yield from snapshot.records(first, min(first + ENTRIES_AT_ONCE, selection.end))
