"""Appends one step of a correction, without bringing erased content back."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ledger.entry_fields import format_time
from ledger.errors import InvalidEvent
from ledger.events import (
    ContentErased,
    Event,
    EventRetracted,
    SourceChanged,
)
from ledger.ingest.corrections.planning import Plan, Step
from ledger.store.appending import Draft, draft
from ledger.store.payloads import seal
from ledger.store.transaction import Transaction

_MAY_REPEAT = "It was read after an erasure, and may repeat what was erased."

Refuse = Callable[[Event, str], None]


def append_step(
    log: Transaction, step: Step, plan: Plan, writer: str, refuse: Refuse
) -> Iterator[tuple[Event, bool]]:
    event = step.events[-1]
    if log.with_id(event.id):
        yield event, False
        return
    try:
        content_filter = (
            replace(log.content_filter, structure_only=True) if step.structure_only else log.content_filter
        )
        *others, last = *draft(step.events[:-1], log.content_filter), *draft([event], content_filter)
        drafts = [*others, *_without_erased_content(log, last, step, plan)]
        log.append(drafts, writer=writer)
    except InvalidEvent as error:
        refuse(event, str(error))
    else:
        yield from ((each, True) for each in step.events)


def _without_erased_content(log: Transaction, new: Draft, step: Step, plan: Plan) -> list[Draft]:
    """The drafts to append for an event, without content that could repeat erased text.

    A record from before an erasure may quote what was erased, so only its structure is stored.
    """
    event, earlier = new.event, step.content_of
    if earlier and earlier.content_state != "erased":
        return [
            new._replace(content=earlier.content, payload=seal(earlier.content) if earlier.content else None)
        ]
    is_found = not (event.corrects or isinstance(event, EventRetracted | SourceChanged))
    is_old = plan.erased_at and (not event.time or format_time(event.time) <= plan.erased_at)
    if not (earlier or (is_found and is_old and new.content.keys() - {"source"})):
        return [new]
    note = ContentErased(task=event.task, events=(event.id,), reason=_MAY_REPEAT)
    return [new.erased(), *draft([note], log.content_filter)]
