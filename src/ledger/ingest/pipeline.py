"""The pipeline that stores events from a source: a runtime's log, spans, a push or A2A traffic.

1. Deduplicate: an event whose id the log has adds nothing.
2. Notice changes: if that event now differs, a `source.changed` is stored beside the first version.
3. Redact and seal what is left.
4. Append. An event that the log rejects costs no other, and can leave a marker in its place.

Steps 1 to 3 need no write lock. What differs between sources is in their `SourceRules`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ledger.errors import InvalidEvent
from ledger.events import Event
from ledger.redaction.filter import ContentFilter
from ledger.store import Log, Record, Snapshot
from ledger.store.appending import Appender, Draft, draft
from ledger.store.transaction import Transaction


@dataclass
class PendingEvent:
    """An event on its way into the log."""

    event: Event
    writer: str
    draft: Draft | None = None
    """The event redacted and sealed, once it is."""

    def sealed(self, content_filter: ContentFilter) -> Draft:
        self.draft = self.draft or draft([self.event], content_filter)[0]
        return self.draft


@dataclass
class Outcome:
    """What became of a pending event.

    | `fate`   | `stored`                                           |
    |----------|----------------------------------------------------|
    | added    | The event itself                                   |
    | known    | None                                               |
    | changed  | Its `source.changed`, or None if the log has that  |
    | rejected | The marker of its loss, or None if there is none   |
    """

    item: PendingEvent
    fate: Literal["added", "known", "changed", "rejected"]
    stored: PendingEvent | None = None
    """What the log gains by it."""
    cause: str = ""
    """Why it was rejected."""


class SourceRules:
    """A source's rules for steps 2 and 4. By default, nothing counts as changed and no marker is left."""

    def change(self, log: Snapshot, item: PendingEvent, known: Record) -> PendingEvent | None:
        """The `source.changed` to store, if the item differs from the entry that has its id."""
        return None

    def marker(self, item: PendingEvent, cause: str) -> PendingEvent | None:
        """The event that shows the gap which a rejected item leaves."""
        return None


def ingest(
    log: Log, items: Sequence[PendingEvent], rules: SourceRules, *, dry_run: bool = False
) -> list[Outcome]:
    """Store the items durably, and return an outcome for each. A dry run stops after step 2."""
    with log.snapshot() as snapshot:
        outcomes, erasures = _compare(snapshot, items, rules), snapshot.erasures()
    if dry_run or not any(outcome.stored for outcome in outcomes):
        return outcomes
    _seal(outcomes, rules, log.content_filter())
    with log.transaction() as transaction:
        if transaction.erasures() != erasures:  # A change that was noticed may repeat what is now erased.
            return ingest_within(transaction, items, rules)
        _append(transaction, outcomes, rules)
    return outcomes


def ingest_within(log: Transaction, items: Sequence[PendingEvent], rules: SourceRules) -> list[Outcome]:
    """Like `ingest`, as part of a larger transaction."""
    outcomes = _compare(log, items, rules)
    _seal(outcomes, rules, log.content_filter)
    _append(log, outcomes, rules)
    return outcomes


def _compare(log: Snapshot, items: Sequence[PendingEvent], rules: SourceRules) -> list[Outcome]:
    known_ids = log.positions_of([item.event.id for item in items])

    def outcome(item: PendingEvent) -> Outcome:
        if item.event.id not in known_ids or not (known := log.with_id(item.event.id)):
            return Outcome(item, "added", item)
        if change := rules.change(log, item, known):
            return Outcome(item, "changed", None if log.with_id(change.event.id) else change)
        return Outcome(item, "known")

    return list(map(outcome, items))


def _seal(outcomes: list[Outcome], rules: SourceRules, content_filter: ContentFilter) -> None:
    for outcome in outcomes:
        try:
            if outcome.stored:
                outcome.stored.sealed(content_filter)
        except InvalidEvent as error:
            _reject(outcome, error, rules)


def _append(log: Transaction, outcomes: list[Outcome], rules: SourceRules) -> None:
    if not (pending := [(outcome, outcome.stored) for outcome in outcomes if outcome.stored]):
        return
    appender = log.appender()
    appender.look_up([item.event.id for _, item in pending])
    for outcome, _ in pending:
        _append_one(appender, outcome, rules, log.content_filter)
    appender.flush()
    # These met their id only now: from another writer, or earlier in this batch.
    if repeats := [outcome for outcome in outcomes if outcome.fate == "added" and not outcome.stored]:
        again = ingest_within(log, [outcome.item for outcome in repeats], rules)
        for outcome, final in zip(repeats, again, strict=True):
            outcome.fate, outcome.stored, outcome.cause = final.fate, final.stored, final.cause


def _append_one(
    appender: Appender, outcome: Outcome, rules: SourceRules, content_filter: ContentFilter
) -> None:
    try:
        if (item := outcome.stored) and not appender.add(item.sealed(content_filter), item.writer).new:
            outcome.stored = None
    except InvalidEvent as error:
        if outcome.fate == "rejected":  # The marker is rejected too.
            outcome.stored = None
        else:
            _reject(outcome, error, rules)
            _append_one(appender, outcome, rules, content_filter)


def _reject(outcome: Outcome, error: InvalidEvent, rules: SourceRules) -> None:
    outcome.fate, outcome.cause = "rejected", str(error)
    outcome.stored = rules.marker(outcome.item, outcome.cause)
