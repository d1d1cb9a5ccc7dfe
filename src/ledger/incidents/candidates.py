"""The calls that may be behind a file of a commit, in any checkout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from ledger.git import FileDiff
from ledger.incidents.aliases import tracked_as
from ledger.incidents.content import EditText
from ledger.incidents.file_calls import FileCall

_Entry = tuple[int, FileCall, EditText | None]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A call that was aimed at a file, at a name that it was moved from, or at a folder that holds it."""

    call: FileCall
    edit: EditText | None
    """None if the log does not show what it wrote."""
    checkout: str


def names_of(diff: FileDiff) -> set[str]:
    """The last parts of the paths that such calls name."""
    return {PurePosixPath(path).name for path in (diff.path, diff.old_path, *_folders(diff))}


class Candidates:
    """Calls, newest first, indexed by the last part of their file's path."""

    def __init__(self, calls: Iterable[FileCall]) -> None:
        self._by_name: dict[str, list[_Entry]] = defaultdict(list)
        for age, call in enumerate(calls):
            if call.file and call.wrote != "no":
                edit = None if call.changes is None else EditText(call.changes)
                self._by_name[PurePosixPath(call.file).name].append((age, call, edit))

    def of(self, diff: FileDiff, tracked: set[str], end: datetime) -> list[Candidate]:
        """Those before `end`, newest first. `tracked` are the repository's paths."""
        found: dict[int, Candidate] = {}
        for path, (age, call, edit) in self._aimed_at(diff, tracked):
            if not call.time or call.time <= end:
                found[age] = Candidate(call, edit, (call.file or "").removesuffix(path).rstrip("/"))
        moves = list(found.items())
        for moved_at, move in moves:
            for age, call, edit in self._named(move.call.moved_from):
                if call.file == move.call.moved_from and age > moved_at and age not in found:
                    found[age] = Candidate(call, edit, move.checkout)
                    moves.append((age, found[age]))
        return [found[age] for age in sorted(found)]

    def _aimed_at(self, diff: FileDiff, tracked: set[str]) -> Iterator[tuple[str, _Entry]]:
        for path in {diff.path, diff.old_path}:
            yield from (
                (path, each) for each in self._named(path) if tracked_as(each[1].file or "", tracked) == path
            )
        for folder in _folders(diff):
            for each in self._named(folder):
                if each[1].action in ("move", "remove") and f"/{each[1].file}".endswith(f"/{folder}"):
                    yield folder, each

    def _named(self, path: str | None) -> list[_Entry]:
        return self._by_name.get(PurePosixPath(path).name, []) if path else []


def _folders(diff: FileDiff) -> list[str]:
    """The folders with which a file may have been removed or moved away."""
    is_gone = diff.status in ("deleted", "renamed")
    return [str(each) for each in PurePosixPath(diff.old_path).parents[:-1] if is_gone]
