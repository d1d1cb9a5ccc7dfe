"""Keeps the files of a log that was just read. A file that has grown adds only its new lines."""

import hashlib
import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

from ledger.config.settings import Settings
from ledger.entry_fields import Fields
from ledger.events.originals import archive_of_task
from ledger.ingest.originals.chunks import (
    CHUNK_BYTES,
    Chunk,
    KeptFiles,
    Packed,
    end_of,
    has_lines,
    plain_path,
    store,
)
from ledger.ingest.originals.cleaning import Cleaner, is_json
from ledger.limits import MAX_EVENT_BYTES
from ledger.sources.json_lines import DECOMPRESSION_ERRORS, open_log
from ledger.sources.reader import Bookmark, FileState, Reader, VirtualFile
from ledger.store import ImportCursor, Log, Record, Snapshot
from ledger.store.relatives import is_touched_by_erasure

_CHUNKS_PER_TRANSACTION = 16
_TOO_LONG = f"[OMITTED:longer than the limit of {MAX_EVENT_BYTES >> 20} MiB]\n".encode()


@dataclass(frozen=True)
class Seen:
    """The stamps of a log's files, and the size of the ledger, before the log was read."""

    reader: Reader
    log: Path
    stamps: dict[Path, FileState]
    entries: int


@dataclass(frozen=True)
class _File:
    """One of a log's files, with its stamp and the task that it belongs to."""

    path: Path
    stamp: FileState
    task: str
    virtual: VirtualFile | None


class FileKeeper:
    """Stores the originals of the logs that one import reads."""

    def __init__(self, log: Log, *, dry_run: bool) -> None:
        settings = Settings.load(log.home)
        self._log, self._is_on = log, settings.keeps_originals and not dry_run
        self._redactor = settings.redaction.content_filter.redactor
        self._cleaner = Cleaner(self._redactor)

    def is_behind(self, log: Snapshot, key: str, stamp: str) -> bool:
        """Whether the log was read as it is now, but by a version or with a setting that kept nothing."""
        return self._is_on and getattr(log.cursor(_cursor_key(key)), "stamp", None) != stamp

    def look_at(self, reader: Reader, log: Path) -> Seen:
        """Take the stamps of a log's files, before it is read.

        Only lines that exist now are kept, since later ones may be of an excluded project.
        """
        stamps = {}
        for path in reader.files(log) if self._is_on else ():
            with suppress(FileNotFoundError):
                if reader.virtual(path) or path.is_file():
                    stamps[path] = reader.state_of(path)
        with self._log.snapshot() as snapshot:
            return Seen(reader, log, stamps, snapshot.frontier().size)

    def keep(self, seen: Seen, read: Bookmark, *, key: str, stamp: str) -> None:
        """Store the new chunks of a log that was just read. `key` and `stamp` are as in its cursor."""
        if not self._is_on:
            return
        reader = seen.reader
        # A reading that broke off has not seen whether the rest may be recorded.
        is_admitted = read.whole and (read.state is not None or not reader.append_only)
        owners = reader.owners(seen.log) if is_admitted else {}
        files = [
            _File(path, seen.stamps[path], task, reader.virtual(path))
            for path, task in owners.items()
            if path in seen.stamps
        ]
        chunks = self._new_chunks(seen, files)
        while True:
            batch = list(islice(chunks, _CHUNKS_PER_TRANSACTION))
            with self._log.transaction() as transaction:
                # Asked under the write lock, so that no erasure comes in between.
                is_barred = batch and is_touched_by_erasure(transaction, set(owners.values()))
                if not is_barred:
                    store(transaction, batch, writer=f"import:{reader.runtime}")
                if is_barred or len(batch) < _CHUNKS_PER_TRANSACTION:
                    transaction.save_cursor(_cursor_key(key), ImportCursor(stamp, 0, 0))
                    return

    def _new_chunks(self, seen: Seen, files: list[_File]) -> Iterator[Packed]:
        tasks = list(dict.fromkeys(file.task for file in files))
        with self._log.snapshot() as snapshot:
            recorded = [task for task in tasks if snapshot.last_number(task)]
            if not recorded or is_touched_by_erasure(snapshot, recorded):
                return
            kept = KeptFiles(snapshot, recorded)
            # What structure-only recording left out must not come in after it is switched off.
            if snapshot.originals.any_withheld(recorded, kept.chunks[-1].position if kept.chunks else 0):
                return
        for file in files:
            # A transcript that is no agent's work, such as a warm-up, is kept with its session.
            task = file.task if file.task in recorded else recorded[0]
            newest = kept.newest.get(self._redactor.text(str(file.path)))
            if not newest or newest.content.get("stamp") != list(file.stamp):
                earlier = newest or _same_named(kept, file.path, task)
                about: Fields = {
                    "task": archive_of_task(task),
                    "tasks": (task,),
                    "runtime": seen.reader.runtime,
                    "time": None,
                }
                about |= {"path": str(file.path), "log": str(seen.log), "read_at": seen.entries}
                with suppress(FileNotFoundError), closing(_records(file)) as records:
                    version = kept.version(earlier) if earlier else []
                    yield from self._chunks(file, records, version, about, is_known=newest is not None)

    def _chunks(
        self, file: _File, records: Iterator[bytes], version: list[Record], about: Fields, *, is_known: bool
    ) -> Iterator[Packed]:
        same, differing = self._unchanged(version, records)
        follows = same[-1].id if same else None
        chunk = Chunk(end_of(same[-1]) if same else 1)
        for record in chain(differing, records):
            if chunk.size >= CHUNK_BYTES:
                yield (
                    full := chunk.packed(**about, follows=follows, fingerprint=chunk.fingerprint.hexdigest())
                )
                follows, chunk = full.event.id, Chunk(chunk.first_line + len(chunk.lines))
            chunk.add(record, self._cleaner.clean(record))
        # Without lines, a chunk says that the file has moved, or was cut short.
        if chunk.lines or len(same) < len(version) or (same and not is_known):
            yield chunk.packed(
                **about, follows=follows, fingerprint=chunk.fingerprint.hexdigest(), stamp=file.stamp
            )

    def _unchanged(self, version: list[Record], records: Iterator[bytes]) -> tuple[list[Record], list[bytes]]:
        """The chunks with which the file still begins, and the records that were read beyond them."""
        for count, chunk in enumerate(version):
            stated = chunk.content
            lines = list(islice(records, stated["lines"]))
            clean = lines.copy()
            for index in (number - stated["first_line"] for number in stated.get("redacted", ())):
                clean[index : index + 1] = map(self._cleaner.clean, lines[index : index + 1])
            if hashlib.sha256(b"".join(clean)).hexdigest() != stated.get("fingerprint"):
                return version[:count], lines
        return version, []


