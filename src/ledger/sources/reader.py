"""What a reader is: records in, events out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ledger.events import Event


@dataclass(frozen=True)
class Problem:
    """A record that is damaged, or a log that cannot be read. It costs nothing else."""

    path: Path
    line: int | None
    cause: str


@dataclass(frozen=True)
class Caveat:
    """Something that the user should know about a log that was read all the same."""

    path: Path
    message: str


@dataclass(frozen=True)
class Unrecognised:
    """A well-formed record of a type that the reader does not know. These are counted by type."""

    record_type: str


Reading = Iterator[Event | Problem | Caveat | Unrecognised]


class Reader(ABC):
    """Reads one runtime's logs. One instance serves one import, and may remember what it saw."""

    runtime: ClassVar[str]

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        self.agent_files = agent_files
        """Every file below the imported folders for which `is_agent_file` holds."""

    @staticmethod
    @abstractmethod
    def is_log(path: Path) -> bool:
        """Whether this file is the one that stands for a whole log. Asked of every file, so be quick."""

    @staticmethod
    @abstractmethod
    def is_agent_file(path: Path) -> bool:
        """Whether this file may define an agent, to judge by its path."""

    @abstractmethod
    def read(self, log: Path) -> Reading:
        """Yield all that the log settles so far. Reading it again as it grows only ever adds events."""
