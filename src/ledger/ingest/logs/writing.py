"""Appends what an import found, and counts it. In a dry run it only counts."""

from itertools import islice

from ledger.events import (
    Event,
    EventRetracted,
    SourceChanged,
    SourceDamaged,
    SourceReread,
    TaskStarted,
)
from ledger.ingest.corrections.applying import Refuse, append_step
from ledger.ingest.corrections.planning import Corrector, Plan, Rereading, Step
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest
from ledger.retry import retrying
from ledger.store import ConcurrencyConflict, Log

BATCH_SIZE = 500


class ImportWriter:
    """Stores the events and corrections that an import found, and counts them in its summary."""

    def __init__(self, log: Log, summary: ImportSummary) -> None:
        self._log, self._summary = log, summary
        self._dry_run_ids: set[str] = set()

    def add(self, events: list[Event], writer: str, rules: SourceRules, refuse: Refuse) -> None:
        items = [PendingEvent(event, writer) for event in events]
        for outcome in ingest(self._log, items, rules, dry_run=self._summary.dry_run):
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
                stored = [
                    each for step in batch for each in append_step(transaction, step, plan, writer, refuse)
                ]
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
