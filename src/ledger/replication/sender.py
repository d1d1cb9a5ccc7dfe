"""Sends the log in order, a batch at a time. The cursor moves only over what the server made durable."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ledger.client import Client
from ledger.entry_fields import Fields
from ledger.errors import InvalidEvent, InvalidSettings, LedgerError, StorageError
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.events.originals import ORIGINAL_KINDS, OriginalKept
from ledger.files import locked
from ledger.proofs.notes import to_base64
from ledger.replication import cursors
from ledger.replication.cursors import EntryProblem, PushCursor
from ledger.replication.protocol import MAX_ENTRIES, Batch, Receipt, short_cause
from ledger.retry import retrying
from ledger.store import ConcurrencyConflict, Log, Record, Snapshot, Unreachable
from ledger.store.erasing import kept_digest
from ledger.store.originals import kept_chunks
from ledger.store.position import LogPosition
from ledger.text import to_json

_BATCH_BYTES = 2 * 1024 * 1024
_MAX_REWINDS = 3
_CONTACT_SECONDS = 60
_FAILURES = (LedgerError, OSError)


@dataclass
class Pushed:
    """What one push did."""

    url: str
    device: str | None = None
    """The token's name."""
    added: int = 0
    known: int = 0
    stayed: Counter[str] = field(default_factory=Counter)
    """Entries of the kinds that never travel."""
    conflicting: list[EntryProblem] = field(default_factory=list)
    refused: list[EntryProblem] = field(default_factory=list)
    started_over: str | None = None
    """Why everything was sent again."""


class _Encoded(NamedTuple):
    """A record, and the JSON of the `PushEntry` that carries it."""

    record: Record
    json: bytes

    def unsent(self, cause: str) -> "_Encoded":
        """A stub in its place, so that the server can record the gap."""
        return _encode(self.record, {"kind": self.record.kind}, unsent=short_cause(cause))


