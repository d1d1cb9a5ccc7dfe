"""Which calls are behind one file of a commit, and what they leave unexplained."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from ledger.git import Commit, FileDiff, Repository, Status
from ledger.incidents.candidates import Candidate
from ledger.incidents.checkouts import Kinship
from ledger.incidents.content import CommittedText, Edited, edited_in
from ledger.incidents.file_calls import FileCall

_RECENT = timedelta(days=1)
_Link = tuple[Literal["yes", "possibly"], Literal["command", "content"] | None]
"""Whether a call wrote a part of the commit, and what that is inferred from."""


@dataclass(frozen=True, kw_only=True)
class CommitWrite(FileCall):
    """A call that is behind a file of a commit, or may be."""

    path: str
    """The file's path in the repository."""
    checkout: str
    """The folder in which the call had the repository."""


@dataclass(frozen=True, kw_only=True)
class ChangedFile:
    """A file that a commit changed. Its lines are counted as `content.py` compares them."""

    path: str
    status: Status
    old_path: str | None
    changed_lines: int
    explained: bool
    """Whether recorded calls are known to have made all of the change."""
    unexplained_lines: list[str]
    """Each begins with `+` or `-`."""


class CommittedFile:
    """A file of a commit, with the earlier calls that were aimed at it in any checkout, newest first."""

    def __init__(
        self, repository: Repository, commit: Commit, diff: FileDiff, candidates: list[Candidate]
    ) -> None:
        self._repository, self._commit, self._diff = repository, commit, diff
        self._text = CommittedText(diff.lines)
        self._candidates = list(_not_undone(candidates))
        edits = [] if diff.status == "deleted" else self._candidates
        overlaps = {each: self._text.overlap(each.edit) for each in edits if each.edit}
        self._overlaps = {each: it for each, it in overlaps.items() if it.is_most or it.is_telling()}

    def checkouts(self) -> set[str]:
        """Those in which a call wrote text that is in the commit, and so much that it is no chance."""
        return {each.checkout for each, overlap in self._overlaps.items() if overlap.is_telling()}

    def calls(self, kinship: Callable[[str], Kinship]) -> tuple[list[CommitWrite], ChangedFile]:
        """The calls that are or may be behind the change, and what they leave of it."""
        calls, explained = [], set[Edited]()
        for each in self._candidates:
            if link := self._by_content(each, kinship) or self._by_time(each, kinship):
                wrote, source = link
                call = replace(each.call, wrote=wrote, basis="inferred", inferred_from=source)
                calls.append(CommitWrite(**vars(call), path=self._diff.path, checkout=each.checkout))
                if wrote == "yes" and self._diff.status == "deleted":
                    explained |= self._text.edited.keys()
                elif wrote == "yes" and each.edit:
                    explained |= self._text.explained_by(each.edit)
        return calls, self._changed(explained, has_writes=any(call.wrote == "yes" for call in calls))

    def _by_content(self, candidate: Candidate, kinship: Callable[[str], Kinship]) -> _Link | None:
        if not (overlap := self._overlaps.get(candidate)):
            return None
        time, is_telling = candidate.call.time, overlap.is_telling()
        commits = [lines for authored, lines in self._history if time and time < authored]
        is_old = bool(time and self._commit.authored_at - time > _RECENT)
        # Among all old edits of a busy file, some share a few lines with any commit.
        if is_old and commits and not (overlap.is_most and (is_telling or len(commits) == 1)):
            return None
        if not overlap.lines.difference(*commits):  # It was committed before, undone, and done again.
            return ("possibly", "content") if overlap.is_most else None
        match kinship(candidate.checkout):
            case "other":
                return ("possibly", "content") if is_telling else None
            case "unknown" if is_old:
                return "possibly", "content"
        return "yes", "content"

    def _by_time(self, candidate: Candidate, kinship: Callable[[str], Kinship]) -> _Link | None:
        """Without telling text, a call counts only in this repository, and since the file's last commit."""
        call, edit = candidate.call, candidate.edit
        link: _Link
        if self._moves_or_removes(candidate):
            link = "yes" if call.wrote == "yes" else "possibly", call.inferred_from
        elif self._diff.status == "deleted" or call.action == "remove":
            return None
        elif edit is None:
            link = "possibly", call.inferred_from
        elif self._text.has_all_of(edit):
            link = "yes", "content"
        else:
            return None
        if kinship(candidate.checkout) != "same":
            return None
        return None if call.time and self._last_change and call.time < self._last_change else link

    def _moves_or_removes(self, candidate: Candidate) -> bool:
        call, status = candidate.call, self._diff.status
        if call.action == "move":
            return status in ("renamed", "added")
        # A patch that deletes a file has none of its text, or all.
        is_patch = bool(call.changes) and all(
            each.whole_lines and not each.after for each in call.changes or ()
        )
        is_deletion = (
            is_patch
            and candidate.edit is not None
            and candidate.edit.lines in (set(), self._text.edited.keys())
        )
        return (call.action == "remove" or is_deletion) and status in ("renamed", "deleted")

    def _changed(self, explained: set[Edited], *, has_writes: bool) -> ChangedFile:
        diff, edited = self._diff, self._text.edited
        unexplained = [line for line in edited.elements() if line not in explained]
        return ChangedFile(
            path=diff.path,
            status=diff.status,
            old_path=diff.old_path if diff.status == "renamed" else None,
            changed_lines=edited.total(),
            explained=has_writes and not unexplained,
            unexplained_lines=[f"{'+' if line.is_added else '-'} {line.text}" for line in unexplained],
        )

    @cached_property
    def _history(self) -> list[tuple[datetime, Collection[Edited]]]:
        """The file's commits since the oldest call that shares text with this one."""
        since = min((each.call.time for each in self._overlaps if each.call.time), default=None)
        changes = self._repository.earlier_changes(self._commit, self._diff.old_path, since) if since else ()
        return [(time, edited_in(lines)) for time, lines in changes]

    @cached_property
    def _last_change(self) -> datetime | None:
        return self._repository.last_change(self._commit, self._diff.old_path)


def _not_undone(newest_first: list[Candidate]) -> Iterator[Candidate]:
    later = defaultdict[str, Counter[str]](Counter)
    for each in newest_first:
        if not (each.edit and each.edit.is_undone_by(later[each.checkout])):
            yield each
        if each.edit and not each.edit.rewrites and each.call.wrote == "yes":
            later[each.checkout].update(each.edit.counts)
