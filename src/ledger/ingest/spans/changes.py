"""Notices that a span came again with other content. Texts are compared, so no hash of them is stored."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

from ledger.entry_fields import ADDED_BY_LEDGER, Fields
from ledger.events import Event, SourceChanged, event_id
from ledger.events.serialization import as_fields
from ledger.redaction.comparing import same_but_for_secrets
from ledger.redaction.markers import holds_marker
from ledger.sources.otlp import own
from ledger.sources.otlp.ancestry import Run
from ledger.sources.otlp.step import EDITION, Outline
from ledger.sources.otlp.values import decoded, mapping
from ledger.store import Record
from ledger.store.transaction import Transaction

# Where only structure is recorded, this depends on the setting and not on the span.
_IGNORED = ADDED_BY_LEDGER | {"instructions_state", "edition"}
_SHAPE = ("parent", "role", "start", "end", "failed", "states_brief", "states_answer")
_SHAPE_IN_ANY_EDITION = ("parent", "start")


def change_in_span(
    log: Transaction, first: Outline, run: Run, outline: Outline, events: Sequence[Event]
) -> SourceChanged | None:
    """The `source.changed` for a span that came again with other content, or None.

    `first` and `run` are how it was resolved, and `events` are what it gives now.
    """
    if first.edition < EDITION or first.reread:
        return _change_across_editions(log, first, outline, events)
    gave = [known for known in map(log.with_id, _own_ids(first, run)) if known]
    ids = {event.id for event in events}
    shape = {name: now for name in _SHAPE if (now := getattr(outline, name)) != getattr(first, name)}
    shape |= _other_heading(first, outline)
    if lacking := [known.id for known in gave if known.id not in ids]:
        shape["no_longer_gives"] = lacking
    # A span that is no agent, tool or model call has no event that a change could point to.
    return _change_in(log, events, gave, shape and {"span": outline.span, **shape})


def _other_heading(first: Outline, now: Outline) -> Fields:
    """The checksum of the span's name and status, if both versions have one and they differ."""
    return {"heading": now.heading} if first.heading and now.heading and first.heading != now.heading else {}


def _own_ids(first: Outline, run: Run) -> list[str]:
    """The ids of the events that a span may have given by itself, whatever it said."""
    kinds = {
        "agent": ("task.started", "task.described", "result.returned", "task.ended"),
        "tool": ("tool.called", "tool.returned"),
        "model": ("usage.recorded", *["result.returned"] * first.states_answer),
    }.get(first.role, ())
    return [run.id("task.described", first.span, "model"), *(run.id(kind, first.span) for kind in kinds)]


def _change_across_editions(
    log: Transaction, first: Outline, outline: Outline, events: Sequence[Event]
) -> SourceChanged | None:
    """An earlier edition may have read less, or left wrapping on. It cannot have read other words."""
    stored = [(event, known) for event in events if (known := log.with_id(event.id))]
    shape = {
        name: now for name in _SHAPE_IN_ANY_EDITION if (now := getattr(outline, name)) != getattr(first, name)
    }
    shape |= _other_heading(first, outline)
    differing = [event for event, known in stored if _has_other_words(log, event, known)]
    return _change_in(
        log, differing, [known for _, known in stored], shape and {"span": outline.span, **shape}
    )


def _has_other_words(log: Transaction, event: Event, known: Record) -> bool:
    _, content = log.content_filter.divide(event)
    if holds_marker([content, known.content]):  # Wrapped text may have been redacted otherwise.
        return False
    for name in content.keys() & known.content.keys() & {"instructions", "text", "arguments", "output"}:
        was = known.content[name]
        if name == "instructions" and mapping(was):  # The brief may have been elsewhere in the span.
            continue
        words = "\0".join(_words_in(was))
        if any(each not in words for each in _words_in(content[name])):
            return True
    return False


def _words_in(value: object) -> Iterator[str]:
    """The texts and numbers in a value, and in the JSON that it holds as text."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str) and (inner := decoded(item)) != item:
            waiting.append(inner)
        elif isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item
        else:
            yield str(item)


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
        if earlier.content_state == "erased" or not content_differs(
            log, log.content_filter.divide(change)[1], earlier
        ):
            break
    return None


def change_in_copy(log: Transaction, copy: Event, known: Record) -> SourceChanged | None:
    """The change in an event that a ledger exported. To say less than the stored one is no change."""
    is_same = partial(same_but_for_secrets, redactor=log.content_filter.redactor)
    return _change_in(log, [copy]) if own.contradicts(as_fields(copy), known.fields, is_same) else None


def _differs(log: Transaction, event: Event, known: Record) -> bool:
    structure, content = log.content_filter.divide(event)
    names = {*structure, *known.entry} - _IGNORED
    now, before = ({name: fields.get(name) for name in names} for fields in (structure, known.entry))
    is_same = same_but_for_secrets(now, before, log.content_filter.redactor)
    return not is_same or content_differs(log, content, known)


def content_differs(log: Transaction, content: Fields, known: Record) -> bool:
    if log.content_filter.structure_only or known.is_structure_only or content == known.content:
        return False
    return not same_but_for_secrets(content, known.content, log.content_filter.redactor)
