"""Which tasks wrote a file or one of its lines, and under which instructions."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Literal

from ledger.analytics.edits import Change, LineMatch, changes_of, keeps_line, match_line
from ledger.chain.duck import Row
from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.readmodel.excerpts import calls_naming
from ledger.store import Log
from ledger.text import decode, escape_surrogates


@dataclass(frozen=True, kw_only=True)
class Line:
    """A line of the file as it is on disk now."""

    number: int
    text: str | None = None
    occurrences: int | None = None
    """How many lines of the file have this text."""
    unknown_because: str | None = None


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """One revision in the chain of instructions that a call was made under."""

    task: str
    agent: str | None
    revision: int | None
    position: int | None
    instructions: str | None
    instructions_state: str | None


@dataclass(frozen=True, kw_only=True)
class FileCall:
    """A tool call that was aimed at the file, or names it."""

    task: str
    agent: str | None
    project: str | None
    position: int
    time: datetime | None
    tool: str
    outcome: str | None
    wrote: Literal["yes", "possibly", "no", "other_lines"]
    file: str | None
    mention: str | None
    """The argument that names the file, if the call's targets do not."""
    changes: list[Change] | None
    chain: list[Instruction]
    line_match: LineMatch | None = None


@dataclass(frozen=True, kw_only=True)
class Why:
    """The result of `ledger why`: the calls that wrote a file or line, may have, or tried to."""

    path: str
    line: Line | None
    files: list[str]
    """The recorded files that the path was taken to mean."""
    exact: bool
    """False if these only end like the path."""
    other_files: list[str]
    """They end like the path too, and were passed over for the exact one."""
    writes: list[FileCall]
    possible: list[FileCall]
    not_written: list[FileCall]
    other_writes: int
    """Edits of the file that did not bring in the line's text."""
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, or was erased."""


def why(log: Log, engine: Engine, policy: Policy, path: Path, line_number: int | None = None) -> Why:
    names = {_name_of(path), *(Path(each).name for each in _here(path))} - {""}
    excerpt = calls_naming(log, engine, names)
    with Views.over(excerpt.records, policy) as views:
        return _why(views, path, line_number, excerpt.unplaced_writes)


def _why(views: Views, path: Path, line_number: int | None, unplaced_writes: int) -> Why:
    line = None if line_number is None else _read_line(path, line_number)
    text = line.text if line and not line.unknown_because else None
    exact, alike = _recorded_files(views, path)

    views.connection.execute(query("schema/argument_texts"))
    calls = views.rows(query("why/calls"), {"files": exact or alike, "name": _name_of(path)})
    chains = _chains(views, [call["position"] for call in calls])
    file_calls = [_file_call(call, chains[call["position"]]) for call in calls]
    if text:
        file_calls = list(_matched(file_calls[::-1], text))[::-1]

    return Why(
        path=str(path),
        line=line,
        files=exact or alike,
        exact=bool(exact),
        other_files=alike if exact else [],
        writes=[file_call for file_call in file_calls if file_call.wrote == "yes"],
        possible=[file_call for file_call in file_calls if file_call.wrote == "possibly"],
        not_written=[file_call for file_call in file_calls if file_call.wrote == "no"],
        other_writes=sum(file_call.wrote == "other_lines" for file_call in file_calls),
        unplaced_writes=unplaced_writes,
    )


def _name_of(path: Path) -> str:
    """The file's own name. A backslash separates folders, unless a file here has it in its name."""
    return path.name if os.path.lexists(path) else PureWindowsPath(path).name or path.name


def _read_line(path: Path, number: int) -> Line:
    try:
        if not path.is_file():
            return Line(number=number, unknown_because="there is no such file here")
        content = decode(path.read_bytes(), "replace")
    except OSError as error:
        return Line(number=number, unknown_because=f"the file cannot be read ({error.strerror})")
    lines = [line.strip() for line in content.removesuffix("\n").split("\n")]
    if not 1 <= number <= len(lines):
        return Line(number=number, unknown_because=f"the file's lines are 1 to {len(lines):,}")
    if text := lines[number - 1]:
        return Line(number=number, text=text, occurrences=lines.count(text))
    return Line(number=number, text=text, unknown_because="it is blank")


def _here(path: Path) -> list[str]:
    """The path as this machine resolves it: without following links, and with."""
    return [escape_surrogates(os.path.normpath(path.absolute())), escape_surrogates(os.path.realpath(path))]


def _recorded_files(views: Views, path: Path) -> tuple[list[str], list[str]]:
    """The recorded files that are exactly this path, and those that only end like it."""
    rows = views.rows(query("why/files"), {"path": str(path), "here": _here(path)})
    return [row["file"] for row in rows if row["exact"]], [row["file"] for row in rows if not row["exact"]]


def _chains(views: Views, positions: list[int]) -> dict[int, list[Instruction]]:
    chains = defaultdict(list)
    for row in views.rows(query("why/instructions"), {"positions": positions}):
        call = row.pop("call")
        chains[call].append(Instruction(**row))
    return chains


def _file_call(call: Row, chain: list[Instruction]) -> FileCall:
    target = call["target"]
    changes = changes_of(call["tool"], json.loads(call["arguments"] or "null"), target) if target else None
    return FileCall(
        **{name: value for name, value in call.items() if name not in ("target", "arguments")},
        changes=changes,
        chain=chain,
    )


def _matched(oldest_first: list[FileCall], line: str) -> Iterator[FileCall]:
    """Narrows what each call did to the file down to what it did to the line."""
    has_line: dict[str | None, bool] = {}
    for file_call in oldest_first:
        match = match_line(file_call.changes, line) if file_call.file else None
        had_line = has_line.get(file_call.file, False)
        if file_call.wrote == "yes":
            wrote_it = match in ("added", "whole_file")
            has_line[file_call.file] = wrote_it or (had_line and keeps_line(file_call.changes, line))
        elif file_call.wrote == "possibly":
            has_line.clear()

        if file_call.file and (match is None or (match == "whole_file" and had_line)):
            if file_call.wrote == "yes":
                yield replace(file_call, wrote="other_lines")
        elif file_call.wrote == "yes" and match in ("part", "unreadable"):
            yield replace(file_call, line_match=match, wrote="possibly")
        else:
            yield replace(file_call, line_match=match)
