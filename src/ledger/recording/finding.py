"""Finds the logs below some paths, and the reader for each."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.errors import NotFound
from ledger.sources import readers
from ledger.sources.reader import Problem, Reader

_NEVER_LOGS = {".git", "node_modules", "__pycache__"}


@dataclass
class Found:
    logs: list[tuple[Reader, Path]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def find_logs(paths: Sequence[Path]) -> Found:
    found = Found()
    formats = readers()
    files = dict.fromkeys(file for path in paths for file in _files_below(path, found.problems))
    for format_ in formats:
        reader = format_([file for file in files if format_.is_agent_file(file)])
        found.logs += [(reader, file) for file in files if _is_log(reader, file, found.problems)]
    logs = {log for _, log in found.logs}
    for path in paths:
        if (
            not path.is_dir()
            and path.resolve() not in logs
            and not any(f.is_agent_file(path) for f in formats)
        ):
            known = ", ".join(format_.runtime for format_ in formats)
            raise NotFound(
                f"{path} is not a log of a known runtime ({known})."
                " Name the folder of a session, or one above it."
                " For events as JSON Lines, use `ledger append`."
            )
    return found


def _is_log(reader: Reader, file: Path, problems: list[Problem]) -> bool:
    try:
        return reader.is_log(file)
    except OSError as error:
        problems.append(Problem(file, None, error.strerror or str(error)))
        return False


def _files_below(path: Path, problems: list[Problem]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        problems.append(Problem(Path(error.filename), None, error.strerror or str(error)))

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
        yield from (real / name for name in sorted(names) if os.path.isfile(real / name))  # noqa: PTH113
