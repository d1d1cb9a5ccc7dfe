"""Stores one batch from a device. It only ever appends, and each entry's fate is on record."""

from collections import defaultdict
from collections.abc import Callable

from ledger.config.settings import Settings
from ledger.entry_fields import token_of
from ledger.errors import InvalidEvent
from ledger.events import ContentErased, EntryConfirmed, event_id
from ledger.ingest.originals import chunks
from ledger.ingest.originals.cleaning import Cleaner
from ledger.ingest.pipeline import Outcome, PendingEvent, SourceRules, ingest_within
from ledger.replication.originals import PushedOriginal, unpack_original
from ledger.replication.protocol import Batch, EntryOutcome, PushEntry, short_cause
from ledger.replication.rules import PushRules
from ledger.replication.validation import PushedEvent, pushed_channel, unpack
from ledger.store import ConcurrencyConflict, Log
from ledger.store.appending import Appender
from ledger.store.position import LogPosition
from ledger.store.relatives import is_touched_by_erasure
from ledger.store.transaction import Transaction

_Unpacked = PushedEvent | PushedOriginal | InvalidEvent


def receive(
    log: Log, batch: Batch, writer: Callable[[str], str]
) -> tuple[list[EntryOutcome], dict[str, str], LogPosition]:
    """Store a pushed batch. `writer` adds the device's token name to the channel that an entry came by.

    Returns an outcome for each entry, the digests that redaction has changed, and the log's new end.
    """
    content_filter, redacted = log.content_filter(), dict(batch.redacted)
    cleaner = Cleaner(content_filter.redactor) if Settings.load(log.home).keeps_originals else None

    def unpacked(entry: PushEntry) -> _Unpacked:
        try:
            if entry.unsent is not None:
                raise InvalidEvent(entry.unsent)
            if entry.kind == "original.kept":
                return PushedOriginal(unpack_original(entry, cleaner), writer(pushed_channel(entry)))
            return unpack(entry, writer, content_filter, redacted)
        except InvalidEvent as error:
            return error

    arrivals = [(entry, unpacked(entry)) for entry in batch.entries]  # Before the write lock is taken.
    with log.transaction() as transaction:
        if not batch.after.is_in(transaction):
            raise ConcurrencyConflict("this log is not the one that acknowledged the last push")
        outcomes = _store(transaction, arrivals, writer("push"))
        return outcomes, redacted, LogPosition.end_of(transaction)


def _store(log: Transaction, arrivals: list[tuple[PushEntry, _Unpacked]], writer: str) -> list[EntryOutcome]:
    """Store the entries, and return an outcome for each. `writer` is for the server's own events."""
    rules = PushRules(log, writer)
    known = log.positions_of([entry.id for entry, _ in arrivals])
    outcomes: dict[int, EntryOutcome] = {}
    items: dict[int, PendingEvent] = {}
    appender = log.appender()
    for index, (entry, arrival) in enumerate(arrivals):
        if entry.id in known and (refusal := _refusal_of_repeat(appender, entry.id, writer)):
            outcomes[index] = refusal
        elif isinstance(arrival, PushedOriginal):
            outcomes[index] = _store_original(log, arrival)
        elif isinstance(arrival, InvalidEvent):
            outcomes[index] = _refused(str(arrival))
            # If the log has the entry from elsewhere, there is no gap.
            if entry.id not in known and (
                marker := rules.dropped(entry.id, entry.task, entry.kind, str(arrival))
            ):
                items[index] = marker
        else:
            if entry.id not in known and arrival.draft.payload and rules.repeats_erased(arrival.event):
                arrival.erase("It repeats content that was erased here.")
            items[index] = arrival
    ingested = ingest_within(log, list(items.values()), rules)
    _complete(log, [each.item for each in ingested if each.fate == "added"], rules, writer)
    _confirm_repeated(log, [each.item for each in ingested if each.fate == "known"], writer)
    outcomes = dict(zip(items, map(_as_sent, ingested), strict=True)) | outcomes
    return [outcomes[index] for index in range(len(arrivals))]


def _refusal_of_repeat(appender: Appender, event: str, writer: str) -> EntryOutcome | None:
    try:
        appender.check_may_repeat(event, writer)
    except InvalidEvent as error:
        return _refused(str(error))
    return None


def _complete(log: Transaction, added: list[PendingEvent], rules: PushRules, writer: str) -> None:
    """Store the evidence of the new entries, and say why some of them have no content."""
    erased: dict[tuple[str, str], list[str]] = defaultdict(list)
    for item in added:
        if isinstance(item, PushedEvent) and item.erased_because:
            erased[item.event.task, item.erased_because].append(item.event.id)
        elif isinstance(item, PushedEvent) and item.evidence is not None:
            log.add_evidence(item.evidence)
    notes = (ContentErased(task=task, events=tuple(ids), reason=why) for (task, why), ids in erased.items())
    ingest_within(log, [PendingEvent(note, writer) for note in notes], rules)


def _confirm_repeated(log: Transaction, repeated: list[PendingEvent], writer: str) -> None:
    """Confirm what another device was first to put into this device's tasks, and this one now says too."""
    tasks = {item.event.task for item in repeated}
    own = {task for task in tasks if log.owner(task) == token_of(writer)}
    vouched = (
        item.event for item in repeated if item.event.task in own and not item.event.needs_confirmation
    )
    stored = log.at_each(log.positions_of([event.id for event in vouched]).values()).values()
    confirmations = (
        EntryConfirmed(
            task=each.task,
            id=event_id(each.task, "entry.confirmed", each.id),
            event=each.id,
            reason="The task's own writer has sent it too.",
        )
        for each in stored
        if each.needs_confirmation
        and each.content_state != "erased"
        and not each.is_structure_only
        and token_of(each.writer) != token_of(writer)
    )
    ingest_within(log, [PendingEvent(event, writer) for event in confirmations], SourceRules())


def _store_original(log: Transaction, original: PushedOriginal) -> EntryOutcome:
    """Store a chunk, unless it could repeat something that was erased here."""
    event = original.chunk.event
    if log.with_id(event.id) or is_touched_by_erasure(log, event.tasks, event.trace_id):
        return EntryOutcome(fate="known")
    try:
        chunks.store(log, [original.chunk], writer=original.writer)
    except InvalidEvent as error:
        return _refused(str(error))
    return EntryOutcome(fate="added")


def _as_sent(outcome: Outcome) -> EntryOutcome:
    match outcome.fate:
        case "rejected":
            return _refused(outcome.cause)
        case "changed":
            assert isinstance(outcome.item, PushedEvent)
            return EntryOutcome(fate="conflicting", cause=outcome.item.conflict)
        case fate:
            return EntryOutcome(fate=fate)


def _refused(cause: str) -> EntryOutcome:
    return EntryOutcome(fate="refused", cause=short_cause(cause))