def _cursor_key(key: str) -> str:
    return f"{key}:originals"


def _same_named(kept: KeptFiles, path: Path, task: str) -> Record | None:
    """The longest of the task's files that this one may be a copy of."""
    name = plain_path(path.name)
    found = (
        chunk
        for other, chunk in kept.newest.items()
        if plain_path(Path(other).name) == name and chunk.entry["tasks"] == [task]
    )
    return max(found, key=end_of, default=None)


def _records(file: _File) -> Generator[bytes, None, None]:
    """The records that the file had before the reading. An unfinished last line is left for later."""
    if file.virtual:
        yield from (_TOO_LONG if len(line) > MAX_EVENT_BYTES else line for line in file.virtual.lines())
        return
    if not has_lines(file.path.name):
        with file.path.open("rb") as stream:
            document = stream.read(MAX_EVENT_BYTES + 1)
        yield from [_TOO_LONG] if len(document) > MAX_EVENT_BYTES else filter(None, [document])
        return
    left = file.stamp.size if file.path.suffix == ".jsonl" else math.inf
    if left == math.inf and FileState.of(file.path) != file.stamp:
        return
    # The reading has reported a file that cannot be decompressed. What comes before the damage is kept.
    with suppress(*DECOMPRESSION_ERRORS), open_log(file.path) as stream:
        while left and (buffered := stream.peek(1)):
            if whole_lines := buffered.rfind(b"\n", 0, int(min(left, MAX_EVENT_BYTES))) + 1:
                left -= whole_lines
                yield from BytesIO(stream.read(whole_lines))
                continue
            left -= len(line := stream.readline(int(min(left, MAX_EVENT_BYTES + 1))))
            if len(line) > MAX_EVENT_BYTES:
                while line and not line.endswith(b"\n"):
                    left -= len(line := stream.readline(int(min(left, MAX_EVENT_BYTES))))
                yield _TOO_LONG
            elif line.endswith(b"\n") or is_json(line):
                yield line
