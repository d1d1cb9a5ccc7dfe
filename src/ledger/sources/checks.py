"""Checks of agent definition files. A runtime takes part by exporting `checks.CHECKER`."""

import importlib
import importlib.util
import os
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ledger import sources
from ledger.errors import NotFound
from ledger.events import Authority
from ledger.sources.front_matter import declared_keys
from ledger.sources.records import Unreadable, read_toml

Severity = Literal["high", "medium", "low"]

_NOT_SEARCHED = (".git", "node_modules", "site-packages")


@dataclass(frozen=True)
class Finding:
    """One defect in an agent's definition, with its remedy."""

    code: str
    severity: Severity
    message: str
    remedy: str
    line: int | None = None


@dataclass(frozen=True)
class CheckedAgent:
    """The result of checking one definition file."""

    path: Path
    runtime: str | None
    findings: Sequence[Finding]
    authority: Authority | None = None
    """The most that the agent gets. None if the file does not determine that, or does not load."""
    note: str | None = None
    """What else decides the authority."""


@dataclass(frozen=True)
class Checker:
    """One runtime's check, and how to recognise that runtime's definition files."""

    runtime: str
    folders: Sequence[str]
    """The folders in a project or a home that hold its definitions."""
    suffix: str
    check: Callable[[Path], CheckedAgent]
    distinctive_keys: Sequence[str] = ()
    """Keys that distinguish its files from those of another runtime with the same suffix."""
    is_default: bool = False
    """Whether a file with its suffix is its own, if nothing says otherwise."""


def check_agents(paths: Iterable[Path], runtime: str | None = None) -> list[CheckedAgent]:
    """Check these files, and the definitions in every `agents` folder in these folders.

    `runtime` decides which runtime a file is for when its suffix and its folder do not.
    """
    checkers = list(_checkers())
    known = [checker.runtime for checker in checkers]
    if runtime and runtime not in known:
        raise NotFound(f"no runtime is called {runtime!r}; choose from {', '.join(known)}")
    files = {file.absolute(): file for path in paths for file in _definitions(path, checkers)}
    return [_check(file, checkers, runtime) for file in files.values()]


def _checkers() -> Iterator[Checker]:
    for package in pkgutil.iter_modules(sources.__path__):
        module = f"{sources.__name__}.{package.name}.checks"
        if package.ispkg and importlib.util.find_spec(module):
            yield importlib.import_module(module).CHECKER


def _definitions(path: Path, checkers: Sequence[Checker]) -> list[Path]:
    suffixes = sorted({checker.suffix for checker in checkers})
    if not os.access(path, os.F_OK):
        raise NotFound(f"{path}: no such file or folder")
    if not path.is_dir():
        if path.suffix not in suffixes:
            raise NotFound(f"{path}: a definition's name ends in {' or '.join(suffixes)}")
        return [path]
    found = [
        file
        for file in _files_below(path)
        if file.suffix in suffixes and file.name != "README.md"
        if file.absolute().parent.name == "agents" or _by_folder(file, checkers)
    ]
    if not found:
        raise NotFound(f"{path}: no `agents` folder with definitions; name the files if they lie elsewhere")
    return sorted(found)


def _files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file below a folder. Links are followed, since people share `agents` folders that way."""
    if (real := folder.resolve()) in above:
        return
    try:
        for path in folder.iterdir():
            if not path.is_dir():
                yield path
            elif path.name not in _NOT_SEARCHED:
                yield from _files_below(path, (*above, real))
    except OSError as error:
        raise NotFound(f"{folder}: {error.strerror}") from None


def _by_folder(file: Path, checkers: Sequence[Checker]) -> list[Checker]:
    path = file.absolute().as_posix()
    return [checker for checker in checkers if any(f"/{folder}/" in path for folder in checker.folders)]


def _check(file: Path, checkers: Sequence[Checker], runtime: str | None) -> CheckedAgent:
    candidates = [checker for checker in checkers if checker.suffix == file.suffix]
    try:
        if len(candidates) > 1:
            named = [checker for checker in candidates if checker.runtime == runtime]
            candidates = _by_folder(file, candidates) or named or _by_keys(file, candidates)
        if len(candidates) == 1:
            return candidates[0].check(file)
        message = "Neither its folder nor its keys say which runtime it is for, so it was not checked."
        finding = Finding("unknown-runtime", "medium", message, "Name the runtime with --runtime.")
    except Unreadable as error:
        finding = Finding("unreadable", "high", error.problem.cause, "Repair the file.", error.problem.line)
    return CheckedAgent(file, candidates[0].runtime if len(candidates) == 1 else None, [finding])


def _by_keys(file: Path, checkers: Sequence[Checker]) -> list[Checker]:
    keys = set(read_toml(file)) if file.suffix == ".toml" else declared_keys(file)
    fitting = [checker for checker in checkers if keys.intersection(checker.distinctive_keys)]
    return fitting or [checker for checker in checkers if checker.is_default]
