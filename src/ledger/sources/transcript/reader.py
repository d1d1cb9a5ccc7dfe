"""The base reader for sessions whose transcripts are JSON Lines files. It resumes when they have grown."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Generic, Protocol, TypeVar, runtime_checkable

from ledger.sources.json_lines import LineFile, VirtualLineFile, open_lines
from ledger.sources.reader import Bookmark, Diagnostic, Problem, Reader, Reading, Skipped
from ledger.sources.records import Record, guarded
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.assembler import Assembler
from ledger.sources.transcript.items import Items, NotUnderstood, Place
from ledger.sources.transcript.timeout import IdleTimeout

LACKS_ORIGINAL = "its copied history is left to the original session, which is not beside it"
"""The warning about a fork."""


class Parser(Protocol):
    """Turns the records of one agent's files into items."""

    def parse(self, path: Path, line: int, record: Record) -> Items: ...

    def place_of_damage(self, path: Path, line: int) -> Place | None:
        """The place of an unreadable line in the task's order. None if the line is not the task's own."""


@runtime_checkable
class HoldingParser(Protocol):
    """A parser that holds a record back until a later one says what it is."""

    def release(self, timeout: IdleTimeout) -> Items:
        """The items that are held back, if the wait for their successor is over."""


class Transcript(Protocol):
    """One agent's files, and all else that their reading depends on.

    A reading resumes only if it is equal.
    """

    @property
    def task(self) -> str: ...

    @property
    def parts(self) -> tuple[Path, ...]: ...


T = TypeVar("T", bound=Transcript)


@dataclass
class _OpenTranscript:
    """A transcript that is being read, with its parser and its positions in the files."""

    transcript: Transcript
    parser: Parser
    files: list[LineFile | VirtualLineFile]


@dataclass
class _Session:
    """The state of a session's reading, kept in the bookmark."""

    assembler: Assembler
    transcripts: dict[str, _OpenTranscript] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)

    def can_resume(self, transcripts: Sequence[Transcript]) -> bool:
        now = {transcript.task: transcript for transcript in transcripts}
        # A child that was read without its session has claimed the records that it only replays.
        has_same_top = list(self.transcripts)[:1] == list(now)[:1]
        return has_same_top and all(
            now.get(task) == opened.transcript
            and all(file.has_only_grown() for file in opened.files)
            and not any(file.has_grown() for file in opened.files[:-1])
            for task, opened in self.transcripts.items()
        )


class TranscriptReader(Reader, Generic[T]):
    """A reader for a runtime that appends to one file, or several, for each agent of a session."""

    format: ClassVar[Format]
    append_only = True
    logs_are_independent = True

    @abstractmethod
    def transcripts(self, log: Path) -> Sequence[T]:
        """The transcripts of the session that this file belongs to, parents before children."""

    @abstractmethod
    def parser(self, transcript: T, seen: set[str]) -> Parser:
        """A parser for one transcript.

        A session's parsers may share record ids in `seen`, to skip replays.
        """

    def diagnostics(self, transcript: T) -> Iterator[Diagnostic]:
        """The problems and warnings to report before any of a transcript's records."""
        return iter(())

    def owners(self, log: Path) -> dict[Path, str]:
        return {part: each.task for each in self.transcripts(log.absolute()) for part in each.parts}

    def read(self, log: Path) -> Reading:
        session = _Session(Assembler(self.format, self.context))
        yield from self._read(self.transcripts(log.absolute()), session)

    def resume(self, log: Path, bookmark: Bookmark) -> Reading | None:
        session, transcripts = bookmark.state, self.transcripts(log)
        for file in (file for opened in session.transcripts.values() for file in opened.files):
            if isinstance(file, VirtualLineFile):
                file.source = self.virtual(file.path)
        return self._read(transcripts, session) if session.can_resume(transcripts) else None

    def _read(self, transcripts: Sequence[T], session: _Session) -> Reading:
        timeout = IdleTimeout(self.context.idle_before)
        for transcript in transcripts:
            if transcript.task not in session.transcripts:
                yield from self.diagnostics(transcript)
                parser = self.parser(transcript, session.seen)
                files = [open_lines(part, self.virtual(part)) for part in transcript.parts]
                session.transcripts[transcript.task] = _OpenTranscript(transcript, parser, files)
            opened = session.transcripts[transcript.task]
            for file in opened.files:
                yield from session.assembler.add(transcript.task, _items(opened.parser, file))
            if isinstance(opened.parser, HoldingParser):
                yield from session.assembler.add(transcript.task, opened.parser.release(timeout))
        yield from session.assembler.join(timeout)
        yield Bookmark(session, timeout.waiting_since, whole=not session.assembler.has_exclusions)


def counted_if_empty(reading: Reading) -> Reading:
    """The reading, which says so if nothing has happened in its session."""
    for number, found in enumerate(reading):
        if not number and isinstance(found, Bookmark) and not found.undecided_since:
            yield Skipped("logs without a conversation")
        yield found


def _items(parser: Parser, file: LineFile | VirtualLineFile) -> Items:
    for found in file.read():
        if isinstance(found, tuple):
            yield from _with_gaps(
                parser, file.path, guarded(file.path, found[0], parser.parse, file.path, *found)
            )
        else:
            yield from _with_gaps(parser, file.path, iter([found]))


def _with_gaps(parser: Parser, path: Path, items: Items) -> Items:
    """Follow each unreadable line with a gap, since it could have been anything."""
    for item in items:
        yield item
        line = item.line if isinstance(item, Problem) and item.path == path else None
        if isinstance(item, Problem) and line and (place := parser.place_of_damage(path, line)):
            yield NotUnderstood("", place, reason=item.cause)
