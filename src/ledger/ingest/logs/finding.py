"""Finds the logs below some paths, and the reader for each."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ledger.config.file_kinds import head_of, what_it_is
from ledger.errors import NotFound
from ledger.ids import digest
from ledger.sources import readers
from ledger.sources.reader import Problem, Reader, is_in_database
from ledger.sources.records import Unreadable, describe
from ledger.text import decode

_DATABASE_HINT = "One of opencode's is known by its tables, if it is whole and ends in .db"
_NEVER_LOGS = {".git", "node_modules", "__pycache__"}
_LIKE_A_LOG = re.compile(r"(.*\.(jsonl|ndjson)|(session|rollout)[-_].*\.json)(\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True)
class FoundLog:
    """A runtime's log on disk, with the reader for it."""

    reader: Reader
    path: Path
    local: bool
    """Whether it lies where this user's runtime writes it, and so was written on this host."""

    @property
    def key(self) -> str:
        return digest(str(self.path))

    def stamp(self) -> tuple[str, float]:
        """A value that changes whenever a reading might, and the time of the last write."""
        states = {}
        for file in self.reader.files(self.path):
            with suppress(FileNotFoundError):
                states[str(file)] = self.reader.state_of(file)
        marks = {name: tuple(state) for name, state in states.items()}
        written = max((state.modified_ns for state in states.values()), default=0) / 1e9
        reader = self.reader
        return digest(
            [reader.edition, len(reader.agent_files), marks, reader.also_depends_on(self.path)]
        ), written


@dataclass
class Found:
    """The result of a search for logs."""

    logs: list[FoundLog] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unknown: list[Path] = field(default_factory=list)
    """Files that look like logs, and that no reader knows."""


def usual_places(reader: type[Reader]) -> list[Path]:
    return [place.expanduser().absolute() for place in reader.usual_places(Path.home(), os.environ)]


def find_logs(paths: Sequence[Path]) -> Found:
    """Find the logs below these paths, by default where each runtime keeps them."""
    found = Found()
    formats = readers()
    places = {each: list(map(Path.resolve, filter(os.path.exists, usual_places(each)))) for each in formats}
    searched = paths or [place for each in formats for place in places[each]]
    files = dict.fromkeys(file for path in searched for file in _files_below(path, found.problems))
    claimed, logs = set[Path](), {}
    # A runtime's reader knows most of its files by name, which spares the others opening them.
    for each in sorted(formats, key=lambda each: not each.hooks):
        reader = each([file for file in files if each.is_agent_file(file)] if paths else ())
        parts = [file for file in files if file not in claimed and _is_log(reader, file, found.problems)]
        claimed.update(parts)
        logs[each] = [
            FoundLog(reader, log, any(map(log.is_relative_to, places[each])))
            for log in reader.logs_among(parts)
        ]
    found.logs = [log for each in formats for log in logs[each]]
    others = (file for file in files if file not in claimed and _LIKE_A_LOG.fullmatch(file.name))
    if strays := [file for file in others if not any(each.is_side_file(file) for each in formats)]:
        # A reader also takes a file that it would not know by itself, if the rest of a session leads to it.
        taken = {file for log in found.logs for file in _files_of(log)}
        found.unknown = [file for file in strays if file not in taken]
    _check_named_files(paths, claimed, found)
    return found


def _check_named_files(paths: Sequence[Path], claimed: set[Path], found: Found) -> None:
    """Raise for a file that the user named and no reader knows. In a folder, those are skipped."""
    for path in paths:
        if path.is_dir() or path.resolve() in claimed or any(each.is_agent_file(path) for each in readers()):
            continue
        if any(path.resolve() in _files_of(log) for log in found.logs):
            continue
        runtimes = ", ".join(each.runtime for each in readers())
        raise NotFound(f"{path} is not a session's log of {runtimes}: {_why_no_log(path, found.problems)}.")


def _files_of(log: FoundLog) -> list[Path]:
    with suppress(Unreadable, OSError):  # The import reports that.
        return log.reader.files(log.path)
    return []


def _why_no_log(path: Path, problems: list[Problem]) -> str:
    if unreadable := [each.cause for each in problems if each.path == path.resolve()]:
        return unreadable[0]
    if is_in_database(path):
        return f"{path.parent.name} is a file, and holds no such session"
    if (head := head_of(path)) is None:
        return "it is not a regular file. Save it first"
    if kind := what_it_is(path):
        return f"{kind}. {_DATABASE_HINT}" if head.startswith(b"SQLite") else kind
    if (encoding := json.detect_encoding(head)) not in ("utf-8", "utf-8-sig"):
        return f"it is in {encoding.upper()}, and logs are in UTF-8. Copy the file itself, byte for byte"
    if (text := decode(head, "replace").lstrip()).startswith("[") or re.match(r"\{\s*\n", text):
        return "it is an array or spread over lines, and a log has one JSON object a line"
    if not text.startswith("{"):
        return "it does not begin with a JSON object"
    if re.search(r'"kind"\s*:\s*"\w+\.\w+"', text.partition("\n")[0]):
        return "it holds the ledger's own events, which `ledger append` reads"
    if path.suffix != ".jsonl":
        return "it may need the name that its runtime gave it, which ends in .jsonl"
    return "neither its name nor its first records are those of one. Name the folder that holds the logs"


def _is_log(reader: Reader, file: Path, problems: list[Problem]) -> bool:
    try:
        return reader.is_log(file)
    except (FileNotFoundError, NotADirectoryError):  # A runtime removed it just now, or it is virtual.
        return False
    except OSError as error:
        problems.append(problem_with(file, error))
        return False


def problem_with(path: Path, error: OSError) -> Problem:
    return Problem(Path(error.filename or path), None, describe(error))


def _files_below(path: Path, problems: list[Problem]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            problems.append(problem_with(path, error))

    if is_in_database(path):
        yield path.resolve()
        return
    try:
        path = path.resolve(strict=True)
    except (OSError, RuntimeError) as error:  # Before Python 3.13, a loop of links is a RuntimeError.
        raise NotFound(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if path.is_file():
        yield path
    visited = set()
    for folder, subfolders, names in (
        os.walk(path, onerror=unreadable, followlinks=True) if path.is_dir() else ()
    ):
        real = Path(folder).resolve()
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(set(subfolders) - _NEVER_LOGS)
        # Opening a pipe or a device could wait for ever.
        yield from (file for name in sorted(names) if os.path.isfile(file := real / name))  # noqa: PTH113
