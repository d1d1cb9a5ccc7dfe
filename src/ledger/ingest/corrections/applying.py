"""Appends what an import found, and counts it. In a dry run it only counts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from ledger.errors import InvalidEvent
from ledger.events import (
    ContentErased,
    Event,
    EventRetracted,
    SourceChanged,
    SourceDamaged,
    SourceReread,
    TaskStarted,
)
from ledger.events.serialization import format_time
from ledger.ingest.corrections.planning import Corrector, Plan, Rereading, Step
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.pipeline import Channel, Item, ingest
from ledger.retry import retrying
from ledger.store import ConcurrencyConflict, Log
from ledger.store.appending import Draft, draft
from ledger.store.payloads import seal
from ledger.store.transaction import Transaction

BATCH_SIZE = 500
_MAY_REPEAT = "It was read after an erasure, and may repeat what was erased."

Refuse = Callable[[Event, str], None]


class ImportWriter:
    """Stores the events and corrections that an import found, and counts them in its summary."""

    def __init__(self, log: Log, summary: ImportSummary) -> None:
        self._log, self._summary = log, summary
        self._dry_run_ids: set[str] = set()

    def add(self, events: list[Event], writer: str, channel: Channel, refuse: Refuse) -> None:
        items = [Item(event, writer) for event in events]
        for outcome in ingest(self._log, items, channel, dry_run=self._summary.dry_run):
            if outcome.fate == "rejected":
                refuse(outcome.item.event, outcome.cause)
            elif not outcome.stored:
                self._summary.known += 1
            elif self._summary.dry_run:
                self._count_dry_run([outcome.stored.event])
            else:
                self._count(outcome.stored.event, new=True)

    def correct(self, reading: Rereading, writer: str, refuse: Refuse) -> None:
        """Make the log agree with a new reading. After a crash, the next plan has the remaining steps."""

        def attempt() -> None:
            with self._log.snapshot() as snapshot:
                plan = Corrector(snapshot, self._log.content_filter(), reading).plan()
                erasures = snapshot.erasures()
            self._apply(plan, erasures, writer, refuse)

        retrying(ConcurrencyConflict)(attempt)

    def _apply(self, plan: Plan, erasures: int, writer: str, refuse: Refuse) -> None:
        steps = iter([*plan.steps, *(Step([event]) for event in plan.changes), *plan.additions])
        while batch := list(islice(steps, BATCH_SIZE)):
            if self._summary.dry_run:
                self._count_dry_run([event for step in batch for event in step.events])
                continue
            with self._log.transaction() as transaction:
                if transaction.erasures() != erasures:
                    raise ConcurrencyConflict("something was erased meanwhile")
                stored = [each for step in batch for each in _append(transaction, step, plan, writer, refuse)]
            for event, new in stored:
                self._count(event, new=new)
        self._summary.known += plan.known

    def _count_dry_run(self, events: list[Event]) -> None:
        for event in events:
            self._count(event, new=event.id not in self._dry_run_ids)
            self._dry_run_ids.add(event.id)

    def _count(self, event: Event, *, new: bool) -> None:
        summary = self._summary
        if not new:
            summary.known += 1
        elif isinstance(event, SourceChanged):
            summary.changed += 1
        elif isinstance(event, EventRetracted):
            summary.retracted += 1
        elif isinstance(event, SourceReread):
            summary.corrected_tasks.append(event.task)
        elif not isinstance(event, SourceDamaged):
            summary.added += 1
            summary.new_tasks += isinstance(event, TaskStarted) and not event.corrects


def _append(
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
