"""An incremental reader of JSON Lines files that a runtime may still be writing."""

import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import zstandard

from ledger.limits import MAX_EVENT_BYTES
from ledger.sources.reader import Caveat, FileState, Problem, VirtualFile
from ledger.sources.records import Record, decode_utf8, describe, parse_json

SUFFIXES = (".jsonl", ".jsonl.zst", ".jsonl.gz")
DECOMPRESSION_ERRORS = (zstandard.ZstdError, gzip.BadGzipFile, zlib.error, EOFError)

Lines = Iterator[tuple[int, Record] | Problem | Caveat]

_DECODER = json.JSONDecoder(parse_constant=str)
_BLOCK = 1 << 20
_BUFFER = 1 << 16
_TOO_LONG = f"longer than the limit of {MAX_EVENT_BYTES >> 20} MiB"


class LineFile:
    """A file of JSON Lines, and how far it has been read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._line = 0
        self._digest = hashlib.sha256()
        self._hash_of_read = self._digest.digest()
        self._has_lost_digest = False
        self._state: tuple[int, ...] = ()
        """Its size and times before the last reading."""
        self._can_resume = path.suffix == ".jsonl"

    def read(self) -> Lines:
        """Yield each new record with its line number. Lines end at LF only: U+2028 is written unescaped."""
        state = FileState.of(self.path)
        if state == self._state and state.size == self._offset:
            return
        if self._has_lost_digest:
            self._can_resume &= self._hash_again() == self._hash_of_read
        try:
            with open_log(self.path) as file:
                if self._offset:
                    file.seek(self._offset)
                while line := file.readline(MAX_EVENT_BYTES + 1):
                    yield from self._read_line(line, file)
        except DECOMPRESSION_ERRORS as error:
            yield Problem(self.path, self._line + 1, f"cannot be decompressed: {error}")
        self._hash_of_read, self._state = self._digest.digest(), state

    def has_only_grown(self) -> bool:
        """Whether all that was read is still there, byte for byte."""
        if not self._can_resume:
            return False
        if FileState.of(self.path) == self._state:
            return True
        return self._hash_again() == self._hash_of_read

    def _hash_again(self) -> bytes:
        digest, left = hashlib.sha256(), self._offset
        with self.path.open("rb") as file:
            while left and (block := file.read(min(left, _BLOCK))):
                digest.update(block)
                left -= len(block)
        self._digest, self._has_lost_digest = digest, False
        return digest.digest()

    def __getstate__(self) -> dict[str, object]:
        """A running hash cannot be pickled. It is made again if the file changes."""
        return vars(self) | {"_digest": None, "_has_lost_digest": True}

    def has_grown(self) -> bool:
        return self.path.stat().st_size > self._offset

    def _read_line(self, line: bytes, file: io.BufferedIOBase) -> Lines:
        number = self._line + 1
        if len(line) > MAX_EVENT_BYTES:
            self._line, self._can_resume = number, False
            while line and not line.endswith(b"\n"):
                line = file.readline(MAX_EVENT_BYTES)
            yield Problem(self.path, number, _TOO_LONG)
            return
        found = list(_records_in(self.path, number, line))
        if not line.endswith(b"\n"):
            if not found or isinstance(found[-1], Problem):
                file.read()  # Skip the rest of the line, which may have arrived by now.
                yield Caveat(self.path, "a line is still being written; the next import reads it", number)
                return
            self._can_resume = False
        self._line, self._offset = number, self._offset + len(line)
        self._digest.update(line)
        yield from found


class VirtualLineFile:
    """Like `LineFile`, for a virtual file. Going on reads only the last line again, and those after it."""

    def __init__(self, path: Path, source: VirtualFile) -> None:
        self.path = path
        self.source: VirtualFile | None = source
        """The file as it is now. None if it is gone."""
        self._line = 0
        self._hash_of_last = b""
        self._state: FileState | None = None

    def read(self) -> Lines:
        if not self.source or not self.has_grown():
            return
        self._state, line = self.source.state, None
        for line in self.source.lines(self._line):
            self._line += 1
            if len(line) > MAX_EVENT_BYTES:
                yield Problem(self.path, self._line, _TOO_LONG)
            else:
                yield from _records_in(self.path, self._line, line)
        if line:
            self._hash_of_last = hashlib.sha256(line).digest()

    def has_only_grown(self) -> bool:
        if not self.source or not self._line:
            return False
        if not self.has_grown():
            return True
        last = next(self.source.lines(self._line - 1), b"") if self.source.only_grows else b""
        return hashlib.sha256(last).digest() == self._hash_of_last

    def has_grown(self) -> bool:
        return not self.source or self.source.state != self._state

    def __getstate__(self) -> dict[str, object]:
        """The source belongs to one import."""
        return vars(self) | {"source": None}


def open_lines(path: Path, virtual: VirtualFile | None = None) -> LineFile | VirtualLineFile:
    return VirtualLineFile(path, virtual) if virtual else LineFile(path)


def read_lines(path: Path, virtual: VirtualFile | None = None) -> Lines:
    return open_lines(path, virtual).read()


def records(path: Path, virtual: VirtualFile | None = None) -> Iterator[tuple[int, Record]]:
    """The valid records of a file, for looking ahead. Damage is reported when the file is read in full."""
    return (item for item in read_lines(path, virtual) if isinstance(item, tuple))


def open_log(path: Path) -> io.BufferedReader | gzip.GzipFile:
    if path.suffix == ".zst":
        return io.BufferedReader(zstandard.open(path))
    return gzip.open(path) if path.suffix == ".gz" else io.BufferedReader(io.FileIO(path), _BUFFER)


def _records_in(path: Path, number: int, line: bytes) -> Lines:
    try:
        for value in _values_in(line):
            yield (number, value) if isinstance(value, dict) else Problem(path, number, "not a JSON object")
    except (ValueError, RecursionError) as error:
        yield Problem(path, number, describe(error))


def _values_in(line: bytes) -> Iterator[object]:
    """The JSON values on a line: usually one, but several if two processes write to one log."""
    try:
        yield parse_json(line)
    except json.JSONDecodeError:
        rest = decode_utf8(line).strip()
        while rest:
            value, end = _DECODER.raw_decode(rest)
            yield value
            rest = rest[end:].lstrip()
