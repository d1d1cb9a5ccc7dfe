"""Checks a chunk of originals that a device sent, and cleans it again with this ledger's settings."""

import base64
from typing import NamedTuple, cast

from ledger.errors import InvalidEvent
from ledger.events.originals import OriginalKept, archive_of_task, archive_of_trace
from ledger.events.serialization import as_fields
from ledger.ingest.originals.chunks import Chunk, Packed, records_in
from ledger.ingest.originals.cleaning import Cleaner
from ledger.ingest.originals.spans import clean_span_line
from ledger.limits import MAX_EVIDENCE_BYTES
from ledger.replication.protocol import PushEntry
from ledger.replication.validation import event_of
from ledger.store.originals import chunk_digest, pack, unpack


class PushedOriginal(NamedTuple):
    """A pushed chunk of originals, checked and cleaned."""

    chunk: Packed
    writer: str


def unpack_original(entry: PushEntry, cleaner: Cleaner | None) -> Packed:
    """Check and clean a chunk. Without a cleaner, this ledger keeps no originals."""
    if cleaner is None:
        raise InvalidEvent("the server's settings keep no originals")
    event = _event(entry)
    try:
        sent = records_in(
            unpack(base64.b64decode(entry.evidence or "", validate=True), as_fields(event)), event.path
        )
    except ValueError as error:
        raise InvalidEvent(f"the original is damaged: {error}") from None
    if len(sent) != event.lines:
        raise InvalidEvent("lines: is not the number of lines that were sent")
    chunk = Chunk(event.first_line)
    for record in sent:
        chunk.add(record, cleaner.clean(record) if event.path else clean_span_line(record, cleaner))
    if chunk.size > MAX_EVIDENCE_BYTES:
        raise InvalidEvent(f"the original is larger than the limit of {MAX_EVIDENCE_BYTES >> 20} MiB")
    text = b"".join(chunk.lines)
    here = {
        "digest": chunk_digest(text),
        "size": len(text),
        "read_at": None,
        "redacted": tuple(sorted({*(event.redacted or ()), *chunk.redacted})) or None,
        "shortened": tuple(sorted({*(event.shortened or ()), *chunk.shortened})) or None,
        # The device's hash would confirm a guess at what is redacted only here.
        "fingerprint": None if chunk.redacted else event.fingerprint,
    }
    return Packed(event.model_copy(update=here), pack(text))


def _event(entry: PushEntry) -> OriginalKept:
    event = cast(OriginalKept, event_of(entry, entry.content or {}, is_whole=True))
    if event.trace_id:
        fits = event.task == archive_of_trace(event.trace_id) and not event.path and event.first_line == 1
    else:
        fits = bool(event.path and event.log and event.tasks) and event.task == archive_of_task(
            event.tasks[0]
        )
    if not fits or event.source:
        raise InvalidEvent("the original is neither of a task's file nor of a trace's spans")
    return event
