"""Reads a Git repository's history, by running git."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from ledger.errors import InvalidQuery

Status = Literal["added", "deleted", "renamed", "modified"]
GIT_TICK = timedelta(seconds=1)
"""Git's times are whole seconds."""

_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_LOG = ("log", "--no-show-signature", "--no-color", "--encoding=UTF-8")
_PATCH = ("--patch", "--no-ext-diff", "--no-textconv", "--text")  # Attributes may call a text file binary.
_RECENT_CHANGES = 100
_WHOLE_FILE = "--unified=100000000"


@dataclass(frozen=True, kw_only=True)
class Commit:
    """A commit. A rebase or an amendment keeps `authored_at`, and moves `committed_at`."""

    commit: str
    parents: list[str]
    author: str
    authored_at: datetime
    committed_at: datetime
    subject: str


class Lines(NamedTuple):
    """The lines of a file's diff."""

    added: list[str]
    removed: list[str]
    kept: list[str]


class FileDiff(NamedTuple):
    """What a commit did to one file. Paths begin at the repository's top. A binary file has no lines."""

    path: str
    old_path: str
    status: Status
    lines: Lines


class Rename(NamedTuple):
    """A name that a file had until some time. Without one, the rename is only staged."""

    old_path: str
    time: datetime | None


@dataclass(frozen=True)
class Repository:
    """A checkout of a repository, at its top folder."""

    top: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        return cls(Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")))

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """The repository that has this path or would have it. None if there is none, or no git."""
        try:
            return cls.around(root) if (root := repository_root(path)) else None
        except InvalidQuery:
            return None

    def worktrees(self) -> list[str]:
        """The top folders of all its checkouts, this one included."""
        return re.findall(r"^worktree (.+)", self._git("worktree", "list", "--porcelain"), re.MULTILINE)

    def names(self) -> set[str]:
        """What a clone's folder is likely to be called: like a checkout here, or like a remote."""
        remotes = re.findall(r"([^/:\t]+?)(?:\.git)?/* \(fetch\)", self._git("remote", "--verbose"))
        return {*remotes, *(Path(top).name for top in self.worktrees())}

    def shares_history_with(self, other: Self) -> bool:
        if other == self:
            return True
        firsts = other._git("rev-list", "--max-parents=0", "HEAD").split() if other._has_commits else []
        return any(map(self.find_commit, firsts))

    def commit(self, revision: str) -> Commit:
        if found := self.find_commit(revision):
            return found
        raise InvalidQuery(f"{revision!r:.80} is not one commit of the repository in {self.top}")

    def find_commit(self, revision: str) -> Commit | None:
        try:
            name = self._git("rev-parse", "--verify", "--end-of-options", f"{revision.strip()}^{{commit}}")
            return next(iter(self.commits(name)), None)
        except InvalidQuery:
            return None

    def commits(self, revisions: str) -> list[Commit]:
        """The commits of a range such as `main..HEAD`, newest first. One revision means that commit alone."""
        return self._commits("--no-walk", "--end-of-options", revisions.strip(), "--")

    def commits_since(self, time: datetime | None, names: Collection[str] = ()) -> list[Commit]:
        """The commits of all branches, but for merges. With `names`, those in a file or folder so named."""
        if not self._has_commits:
            return []
        escaped = (re.sub(r"[][*?\\]", r"\\\g<0>", name) for name in names)
        patterns = (f":(glob,top)**/{name}{below}" for name in escaped for below in ("", "/**"))
        return self._commits(
            *("--branches", "--remotes", "--tags", "--no-merges", "--full-history", *_since(time), "--stdin"),
            stdin="\n".join(["HEAD", "--", *(each for each in patterns if "\n" not in each), ""]),
        )

    def paths(self, commit: str = "HEAD") -> set[str]:
        """The files of a commit."""
        listed = self._git("ls-tree", "-r", "-z", "--name-only", commit) if self._has_commits else ""
        return set(listed.split("\0")) - {""}

    def diffs(self, commit: Commit) -> list[FileDiff]:
        """What a commit changed in its first parent."""
        if self.is_cut_off_at(commit):
            raise InvalidQuery(
                f"this clone is shallow, and lacks what came before {commit.commit[:8]}."
                " Run `git fetch --unshallow`."
            )
        compare = ("diff-tree", "-r", "-M", "--root", "--no-commit-id", *commit.parents[:1], commit.commit)
        patches = iter(re.split(r"(?m)^diff --git ", self._git(*compare, *_PATCH, _WHOLE_FILE))[1:])
        diffs = []
        for status, old_path, path in _statuses(self._git(*compare, "--name-status", "-z")):
            lines = _lines(next(patches))
            if status == "T":  # Between a file and a link, git shows a deletion and then an addition.
                lines = lines._replace(added=_lines(next(patches)).added)
            diffs.append(FileDiff(path, old_path, _STATUSES.get(status, "modified"), lines))
        return diffs

    def is_cut_off_at(self, commit: Commit) -> bool:
        """Whether the clone is shallow, and may lack this commit's parents."""
        return not commit.parents and self._git("rev-parse", "--is-shallow-repository").strip() == "true"

    def earlier_changes(
        self, commit: Commit, path: str, since: datetime | None
    ) -> Iterator[tuple[datetime, Lines]]:
        """How the commits before this one changed a file, each with the time when it was authored."""
        if commit.parents:
            options = (*_PATCH, "--unified=0", "--no-merges", "--format=%x00%at", *_since(since))
            log = self._git(*_LOG, *options, commit.parents[0], "--", f":(literal){path}")
            for change in re.split(r"(?m)^\0", log)[1:]:
                # A rebase puts later commits before this one.
                if (time := _time(change.partition("\n")[0])) <= commit.authored_at:
                    yield time, _lines(change)

    def last_change(self, commit: Commit, path: str) -> datetime | None:
        """When the file was last changed before this commit was authored."""
        if not commit.parents:
            return None
        log = self._git(
            *_LOG, f"-{_RECENT_CHANGES}", "--format=%at", commit.parents[0], "--", f":(literal){path}"
        )
        return max((time for time in map(_time, log.split()) if time <= commit.authored_at), default=None)

    def resolved_in(self, merge: Commit) -> set[str]:
        """The files in which a merge has text of its own, as after a conflict."""
        patch = self._git("-c", "core.quotePath=false", "diff-tree", "--cc", "--no-ext-diff", merge.commit)
        return set(re.findall(r"^diff --cc (.+)", patch, re.MULTILINE))

    def renames(self, path: str) -> Iterator[Rename]:
        """A file's earlier names, the newest first."""
        if not self._has_commits:
            return
        only_renames = ("-M", "--diff-filter=R", "--name-status", "-z")
        for _, old_path, new_path in _statuses(self._git("diff-index", "--cached", *only_renames, "HEAD")):
            if new_path == path:
                yield Rename(path := old_path, None)
                break
        log = self._git(*_LOG, "--follow", *only_renames, "--format=%ct", "--", f":(literal){path}")
        for time, old_path in re.findall(r"(\d+)\0\nR\d+\0([^\0]+)\0", log):
            yield Rename(old_path, _time(time))

    def _commits(self, *arguments: str, stdin: str = "") -> list[Commit]:
        log = self._git(*_LOG, "-z", "--format=%H%n%P%n%an%n%at%n%ct%n%s", *arguments, stdin=stdin)
        return [
            Commit(
                commit=commit,
                parents=parents.split(),
                author=author,
                authored_at=_time(authored),
                committed_at=_time(committed),
                subject=subject,
            )
            for commit, parents, author, authored, committed, subject in (
                each.split("\n", 5) for each in log.split("\0") if each
            )
        ]

    @cached_property
    def _has_commits(self) -> bool:
        return bool(self._git("rev-parse", "--revs-only", "HEAD"))

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return _git(self.top, *arguments, stdin=stdin)


def repository_root(folder: Path) -> Path | None:
    """The nearest folder at or above this one that is a Git repository or a worktree."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def _git(folder: Path, *arguments: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=os.fsencode(stdin), capture_output=True
        )
    except (OSError, ValueError) as error:
        raise InvalidQuery(f"git cannot be run: {error}") from None
    if done.returncode:
        raise InvalidQuery("git: " + os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: "))
    return os.fsdecode(done.stdout)


def _statuses(listing: str) -> Iterator[tuple[str, str, str]]:
    """The status letter, old path and new path of each file in the output of `--name-status -z`."""
    fields = iter(listing.split("\0")[:-1])
    for status in fields:
        old_path = next(fields)
        yield status[0], old_path, next(fields) if status[0] == "R" else old_path


def _lines(patch: str) -> Lines:
    hunks = [] if "\0" in patch else patch.partition("\n@@")[2].split("\n")[1:]
    return Lines(*([line[1:] for line in hunks if line.startswith(sign)] for sign in "+- "))


def _since(time: datetime | None) -> list[str]:
    return [f"--max-age={max(int(time.timestamp()), 0)}"] if time else []


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(int(seconds or 0), UTC)