def push(log: Log, client: Client, *, again: bool = False, originals: bool = False) -> Pushed:
    """Send what the log has now. Pushes to one server take turns."""
    path = cursors.cursor_file(log.home, client.url)
    for folder in (log.home, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        cursor = cursors.load(path)
        if again or not cursor:  # Saved at once, so that `status` shows a server that was never reached.
            cursors.save(path, cursor := cursor.rewound() if cursor else PushCursor(url=client.url))
        return _Push(log, client, path, cursor, with_originals=originals).run()


def keep_pushing(
    log: Log, client: Client, interval: float, stopping: threading.Event, *, originals: bool = False
) -> Iterator[Pushed | LedgerError | OSError]:
    """Push whenever the log has grown, and now and then if it has not. Yields each result or failure."""
    pause = min(interval, _CONTACT_SECONDS)
    attempts = retrying(_FAILURES, first_pause=pause, longest_pause=_CONTACT_SECONDS, sleep=stopping.wait)
    pushed_size, due = -1, 0.0
    while True:
        for attempt in attempts:
            if stopping.is_set():
                return
            with attempt:
                try:
                    with log.snapshot() as snapshot:
                        size = snapshot.frontier().size
                    if size != pushed_size or time.monotonic() >= due:
                        yield push(log, client, originals=originals)
                        pushed_size, due = size, time.monotonic() + _CONTACT_SECONDS
                except _FAILURES as error:
                    yield error
                    raise
        stopping.wait(pause)


class _Push:
    """One push to one server, from the cursor to the end of the log."""

    def __init__(
        self, log: Log, client: Client, path: Path, cursor: PushCursor, *, with_originals: bool
    ) -> None:
        self._with_originals = with_originals
        self._takes_originals: bool | None = None  # None from a server of format 1.
        self._log, self._client, self._path, self._cursor = log, client, path, cursor
        self._pushed = Pushed(client.url)
        self._max_body = _BATCH_BYTES

    def run(self) -> Pushed:
        with self._log.snapshot() as snapshot:
            end, is_ours = snapshot.frontier().size, self._cursor.here.is_in(snapshot)
        if not is_ours:
            self._start_over("this ledger was restored or replaced")
        for _ in range(_MAX_REWINDS):
            try:
                self._send([], self._cursor.here)  # An empty batch, to learn the server's limit.
                while self._cursor.here.size < end:
                    self._send_next(end)
                while self._with_originals and self._cursor.originals < end:
                    self._send_next_originals(end)
            except ConcurrencyConflict:
                self._start_over("the server's ledger was restored or replaced")
            else:
                return self._pushed
        raise StorageError(f"the servers behind {self._client.url} do not share one log")

    def _start_over(self, why: str) -> None:
        self._cursor = self._cursor.rewound()
        self._pushed = Pushed(self._client.url, started_over=why)
        cursors.save(self._path, self._cursor)

    def _send_next(self, end: int) -> None:
        start, batch, size, stayed = self._cursor.here.size, [], 0, Counter[str]()
        with self._log.snapshot() as snapshot:
            for record in snapshot.records(start, min(end, start + MAX_ENTRIES)):
                if "edition" in record.entry and self._takes_originals is None:
                    raise _outdated(self._client.url)  # It would refuse each, and the cursor would pass them.
                if record.kind in ADMINISTRATIVE_KINDS:
                    stayed[record.kind] += 1
                elif record.kind not in ORIGINAL_KINDS:
                    batch.append(_encode_event(snapshot, record))
                    size += len(batch[-1].json)
                if size >= min(_BATCH_BYTES, self._max_body // 2):
                    break
            reached = LogPosition.at(snapshot, record.position + 1)
        self._send_in_parts(batch, reached)
        self._pushed.stayed += stayed

    def _send_next_originals(self, end: int) -> None:
        """Send the next batch of originals.

        They follow the events, so that the server knows their tasks, and what was erased of those.
        """
        if not self._takes_originals:
            why = "is of a version that keeps" if self._takes_originals is None else "is set to keep"
            failed = len(self._pushed.refused) + len(self._pushed.conflicting)
            suffix = f", of which {failed:,} were refused or conflict" * bool(failed)
            raise InvalidSettings(
                f"{self._client.url} {why} no originals; leave out --originals. The events were sent{suffix}."
            )
        start, batch, size = self._cursor.originals, [], 0
        reached = min(end, start + MAX_ENTRIES)
        with self._log.snapshot() as snapshot:
            for record in list(kept_chunks(snapshot.records(start, reached))):
                batch.append(_encode_original(snapshot, record))
                size += len(batch[-1].json)
                if size >= min(_BATCH_BYTES, self._max_body // 2):
                    reached = record.position + 1
                    break
        if batch:
            self._send_in_parts(batch, self._cursor.here)
        self._cursor.originals = reached
        if batch or reached == end:
            cursors.save(self._path, self._cursor)

    def _send_in_parts(self, batch: list[_Encoded], reached: LogPosition) -> None:
        """Send a batch. If it is refused whole, bisect it until the entry at fault is found."""
        try:
            self._send(batch, reached)
        except InvalidEvent as error:
            if len(batch) <= 1:
                self._send([each.unsent(str(error)) for each in batch], reached)
                return
            half = len(batch) // 2
            with self._log.snapshot() as snapshot:
                # Originals are sent from behind the cursor, which must not go back.
                middle = LogPosition.at(snapshot, max(batch[half].record.position, self._cursor.here.size))
            self._send_in_parts(batch[:half], middle)
            self._send_in_parts(batch[half:], reached)

    def _send(self, batch: list[_Encoded], reached: LogPosition) -> None:
        cursor, pushed = self._cursor, self._pushed
        receipt = self._exchange(batch)
        for sent, outcome in zip(batch, receipt.outcomes, strict=True):
            problem = EntryProblem(position=sent.record.position, cause=outcome.cause or "")
            match outcome.fate:
                case "added":
                    pushed.added += 1
                case "known":
                    pushed.known += 1
                case "conflicting":
                    pushed.conflicting.append(problem)
                case "refused":
                    pushed.refused.append(problem)
                    cursor.refused.append(problem)
        pushed.device, self._max_body = receipt.device, receipt.max_body
        self._takes_originals = receipt.takes_originals
        cursor.here, cursor.there, cursor.redacted = reached, receipt.mark, receipt.redacted
        cursor.last_contact = datetime.now(UTC)
        cursors.save(self._path, cursor)

    def _exchange(self, batch: list[_Encoded]) -> Receipt:
        head = Batch(after=self._cursor.there, redacted=self._cursor.redacted, parcels=[])
        opening = head.model_dump_json(by_alias=True).removesuffix("]}").encode()
        body = opening + b",".join(each.json for each in batch) + b"]}"
        # A server may hang up on a body that it refuses, which would look like being offline.
        if batch and len(body) > self._max_body:
            raise InvalidEvent(f"it is larger than the server's limit of {self._max_body >> 20} MiB")
        answer = self._client.request("POST", "/pushes", body)
        try:
            receipt = Receipt.model_validate_json(answer)
        except ValueError:
            receipt = None
        if receipt is None or len(receipt.outcomes) != len(batch):
            raise Unreachable(f"{self._client.url} did not answer as `ledger serve` does")
        return receipt


def _outdated(url: str) -> InvalidSettings:
    return InvalidSettings(
        f"{url} runs an earlier version, which cannot take what this one imports."
        " Upgrade the server. The next push then sends the rest."
    )


def _encode_event(log: Snapshot, record: Record) -> _Encoded:
    content = None if record.content_state == "erased" else record.content
    if digest := kept_digest(record):
        return _encode(record, record.entry, content=content, evidence=to_base64(log.evidence(digest) or b""))
    return _encode(record, record.entry, content=content)


def _encode_original(log: Snapshot, record: Record) -> _Encoded:
    entry, kept = record.entry, record.event_as(OriginalKept)
    if kept and kept.trace_id:  # The server has no spans to tell it whose these are.
        entry = entry | {"tasks": sorted({*kept.tasks, *log.spans.tasks_in(kept.trace_id)})}
    return _encode(record, entry, content=record.content, evidence=to_base64(log.originals.packed(record)))


def _encode(record: Record, entry: Fields, **parts: object) -> _Encoded:
    """Encode a `PushEntry` without Pydantic, whose encoder refuses lone surrogates."""
    return _Encoded(record, to_json({"id": record.id, "task": record.task, "entry": entry, **parts}).encode())
