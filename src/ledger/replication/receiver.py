"""Stores one batch from a device. It only ever appends, and each entry's fate is on record."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby

from ledger.config.settings import Settings
from ledger.errors import InvalidEvent
from ledger.events import ContentErased, Event, EventsDropped, SourceChanged, event_id
from ledger.events.event import FIRST_EDITION
from ledger.events.fields import ID_PATTERN
from ledger.events.originals import is_archive
from ledger.events.serialization import ADDED_BY_LEDGER, Fields, unite
from ledger.ingest.originals import chunks
from ledger.ingest.originals.cleaning import Cleaner
from ledger.replication.originals import ArrivingOriginal, unpack_original
from ledger.replication.protocol import LONGEST_CAUSE, Batch, LogPosition, Outcome, PushEntry
from ledger.replication.validation import Arrival, unpack
from ledger.store import ConcurrencyConflict, Log, Record, Rejected
from ledger.store.appending import draft
from ledger.store.relatives import is_touched_by_erasure
from ledger.store.transaction import Transaction
from ledger.text import escape_surrogates

_OWN_WAY_IN = "push"
# Two devices that import one log differ in these. So does one that records only structure.
_CIRCUMSTANCES = ADDED_BY_LEDGER | {"source", "host", "person", "instructions_state", "edition"}


def receive(
    log: Log, batch: Batch, writer: Callable[[str], str]
) -> tuple[list[Outcome], dict[str, str], LogPosition]:
    """`writer` adds the device to a way in. Returns the outcomes, the changed digests and the log's end."""
    content_filter, redacted = log.content_filter(), dict(batch.redacted)
    cleaner = Cleaner(content_filter.redactor) if Settings.load(log.home).keeps_originals else None
    unpacked: list[Arrival | ArrivingOriginal | InvalidEvent] = []
    for parcel in batch.parcels:  # Before the write lock is taken.
        try:
            is_original = parcel.entry.get("kind") == "original.kept"
            unpacked.append(
                unpack_original(parcel, cleaner) if is_original else unpack(parcel, content_filter, redacted)
            )
        except InvalidEvent as error:
            unpacked.append(error)
    with log.transaction() as transaction:
        if not batch.after.is_in(transaction):
            raise ConcurrencyConflict("this log is not the one that acknowledged the last push")
        outcomes = _Intake(transaction, batch.parcels, writer).take(unpacked)
        return outcomes, redacted, LogPosition.at(transaction, transaction.frontier().size)


