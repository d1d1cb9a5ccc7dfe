"""The commits that some calls made, or whose text they wrote."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from ledger.chain.warehouse import Views
from ledger.git import GIT_TICK, Repository
from ledger.incidents.commit_calls import CommitCall, commit_calls
from ledger.incidents.commits import Authorship
from ledger.sources.folders import local_folder
from ledger.store import Log

Relation = Literal["under", "after"]
"""How work stands to an instruction. `queries/facts/reach.sql` defines it."""


@dataclass(frozen=True, kw_only=True)
class ReachedCommit:
    """A commit that one of the calls made, or that has text which they wrote."""

    commit: str
    """The whole hash. Without a `repository`, it is abbreviated as git printed it."""
    repository: str | None
    subject: str
    time: datetime | None
    relation: Relation
    basis: Literal["observed", "inferred"]
    """Observed if git printed its hash to a call of this relation."""
    made_by: list[int]
    writes: list[int]
    possible: list[int]
    """Calls that may be behind it. If it has no others, it may have nothing to do with the instruction."""


def reached_commits(views: Views, log: Log, *, in_clones: bool) -> tuple[list[ReachedCommit], list[str]]:
    """The commits of the calls in the table `effects`, and the repositories that were looked at."""
    calls = views.rows("SELECT position, time, project, relation, files FROM effects")
    relations = {call["position"]: call["relation"] for call in calls}
    with log.snapshot() as snapshot:
        committing = [call for call in commit_calls(views, snapshot) if call.maker.position in relations]
    names = {PurePosixPath(file).name for call in calls for file in call["files"]}
    since = min((call["time"] - GIT_TICK for call in calls if call["time"]), default=None)

    found: dict[str, ReachedCommit] = {}
    repositories = (
        _repositories({call["project"] for call in calls}) if in_clones and (names or committing) else []
    )
    for repository in repositories:
        for commit in _in_repository(
            Authorship(views, log, repository), repository, names, since, committing, relations
        ):
            found.setdefault(commit.commit, commit)
    for call in committing:
        for short, subject in call.announced.items():
            if not any(known.startswith(short) for known in found):
                found[short] = ReachedCommit(
                    commit=short,
                    repository=None,
                    subject=subject.strip(),
                    time=call.maker.time,
                    relation=relations[call.maker.position],
                    basis="observed",
                    made_by=[call.maker.position],
                    writes=[],
                    possible=[],
                )
    in_order = sorted(found.values(), key=lambda commit: (commit.time is None, commit.time))
    return in_order, [str(each.top) for each in repositories]


def _repositories(projects: set[str | None]) -> list[Repository]:
    """Those of the projects that are on this machine, and that of the working directory."""
    folders = [*filter(None, map(local_folder, sorted(filter(None, projects)))), Path.cwd()]
    return list(dict.fromkeys(filter(None, map(Repository.find, folders))))


def _in_repository(
    authorship: Authorship,
    repository: Repository,
    names: set[str],
    since: datetime | None,
    committing: list[CommitCall],
    relations: Mapping[int, Relation],
) -> Iterator[ReachedCommit]:
    commits = repository.commits_since(since, names) if names else []
    if committing:
        commits += (
            each for each in repository.commits_since(since) if any(call.ran_at(each) for call in committing)
        )
        commits += filter(
            None, (repository.find_commit(short) for call in committing for short in call.announced)
        )
    for commit in {each.commit: each for each in commits}.values():
        if repository.is_cut_off_at(commit):
            continue
        explained = authorship.of(commit, repository.diffs(commit))
        made_by = [call for call in explained.made_by if call.position in relations]
        writes, possible = (
            sorted({call.position for call in calls} & relations.keys())
            for calls in (explained.writes, explained.possible)
        )
        if positions := [*(call.position for call in made_by), *writes] or possible:
            relation: Relation = "under" if any(relations[each] == "under" for each in positions) else "after"
            is_observed = any(
                call.basis == "observed" and relations[call.position] == relation for call in made_by
            )
            yield ReachedCommit(
                commit=commit.commit,
                repository=str(repository.top),
                subject=commit.subject,
                time=commit.committed_at,
                relation=relation,
                basis="observed" if is_observed else "inferred",
                made_by=[call.position for call in made_by],
                writes=writes,
                possible=possible,
            )
