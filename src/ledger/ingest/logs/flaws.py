"""Remembers what could not be read in a log, so that a warning can be repeated without reading it again.

The notes name files and may quote them, so they are in the cache, which an erasure deletes.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from ledger.chain import cache
from ledger.files import replacing
from ledger.ingest.logs.summary import ImportSummary
from ledger.sources.reader import Problem
from ledger.store import Log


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


def remember(log: Log, key: str, stamp: str, flaws: Flaws) -> None:
    """A problem without a line may pass, such as a permission, so a log that has one is read again."""
    path, redact = _path(log, key), log.content_filter().redactor.text
    if not all(problem.line for problem in flaws.problems):
        return
    problems = [replace(problem, cause=redact(problem.cause)) for problem in flaws.problems]
    clean = Flaws(problems, Counter(map(redact, flaws.unrecognised.elements())))
    with suppress(OSError, ValueError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(path) as file:
            file.write(TypeAdapter(tuple[str, Flaws]).dump_json((stamp, clean)))


def recall(log: Log, key: str, stamp: str) -> Flaws | None:
    """The flaws of the log with this key, if it has not changed since they were found."""
    with suppress(OSError, ValueError):
        found_at, flaws = TypeAdapter(tuple[str, Flaws]).validate_json(_path(log, key).read_bytes())
        return flaws if found_at == stamp else None
    return None


def _path(log: Log, key: str) -> Path:
    return cache.folder_of(log.home) / f"flaws-{key}.json"