class _Intake:
    def __init__(self, log: Transaction, parcels: list[PushEntry], writer: Callable[[str], str]) -> None:
        self._log, self._parcels, self._writer = log, parcels, writer
        self._known = log.positions_of([parcel.id for parcel in parcels])
        self._outcomes: dict[int, Outcome] = {}
        self._erased_changes: dict[str, set[str]] = {}
        self._emptied: dict[tuple[str, str], list[str]] = defaultdict(list)

    def take(self, unpacked: list[Arrival | ArrivingOriginal | InvalidEvent]) -> list[Outcome]:
        news: dict[int, Arrival] = {}
        for index, each in enumerate(unpacked):
            known = self._known.get(self._parcels[index].id)
            if isinstance(each, InvalidEvent):
                self._refuse(index, each)
            elif isinstance(each, ArrivingOriginal):
                self._add_original(index, each)
            elif known is not None:
                self._compare(index, each, self._log.at(known))
            elif each.draft.payload and any(map(self._was_erased, _versions_in(each.draft.event))):
                news[index] = each.erased("It repeats content that was erased here.")
            else:
                news[index] = each
        for way_in, run in groupby(news.items(), key=lambda item: item[1].way_in):
            self._add(list(run), way_in)
        for (task, reason), ids in self._emptied.items():
            self._note(ContentErased(task=task, events=tuple(ids), reason=reason))
        return [self._outcomes[index] for index in range(len(unpacked))]

    def _add(self, run: list[tuple[int, Arrival]], way_in: str) -> None:
        while True:
            try:
                stored = self._log.append([each.draft for _, each in run], writer=self._writer(way_in))
                break
            except Rejected as rejection:
                self._refuse(run.pop(rejection.index)[0], rejection)
        for (index, arrival), appended in zip(run, stored, strict=True):
            event = arrival.draft.event
            if not appended.new:
                self._compare(index, arrival, self._log.at(appended.position))
                continue
            self._outcomes[index] = Outcome(fate="added")
            if arrival.erased_because:
                self._emptied[event.task, arrival.erased_because].append(event.id)
            elif arrival.evidence is not None:
                self._log.add_evidence(arrival.evidence)

    def _add_original(self, index: int, original: ArrivingOriginal) -> None:
        """After an erasure here, nothing is taken that could repeat it."""
        event = original.chunk.event
        if self._log.with_id(event.id) or is_touched_by_erasure(self._log, event.tasks, event.trace_id):
            self._outcomes[index] = Outcome(fate="known")
            return
        try:
            chunks.store(self._log, [original.chunk], writer=self._writer(original.way_in))
        except Rejected as rejection:
            self._refuse(index, rejection)
        else:
            self._outcomes[index] = Outcome(fate="added")

    def _refuse(self, index: int, error: InvalidEvent) -> None:
        """The gap shows in the task's trace, unless the log has the entry from elsewhere."""
        parcel = self._parcels[index]
        cause = escape_surrogates(str(error))[:LONGEST_CAUSE]
        self._outcomes[index] = Outcome(fate="refused", cause=cause)
        if parcel.id not in self._known and not is_archive(parcel.task):
            note = event_id(parcel.task, "events.dropped", parcel.id)
            reason = f"The push of {parcel.id} was refused: {cause}"
            revisions = 1 if parcel.entry.get("kind") == "task.revised" else None
            self._note(
                EventsDropped(
                    task=parcel.task, id=note, time=None, count=1, revisions=revisions, reason=reason
                )
            )

    def _compare(self, index: int, arrival: Arrival, known: Record) -> None:
        """The first version stands, and the other is kept beside it. After an erasure, nothing is taken."""
        differing = self._differences(arrival, known)
        if not differing or self._was_erased(known.id):
            self._outcomes[index] = Outcome(fate="known")
            return
        cause = f"the server has this id with another {', '.join(differing)}, and keeps both versions"
        task, event = known.task, known.id
        note = event_id(task, "source.changed", event, self._writer(_OWN_WAY_IN))
        found = unite(arrival.draft.structure, arrival.draft.content)
        try:
            self._note(SourceChanged(task=task, id=note, event=event, found=found))
        except (InvalidEvent, ValueError):  # Wrapped in another event, it is over a limit.
            self._note(SourceChanged(task=task, id=note, event=event))
            cause = cause.replace("both versions", "its own")
        self._outcomes[index] = Outcome(fate="conflicting", cause=cause)

    def _differences(self, arrival: Arrival, known: Record) -> list[str]:
        structure, content = arrival.draft.structure, arrival.draft.content
        # Two editions of a reader differ for no fault of the source. The later one's corrections follow.
        if known.content_state == "erased" or _is_read_otherwise(arrival, known):
            return []
        if (fingerprint := _fingerprint(content)) and fingerprint == _fingerprint(known.content):
            return []
        new, old = structure, known.entry
        if not (arrival.erased_because or "withheld" in new or "withheld" in old):
            redact = (
                self._log.content_filter.redactor.json
            )  # There may be more patterns now than there were then.
            new, old = unite(new, redact(content)), unite(old, redact(known.content))
        # What an import notices has the time of that import.
        ignored = _CIRCUMSTANCES | ({"time", "reason"} if old["kind"].startswith("source.") else set())
        return sorted(name for name in {*new, *old} - ignored if new.get(name) != old.get(name))

    def _was_erased(self, event: str) -> bool:
        """In any version: each device gives its `source.changed` for one edit another id."""
        if not (first := self._log.with_id(event)):
            return False
        task = first.task
        if task not in self._erased_changes:
            erased = (each.entry for each in self._log.outline([task]) if each.content_state == "erased")
            self._erased_changes[task] = {
                each["event"] for each in erased if each["kind"] == "source.changed"
            }
        return first.content_state == "erased" or event in self._erased_changes[task]

    def _note(self, event: Event) -> None:
        self._log.append(draft([event], self._log.content_filter), writer=self._writer(_OWN_WAY_IN))


def _is_read_otherwise(arrival: Arrival, known: Record) -> bool:
    has_fingerprints = _fingerprint(arrival.draft.content) and _fingerprint(known.content)
    return not has_fingerprints and (arrival.draft.event.edition or FIRST_EDITION) != known.edition


def _fingerprint(content: Fields) -> str | None:
    fingerprint: str | None = content.get("source", {}).get("fingerprint")
    return fingerprint


def _versions_in(event: Event) -> Iterator[str]:
    """The events of which this one holds another version. A span's change can hold several."""
    if isinstance(event, SourceChanged):
        yield event.event
        for version in event.found if isinstance(event.found, list) else ():
            if isinstance(version, dict) and re.fullmatch(ID_PATTERN, named := str(version.get("id"))):
                yield named
