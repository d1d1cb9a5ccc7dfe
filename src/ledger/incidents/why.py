"""Which tasks wrote a file, some of its lines or a folder, and under which instructions."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.incidents.aliases import Alias, Aliases, Name
from ledger.incidents.content import EditText, words_of
from ledger.incidents.file_calls import FileCall, file_calls, views_of_files
from ledger.incidents.instructions import Instruction, Instructions
from ledger.incidents.lines import Line, lines_on_disk, narrowed, read_lines
from ledger.incidents.location import Location
from ledger.readmodel.excerpts import calls_naming
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class Why:
    """The result of `ledger why`: the calls that wrote a file or line, may have, or tried to."""

    path: str
    is_folder: bool
    exists: bool
    """Whether this machine has anything at the path."""
    line: Line | None
    """The first of `lines`."""
    lines: list[Line]
    files: list[str]
    """The recorded files that the path was taken to mean."""
    exact: bool
    """False if these only end like the path."""
    renamed_from: list[str]
    other_files: list[str]
    """They end like the path too, and were passed over for the exact one."""
    writes: list[FileCall]
    possible: list[FileCall]
    not_written: list[FileCall]
    earlier_instructions: list[Instruction]
    """What the tasks in the chains of `writes` and `possible` had been told before."""
    other_writes: int
    """Edits of the file that did not bring in the line's text."""
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, or was erased."""


def why(log: Log, engine: Engine, policy: Policy, location: Location) -> Why:
    aliases = Aliases(location)
    while True:
        words = {word for name in aliases.names for word in name.words()}
        excerpt = calls_naming(log, engine, words, or_project=bool(location.is_folder))
        with views_of_files(excerpt.records, policy) as views:
            found = aliases.found_in(views)
            if not aliases.learn_moves(views, found):
                renamed_from = [str(name.path) for name in aliases.names[1:]]
                return _why(views, location, found, renamed_from, excerpt.unplaced_writes)


def _why(
    views: Views, location: Location, aliases: list[Alias], renamed_from: list[str], unplaced_writes: int
) -> Why:
    is_folder = bool(location.is_folder) or any(alias.rest for alias in aliases)
    is_known_here = any(alias.match != "alike" for alias in aliases)
    by_file = {alias.file: alias for alias in aliases}
    calls = file_calls(views, by_file, None if is_folder else Name(location.path).own)
    calls = list(_counting(calls, by_file, location.path, is_known_here=is_known_here))
    files = {call.file for call in calls if call.file}
    lines = read_lines(location.path, location.lines) if location.lines else []
    if any(line.text for line in lines):
        calls = list(narrowed(calls, lines))

    instructions = Instructions(views)
    chains = instructions.chains({call.position for call in calls if call.wrote != "other_lines"})
    writes, possible, not_written = (
        [replace(call, chain=chains[call.position]) for call in calls if call.wrote == wrote]
        for wrote in ("yes", "possibly", "no")
    )
    return Why(
        path=str(location.path),
        is_folder=is_folder,
        exists=os.path.lexists(location.path),
        line=next(iter(lines), None),
        lines=lines,
        files=sorted(files),
        exact=is_known_here,
        renamed_from=renamed_from,
        other_files=sorted(
            file for file, alias in by_file.items() if file not in files and alias.match != "exact"
        ),
        writes=writes,
        possible=possible,
        not_written=not_written,
        earlier_instructions=instructions.before(call.chain for call in (*writes, *possible)),
        other_writes=sum(call.wrote == "other_lines" for call in calls),
        unplaced_writes=unplaced_writes,
    )


def _counting(
    calls: list[FileCall], aliases: dict[str, Alias], path: Path, *, is_known_here: bool
) -> Iterator[FileCall]:
    """The calls that count for the file. One in another checkout does if its text is in the file here."""

    @cache
    def on_disk(rest: str) -> set[str] | None:
        lines = lines_on_disk(path / rest)
        return None if isinstance(lines, str) else set(words_of(lines))

    moves = {call.position for call in calls if call.action == "move"}
    for call in calls:
        alias = aliases.get(call.file or "")
        if (alias and alias.name.ended_before(call.time)) or (
            call.action == "remove" and call.position in moves
        ):
            continue
        if not alias or alias.match == "exact" or not is_known_here:
            yield call
            continue
        file = on_disk(alias.rest)
        is_here = None if file is None else EditText(call.changes or []).is_in(file)
        if is_here or (is_here is None and alias.match == "worktree"):
            wrote = (
                "possibly"
                if call.wrote == "yes" and not (is_here and alias.match == "worktree")
                else call.wrote
            )
            yield replace(call, wrote=wrote, basis="inferred", inferred_from="content" if is_here else None)
