"""Which calls and instructions are behind a commit."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ledger.chain.engine import Engine
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.git import GIT_TICK, Commit, FileDiff, Repository
from ledger.incidents.candidates import Candidates, names_of
from ledger.incidents.checkouts import Checkouts, Kinship
from ledger.incidents.commit_calls import SUBCOMMANDS, Maker, commit_calls
from ledger.incidents.commit_files import ChangedFile, CommittedFile, CommitWrite
from ledger.incidents.file_calls import file_calls, views_of_files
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
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, or was erased."""

    def calls(self) -> list[Maker | CommitWrite]:
        return [*self.made_by, *self.writes, *self.possible]


def why_commits(
    log: Log,
    engine: Engine,
    policy: Policy,
    repository: Repository,
    commits: Collection[Commit],
    *,
    only_resolutions: bool = False,
) -> list[CommitWhy]:
    """With `only_resolutions`, a merge has just the files that git could not merge by itself."""
    diffs = {each.commit: repository.diffs(each) for each in commits}
    for merge in (each for each in commits if only_resolutions and len(each.parents) > 1):
        resolved = repository.resolved_in(merge)
        diffs[merge.commit] = [diff for diff in diffs[merge.commit] if diff.path in resolved]
    names = {name for some in diffs.values() for diff in some for name in names_of(diff)}
    while True:
        excerpt = calls_naming(log, engine, names, git=SUBCOMMANDS)
        with views_of_files(excerpt.records, policy) as views:
            if not (sources := _moved_from(views, names) - names):
                authorship = Authorship(views, log, repository, excerpt.unplaced_writes)
                return _with_chains([authorship.of(each, diffs[each.commit]) for each in commits], views)
        names |= sources


def _moved_from(views: Views, names: set[str]) -> set[str]:
    moves = views.rows("SELECT file, source FROM aimed_calls WHERE source IS NOT NULL")
    return {
        PurePosixPath(move["source"]).name for move in moves if PurePosixPath(move["file"]).name in names
    } - {""}


def _with_chains(explained: list[CommitWhy], views: Views) -> list[CommitWhy]:
    instructions = Instructions(views)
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

    def __init__(self, views: Views, log: Log, repository: Repository, unplaced_writes: int = 0) -> None:
        self._repository, self._checkouts = repository, Checkouts(repository)
        self._candidates, self._unplaced_writes = Candidates(file_calls(views)), unplaced_writes
        with log.snapshot() as snapshot:
            self._commit_calls = commit_calls(views, snapshot)

    def of(self, commit: Commit, diffs: list[FileDiff]) -> CommitWhy:
        made_by, ends = [], [commit.committed_at + GIT_TICK]
        for call in self._commit_calls:
            if basis := call.basis_for(commit, self._checkouts):
                made_by.append(replace(call.maker, basis=basis))
                ends += filter(None, [call.returned_at])  # The log's clock may not be git's.

        tracked = self._repository.paths(commit.commit) | {diff.old_path for diff in diffs}
        files = [
            CommittedFile(self._repository, commit, diff, self._candidates.of(diff, tracked, max(ends)))
            for diff in diffs
        ]
        by_text = set[str]().union(*(file.checkouts() for file in files))

        def kinship(checkout: str) -> Kinship:
            known = self._checkouts.kinship(checkout)
            has_committed = any(f"{each.project}/".startswith(f"{checkout}/") for each in made_by)
            return "same" if known == "unknown" and (has_committed or checkout in by_text) else known

        found = [file.calls(kinship) for file in files]
        return CommitWhy(
            **vars(commit),
            made_by=made_by,
            files=[changed for _, changed in found],
            writes=[call for calls, _ in found for call in calls if call.wrote == "yes"],
            possible=[call for calls, _ in found for call in calls if call.wrote == "possibly"],
            earlier_instructions=[],
            unplaced_writes=self._unplaced_writes,
        )
