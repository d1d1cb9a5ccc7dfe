"""Cuts records into chunks, stores those, and puts a file together from them again."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ledger.events.originals import OriginalKept, archive_of_task
from ledger.redaction import markers
from ledger.sources.json_lines import SUFFIXES
from ledger.store import Record, Snapshot
from ledger.store.appending import draft
from ledger.store.originals import chunk_digest, kept_chunks, pack
from ledger.store.transaction import Transaction

CHUNK_BYTES = 1 << 20
_MARKER = markers.OPENING.encode()


class Packed(NamedTuple):
    """A compressed chunk, with the event that commits to it."""

    event: OriginalKept
    data: bytes


@dataclass
class Chunk:
    """A chunk that is being filled with records."""

    first_line: int = 1
    lines: list[bytes] = field(default_factory=list)
    size: int = 0
    redacted: list[int] = field(default_factory=list)
    shortened: list[int] = field(default_factory=list)
    fingerprint: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    def add(self, source: bytes, clean: bytes) -> None:
        is_redacted = clean != source and _MARKER in clean
        if clean != source:
            (self.redacted if is_redacted else self.shortened).append(self.first_line + len(self.lines))
        # Beside the rest of the text, a hash of a secret would confirm a guess at it.
        self.fingerprint.update(clean if is_redacted else source)
        self.lines.append(clean)
        self.size += len(clean)

    def packed(self, **fields: Any) -> Packed:
        text = b"".join(self.lines)
        event = OriginalKept(
            digest=chunk_digest(text),
            size=len(text),
            lines=len(self.lines),
            first_line=self.first_line,
            redacted=tuple(self.redacted) or None,
            shortened=tuple(self.shortened) or None,
            **fields,
        )
        return Packed(event, pack(text))


def store(log: Transaction, chunks: Sequence[Packed], *, writer: str) -> None:
    outcomes = log.append(draft([chunk.event for chunk in chunks], log.content_filter), writer=writer)
    for chunk, outcome in zip(chunks, outcomes, strict=True):
        if outcome.new:
            log.originals.add(outcome.position, chunk.data)


def has_lines(path: str | None) -> bool:
    """Whether a chunk of this file holds lines. Any other file is one JSON document. Spans have no path."""
    return path is None or path.endswith(SUFFIXES)


def records_in(text: bytes, path: str | None) -> list[bytes]:
    """Split a chunk into records: lines that end at LF, or one JSON document."""
    if not has_lines(path):
        return [text] if text else []
    *whole, rest = text.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def plain_path(path: str) -> str:
    """The path without its compression suffix, since a file is kept decompressed."""
    return path.removesuffix(".zst").removesuffix(".gz")


class KeptFiles:
    """The chunks in the archives of some tasks. A version of a file is a chunk and those it follows."""

    def __init__(self, log: Snapshot, tasks: Iterable[str]) -> None:
        found = (record for task in tasks for record in kept_chunks(log.of_task(archive_of_task(task))))
        self.chunks = sorted(found, key=lambda record: record.position)
        self._by_id = {chunk.id: chunk for chunk in self.chunks}
        self.newest = {chunk.content["path"]: chunk for chunk in self.chunks}
        """The last chunk of each file's newest version, by its path."""

    def version(self, last: Record) -> list[Record]:
        """The chunks of the version that ends with `last`, in order. Empty if one is missing."""
        found = [last]
        while follows := found[-1].entry.get("follows"):
            if not (earlier := self._by_id.get(follows)) or earlier.position >= found[-1].position:
                return []
            found.append(earlier)
        return found[::-1]

    def of_file(self, path: str) -> Iterator[Record]:
        """The chunks of all its versions, oldest first, also those that it shares with another path."""
        ids: set[str] = set()
        for chunk in reversed(self.chunks):
            if chunk.content["path"] == path or chunk.id in ids:
                ids |= {chunk.id, chunk.entry.get("follows", "")}
        return (chunk for chunk in self.chunks if chunk.id in ids)


def end_of(chunk: Record) -> int:
    """The number of the first line after a chunk."""
    return int(chunk.content["first_line"] + chunk.content["lines"])
