"""Which calls are behind one file of a commit, and what they leave unexplained."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from ledger.git import Commit, FileDiff, Repository, Status
from ledger.incidents.content import CommittedText, Edited, edited_in
from ledger.incidents.file_calls import FileCall

_RECENT = timedelta(days=1)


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
    """A file of a commit, with the earlier calls that were aimed at it in any checkout."""

    def __init__(
        self, repository: Repository, commit: Commit, diff: FileDiff, candidates: list[CommitWrite]
    ) -> None:
        self._repository, self._commit, self._diff = repository, commit, diff
        self._text = CommittedText(diff.lines)
        self._candidates = candidates
        self._by_content = [self._wrote_text(call) for call in candidates]

    def checkouts(self) -> set[str]:
        """Those in which a call wrote text that the commit has."""
        found = zip(self._candidates, self._by_content, strict=True)
        return {call.checkout for call, wrote in found if wrote == "yes"}

    def calls(self, checkouts: Collection[str]) -> Iterator[CommitWrite]:
        """Without evidence, a call counts only in one of `checkouts`, and since the file's last commit."""
        for call, wrote in zip(self._candidates, self._by_content, strict=True):
            by_content = replace(call, basis="inferred", inferred_from="content")
            if wrote:
                yield replace(by_content, wrote=wrote)
            elif call.checkout not in checkouts or self._commits_after(call):
                continue
            elif call.changes and self._text.has_all_of(call.changes):
                yield by_content
            elif self._moves_or_removes(call):
                yield replace(call, basis="inferred")
            elif call.changes is None:
                yield replace(call, wrote="possibly", basis="inferred")

    def changed(self, writes: list[CommitWrite]) -> ChangedFile:
        diff, edited = self._diff, self._text.edited
        explained = {line for call in writes for line in self._text.touched_by(call.changes or [])}
        if writes:
            explained |= edited.keys() if diff.status == "deleted" else self._text.only_moved()
        unexplained = [line for line in edited.elements() if line not in explained]
        return ChangedFile(
            path=diff.path,
            status=diff.status,
            old_path=diff.old_path if diff.status == "renamed" else None,
            changed_lines=edited.total(),
            explained=bool(writes) and not unexplained,
            unexplained_lines=[f"{'+' if line.is_added else '-'} {line.text}" for line in unexplained],
        )

    def _wrote_text(self, call: CommitWrite) -> Literal["yes", "possibly"] | None:
        """Whether the call's text shows that it is behind the commit."""
        overlap = self._text.overlap(call.changes or [])
        if not (overlap.is_most or overlap.is_telling()):
            return None
        commits = self._commits_after(call)
        # Among all old edits of a busy file, some share a few lines with any commit.
        is_old = commits and call.time and self._commit.authored_at - call.time > _RECENT
        if is_old and not (overlap.is_most and (overlap.is_telling() or len(commits) == 1)):
            return None
        if overlap.lines.difference(*commits):
            return "yes"
        return "possibly" if overlap.is_most else None  # It was committed before, undone, and done again.

    def _moves_or_removes(self, call: CommitWrite) -> bool:
        if call.action == "move":
            return self._diff.status in ("renamed", "added")
        is_removal = call.action == "remove" or bool(
            call.changes and not any(each.after for each in call.changes)
        )
        return is_removal and self._diff.status in ("renamed", "deleted")

    def _commits_after(self, call: CommitWrite) -> list[Collection[Edited]]:
        """The lines of each commit of the file between the call and this one."""
        return [lines for time, lines in self._history if call.time and call.time < time]

    @cached_property
    def _history(self) -> list[tuple[datetime, Collection[Edited]]]:
        since = min((call.time for call in self._candidates if call.time), default=None)
        changes = self._repository.earlier_changes(self._commit, self._diff.old_path, since) if since else ()
        # A rebase puts later commits before this one.
        return [(time, edited_in(lines)) for time, lines in changes if time <= self._commit.authored_at]
