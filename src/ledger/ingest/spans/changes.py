"""Notices that a span came again with other content. Texts are compared, so no hash of them is stored."""

from collections.abc import Iterable, Sequence
from itertools import count

from ledger.entry_fields import ADDED_BY_LEDGER, Fields
from ledger.events import Event, SourceChanged, event_id
from ledger.events.serialization import as_fields
from ledger.sources.otlp import own
from ledger.sources.otlp.step import Outline
from ledger.store import Record
from ledger.store.transaction import Transaction

# Where only structure is recorded, this depends on the setting and not on the span.
_IGNORED = ADDED_BY_LEDGER | {"instructions_state"}
_SHAPE = ("parent", "role", "start", "end", "failed", "heading", "states_brief", "states_answer")


def change_in_span(
    log: Transaction, first: Outline, earlier: Iterable[str], outline: Outline, events: Sequence[Event]
) -> SourceChanged | None:
    """The `source.changed` for a span that came again with other content, or None.

    `earlier` are the ids of the events that it may have given at first, and `events` are what it gives now.
    """
    gave = [known for known in map(log.with_id, earlier) if known]
    ids = {event.id for event in events}
    shape = {name: now for name in _SHAPE if (now := getattr(outline, name)) != getattr(first, name)}
    if lacking := [known.id for known in gave if known.id not in ids]:
        shape["no_longer_gives"] = lacking
    # A span that is no agent, tool or model call has no event that a change could point to.
    return _change_in(log, events, gave, shape and {"span": outline.span, **shape})


def _change_in(
    log: Transaction, events: Sequence[Event], gave: Sequence[Record] = (), shape: Fields | None = None
) -> SourceChanged | None:
    """The `source.changed` for events that differ from the stored ones. None if any of those was erased.

    `shape` has the differences in the span itself.
    """
    pairs = [(event, log.with_id(event.id)) for event in events]
    stored = [*(known for _, known in pairs if known), *gave]
    differing = [(event, known) for event, known in pairs if not known or _differs(log, event, known)]
    if not (differing or (shape and stored)) or any(known.content_state == "erased" for known in stored):
        return None
    subject = next((known for _, known in differing if known), stored[0] if stored else None)
    task, event = (subject.task, subject.id) if subject else (events[0].task, events[0].id)
    found = [as_fields(event) for event, _ in differing] + ([shape] if shape else [])
    for number in count():
        change = SourceChanged(
            task=task, id=event_id(task, "source.changed", event, number), event=event, found=found
        )
        if not (earlier := log.with_id(change.id)):
            return change
        if earlier.content_state == "erased" or not _content_differs(
            log, log.content_filter.divide(change)[1], earlier
        ):
            break
    return None


def change_in_copy(log: Transaction, copy: Event, known: Record) -> SourceChanged | None:
    """The change in an event that a ledger exported. To say less than the stored one is no change."""
    if not own.contradicts(as_fields(copy), known.fields):
        return None
    redact = log.content_filter.redactor.json
    return _change_in(log, [copy]) if own.contradicts(redact(as_fields(copy)), redact(known.fields)) else None


def _differs(log: Transaction, event: Event, known: Record) -> bool:
    structure, content = log.content_filter.divide(event)
    names = {*structure, *known.entry} - _IGNORED
    return any(structure.get(name) != known.entry.get(name) for name in names) or _content_differs(
        log, content, known
    )


def _content_differs(log: Transaction, content: Fields, known: Record) -> bool:
    if log.content_filter.structure_only or known.is_structure_only or content == known.content:
        return False
    redact = log.content_filter.redactor.json  # There may be more patterns now than there were then.
    return bool(redact(content) != redact(known.content))
