"""Remembers what could not be read in a log, so that a warning can be repeated without reading it again."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ledger.ingest.logs import private_cache
from ledger.ingest.logs.finding import FoundLog
from ledger.ingest.logs.summary import ImportSummary
from ledger.sources.reader import Problem


@dataclass
class Flaws:
    """The records of one log that were damaged, or of an unknown type."""

    problems: list[Problem] = field(default_factory=list)
    unrecognised: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.problems) + self.unrecognised.total()

    def __add__(self, other: "Flaws") -> "Flaws":
        return Flaws(
            list(dict.fromkeys(self.problems + other.problems)), self.unrecognised + other.unrecognised
        )

    def report(self, summary: ImportSummary) -> None:
        summary.problems += self.problems
        summary.unrecognised += self.unrecognised


def remember(home: Path, log: FoundLog, stamp: str, flaws: Flaws) -> None:
    """Remember a log's flaws, unless one has no line: such a problem may pass, as a permission does."""
    if flaws and all(problem.line for problem in flaws.problems):
        private_cache.save(home, log, "flaws", {stamp: flaws})


def recall(home: Path, log: FoundLog, stamp: str) -> Flaws | None:
    """A log's flaws, if it has not changed since they were found."""
    by_stamp: dict[str, Flaws] = private_cache.load(home, log, "flaws") or {}
    return by_stamp.get(stamp)
