"""The only change that the log allows: taking content out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ledger.events import Event
from ledger.events.originals import OriginalErased
from ledger.store.connections import Connection
from ledger.store.entries import Record
from ledger.store.originals import kept_chunks
from ledger.store.outcomes import ConcurrencyConflict
from ledger.store.snapshot import Snapshot

IDS_PER_EVENT = 1000
_NAMES_BESIDE_ENTRIES = {
    "task": (["id"], ["id", "parent", "source_id"]),
    "pseudonym": (["id"], ["name"]),
    "token": (["name"], ["name"]),
    "span": (["trace_id", "span_id"], ["marks"]),
    "pending": (["trace_id", "span_id"], ["writer", "outline", "facts"]),
}


@dataclass(frozen=True)
class ErasureOfOriginals:
    """The part of an erasure that deletes originals."""

    archives: Collection[str]
    """These are emptied, also of the chunks that came after the plan."""
    families: Collection[str]
    """The top tasks whose archives are emptied too, if they were begun after the plan."""
    spared: Collection[str]
    """The tasks that a hold protects."""
    reason: str
    person: str | None


@dataclass(frozen=True)
class Erasure:
    """A planned erasure: what to empty, and the events that record it."""

    planned_at: int
    """The size of the log when the plan was made."""
    positions: Collection[int]
    evidence: Collection[str]
    """Digests that no remaining entry keeps."""
    pseudonyms: Collection[str]
    """Pseudonyms whose names no remaining entry holds."""
    events: Sequence[Event]
    spans: Collection[tuple[str, str]] = ()
    """Spans that wait for an ancestor, by trace and span."""
    originals: ErasureOfOriginals | None = None


def apply(connection: Connection, erasure: Erasure) -> None:
    """Empties what the erasure lists, except evidence and names that a newer entry needs.

    Raises ConcurrencyConflict after a new hold, or if a span no longer waits.
    """
    evidence, pseudonyms = set(erasure.evidence), set(erasure.pseudonyms)
    for record in Snapshot(connection).records(erasure.planned_at):
        if _may_place_a_hold(record, Snapshot(connection)):
            raise ConcurrencyConflict(record.task)
        evidence.discard(kept_digest(record))
        pseudonyms -= pseudonyms_of(record)
    for trace, span in erasure.spans:
        if not Snapshot(connection).spans.empty(trace, span):
            raise ConcurrencyConflict(trace)
    connection.execute("UPDATE head SET erasures = erasures + 1")
    _empty_payloads(connection, erasure.positions)
    connection.executemany("DELETE FROM evidence WHERE digest = ?", zip(evidence))
    connection.executemany("UPDATE pseudonym SET name = NULL WHERE id = ?", zip(pseudonyms))


def _empty_payloads(connection: Connection, positions: Iterable[int]) -> None:
    rows = ((b"", b"", position) for position in positions)
    connection.executemany("UPDATE payload SET salt = ?, data = ? WHERE position = ?", rows)


def _may_place_a_hold(record: Record, log: Snapshot) -> bool:
    """Whether the record places a legal hold, or restores one by retracting its release."""
    if record.kind == "event.retracted" and (subject := log.with_id(record.entry["event"])):
        return bool(subject.kind == "hold.released")
    return bool(record.kind == "hold.placed")


def apply_to_originals(connection: Connection, erasure: Erasure) -> Iterator[OriginalErased]:
    """Deletes chunks and empties their payloads. Yields the events that record it."""
    log, originals = Snapshot(connection), erasure.originals
    if originals is None:
        return
    archives = dict.fromkeys(originals.archives)
    for chunk in list(kept_chunks(log.records(erasure.planned_at))):
        trace = chunk.entry.get("trace_id")
        tasks = {*chunk.entry["tasks"], *(log.spans.tasks_in(trace) if trace else ())}
        if tasks.isdisjoint(originals.spared) and any(
            log.top_of(task) in originals.families for task in tasks
        ):
            archives[chunk.task] = None
    for archive in archives:
        chunks = list(kept_chunks(log.of_task(archive)))
        log.originals.remove(chunk.position for chunk in chunks)
        _empty_payloads(connection, (chunk.position for chunk in chunks))
        for start in range(0, len(chunks), IDS_PER_EVENT):
            ids = tuple(chunk.id for chunk in chunks[start : start + IDS_PER_EVENT])
            yield OriginalErased(task=archive, events=ids, reason=originals.reason, person=originals.person)


def names_beside_entries(log: Snapshot) -> Iterator[tuple[str, str, dict[str, str | None]]]:
    """The rows of other tables that hold names, and that erasure leaves: table, key and columns."""
    for table, (keys, columns) in _NAMES_BESIDE_ENTRIES.items():
        for row in log._connection.stream(f"SELECT {', '.join(keys + columns)} FROM {table}"):
            key = "/".join(part if isinstance(part, str) else bytes(part).hex() for part in row[: len(keys)])
            yield table, key, dict(zip(columns, row[len(keys) :], strict=True))


def kept_digest(record: Record) -> str:
    """The evidence that this entry keeps in the store, if it keeps any."""
    is_keeping = record.kind == "evidence.kept" and record.content
    return str(record.content["evidence"]["digest"]) if is_keeping else ""


def pseudonyms_of(record: Record) -> set[str]:
    """The pseudonyms whose real names are in this entry's payload."""
    named = record.content_state == "present"
    return {record.entry[field] for field in ("person_id", "host_id") if named and field in record.entry}
