"""The interface of a log reader, and the types that it yields besides events."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypedDict

from ledger.events import Event, Source

if TYPE_CHECKING:
    from ledger.sources.hooks import Hooks
    from ledger.sources.otlp.span import Span


class Header(TypedDict):
    """The fields that all events read from a log have in common."""

    task: str
    id: str
    time: datetime | None
    order: tuple[int, ...]
    source: Source


class FileState(NamedTuple):
    """The values by which a file is known to be unchanged."""

    size: int
    modified_ns: int
    changed_ns: int
    """An editor can set the time of modification back, but not the time of change."""

    @classmethod
    def of(cls, path: Path) -> Self:
        state = path.stat()
        return cls(state.st_size, state.st_mtime_ns, state.st_ctime_ns)


class VirtualFile(Protocol):
    """Records that a reader presents as a file of JSON Lines, although the runtime stores them otherwise.

    Its lines are what is parsed, and what is kept as originals.
    """

    @property
    def state(self) -> FileState: ...

    @property
    def only_grows(self) -> bool:
        """Whether the runtime leaves the lines that it has written as they are."""

    def lines(self, skip: int = 0) -> Iterator[bytes]: ...


def is_in_database(path: Path) -> bool:
    """Whether the path leads into a file, as that of a database's session does. Only a reader can find it."""
    return os.path.isfile(path.parent)  # noqa: PTH113 (It never raises.)


@dataclass(frozen=True)
class Problem:
    """A damaged record, or a log that cannot be read. The import continues without it."""

    path: Path
    line: int | None
    cause: str


@dataclass(frozen=True)
class Caveat:
    """A warning about a log that was read nevertheless."""

    path: Path
    message: str
    line: int | None = None


@dataclass(frozen=True)
class Unrecognised:
    """A well-formed record of a type that the reader does not know. These are counted by type."""

    record_type: str


@dataclass(frozen=True)
class Skipped:
    """A file, or a part of one, that is left out on purpose. These are counted by reason."""

    reason: str


@dataclass(frozen=True)
class Bookmark:
    """The point at which a reading stopped. A reader yields it last."""

    state: Any
    """What `Reader.resume` needs to continue from there. It must be picklable."""
    undecided_since: datetime | None
    """The time of the oldest record that gives an event only once the log is idle."""
    whole: bool
    """False if records were left out that an earlier import may have recorded."""


@dataclass(frozen=True)
class SpanBatch:
    """Spans read from a file. They become events only when their ancestors have arrived."""

    spans: Sequence["Span"]
    line: int | None


Redact = Callable[[Any], Any]
Recorded = Callable[[str], Mapping[str, Any] | None]
Diagnostic = Problem | Caveat | Unrecognised | Skipped
Reading = Iterator[Event | SpanBatch | Diagnostic | Bookmark]


@dataclass(frozen=True)
class ImportContext:
    """A reader's view of the ledger and the settings during one import."""

    recorded: Recorded = lambda event: None
    """The ledger's entry with this id."""
    events_of: Callable[[str], Sequence[Mapping[str, Any]]] = lambda task: ()
    """The fields of the events that imports recorded for this task, except retracted ones."""
    admits: Callable[[str], bool] = lambda project: True
    """Whether the settings allow recording what happens in this folder."""
    idle_before: datetime | None = None
    """The idle cutoff: an older record no longer waits for its successors. None while the log grows."""
    redact: Redact = lambda value: value
    """A JSON value without its secrets. No hash of any other may become an id."""


class Reader(ABC):
    """The base class of the readers, one for each log format.

    An instance serves one import, and may cache.
    """

    runtime: ClassVar[str]
    append_only: ClassVar[bool] = False
    """Whether the runtime never deletes a record. If so, a missing record means that the log was edited."""
    logs_are_independent: ClassVar[bool] = False
    """Whether several of its logs may be read at the same time, each in a process of its own."""
    edition: ClassVar[int] = 1
    """The reader's version. Raise it when the reader extracts more, so that unchanged logs are read again."""
    hooks: ClassVar["Hooks | None"] = None

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        self.agent_files = agent_files
        """Every file below the imported folders for which `is_agent_file` holds."""
        self.context = ImportContext()

    @staticmethod
    @abstractmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        """The folders or databases in which the runtime keeps the logs of the user with this home."""

    @staticmethod
    @abstractmethod
    def is_log(path: Path) -> bool:
        """Whether this file is a log, or a part of one. Called for every file, so it must be fast."""

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        """Whether this file may define an agent, to judge by its path."""
        return False

    @staticmethod
    def is_side_file(path: Path) -> bool:
        """Whether this is one of the runtime's other files, which only look like logs."""
        return False

    def logs_among(self, files: Sequence[Path]) -> list[Path]:
        """One file for each log that these belong to. A session and its children may be one log."""
        return list(files)

    def files(self, log: Path) -> list[Path]:
        """Every file whose change means that the log must be read again."""
        return [log]

    def virtual(self, file: Path) -> VirtualFile | None:
        """The records of one of `files`, unless they are to be read from the disk as they lie there."""
        return None

    def state_of(self, file: Path) -> FileState:
        return virtual.state if (virtual := self.virtual(file)) else FileState.of(file)

    def owners(self, log: Path) -> dict[Path, str]:
        """The files that are kept as the log's originals, each with the task whose records it holds."""
        return {}

    def also_depends_on(self, log: Path) -> object:
        """A JSON value that the reading takes from a file shared by many logs.

        A change forces a new reading.
        """
        return None

    @abstractmethod
    def project(self, log: Path) -> str | None:
        """The session's working directory, by which the user includes or excludes it."""

    @abstractmethod
    def read(self, log: Path) -> Reading:
        """Yield all events that are final so far. Reading the log again as it grows only adds events."""

    def resume(self, log: Path, bookmark: Bookmark) -> Reading | None:
        """Yield what is new since the bookmark. None if the log has changed otherwise than by growing."""
        return None
