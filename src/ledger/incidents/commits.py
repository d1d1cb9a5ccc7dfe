"""Which calls and instructions are behind a commit."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from ledger.chain.engine import Engine
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.git import GIT_TICK, Commit, FileDiff, Repository
from ledger.incidents.aliases import tracked_as
from ledger.incidents.commit_calls import SUBCOMMANDS, Maker, commit_calls
from ledger.incidents.commit_files import ChangedFile, CommittedFile, CommitWrite
from ledger.incidents.file_calls import FileCall, file_calls, views_of_files
from ledger.incidents.instructions import Instruction, Instructions
from ledger.readmodel.excerpts import calls_naming
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class CommitWhy(Commit):
    """The result of `ledger why --commit`."""

    made_by: list[Maker]
    files: list[ChangedFile]
    writes: list[CommitWrite]
    possible: list[CommitWrite]
    earlier_instructions: list[Instruction]

    def calls(self) -> list[Maker | CommitWrite]:
        return [*self.made_by, *self.writes, *self.possible]


def why_commits(
    log: Log, engine: Engine, policy: Policy, repository: Repository, commits: Collection[Commit]
) -> list[CommitWhy]:
    paths = {
        path for commit in commits for diff in repository.diffs(commit) for path in (diff.path, diff.old_path)
    }
    excerpt = calls_naming(log, engine, {PurePosixPath(path).name for path in paths}, git=SUBCOMMANDS)
    with views_of_files(excerpt.records, policy) as views:
        authorship, instructions = Authorship(views, log, repository), Instructions(views)
        explained = list(map(authorship.of, commits))
        chains = instructions.chains({call.position for each in explained for call in each.calls()})
    return [
        replace(
            each,
            made_by=[replace(call, chain=chains[call.position]) for call in each.made_by],
            writes=[replace(call, chain=chains[call.position]) for call in each.writes],
            possible=[replace(call, chain=chains[call.position]) for call in each.possible],
            earlier_instructions=instructions.before(chains[call.position] for call in each.calls()),
        )
        for each in explained
    ]


class Authorship:
    """Matches commits with the calls in some views. The calls come without their chains of instructions."""

    def __init__(self, views: Views, log: Log, repository: Repository) -> None:
        self._repository, self._worktrees = repository, repository.worktrees()
        with log.snapshot() as snapshot:
            self._commit_calls = commit_calls(views, snapshot)
        self._by_name: dict[str, list[FileCall]] = defaultdict(list)
        for call in file_calls(views):
            if call.file and call.wrote != "no":
                self._by_name[PurePosixPath(call.file).name].append(call)

    def of(self, commit: Commit) -> CommitWhy:
        made_by, ends = [], [commit.committed_at + GIT_TICK]
        for call in self._commit_calls:
            if basis := call.basis_for(commit, is_in_its_repository=self._is_here(call.maker.project)):
                made_by.append(replace(call.maker, basis=basis))
                ends += filter(None, [call.returned_at])  # The log's clock may not be git's.

        diffs = self._repository.diffs(commit)
        tracked = self._repository.paths(commit.commit) | {diff.old_path for diff in diffs}
        files = [
            CommittedFile(self._repository, commit, diff, self._candidates(diff, tracked, max(ends)))
            for diff in diffs
        ]
        checkouts = {*self._worktrees, *(each.project for each in made_by if each.project)}
        checkouts.update(*(file.checkouts() for file in files))
        calls = {file: list(file.calls(checkouts)) for file in files}
        found = [call for some in calls.values() for call in some]
        return CommitWhy(
            **vars(commit),
            made_by=made_by,
            files=[file.changed([call for call in calls[file] if call.wrote == "yes"]) for file in files],
            writes=[call for call in found if call.wrote == "yes"],
            possible=[call for call in found if call.wrote == "possibly"],
            earlier_instructions=[],
        )

    def _is_here(self, project: str | None) -> bool:
        return any(f"{project}/".startswith(f"{top}/") for top in self._worktrees)

    def _candidates(self, diff: FileDiff, tracked: set[str], end: datetime) -> list[CommitWrite]:
        """The calls before `end` that were aimed at this file, in any checkout."""
        return [
            CommitWrite(
                **vars(call), path=diff.path, checkout=(call.file or "").removesuffix(path).rstrip("/")
            )
            for path in dict.fromkeys((diff.path, diff.old_path))
            for call in self._by_name[PurePosixPath(path).name]
            if tracked_as(call.file or "", tracked) == path and (not call.time or call.time <= end)
        ]
