"""All that was done under an instruction, and after it while it may still have stood."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.entry_fields import time_in
from ledger.errors import InvalidQuery
from ledger.incidents.file_calls import views_of_files
from ledger.incidents.impact_commits import ReachedCommit, Relation, reached_commits
from ledger.incidents.instructions import Instruction, Instructions, instruction_at
from ledger.readmodel.excerpts import work_from
from ledger.render.text import counted, utc
from ledger.store import Log

TITLES: dict[Relation, str] = {"under": "Under it", "after": "After it, under later instructions"}


@dataclass(frozen=True, kw_only=True)
class ReachedTask:
    """A task that did some of its work under the instruction, or else after it."""

    task: str
    agent: str | None
    parent: str | None
    forked_from: str | None
    project: str | None
    about: str | None
    """Its purpose, its title or its first instructions."""
    relation: Relation
    revisions_under: list[int]
    revisions_after: list[int]

    def revisions(self, relation: Relation) -> list[int]:
        return self.revisions_under if relation == "under" else self.revisions_after


@dataclass(frozen=True, kw_only=True)
class ReachedResult:
    """An answer."""

    result: str
    task: str
    agent: str | None
    position: int
    time: datetime | None
    relation: Relation
    text: str | None
    delivered: bool | None
    verdict: str | None


@dataclass(frozen=True, kw_only=True)
class ReachedCall:
    """A call that may have changed something. Reads, failed edits and denied calls are left out."""

    task: str
    agent: str | None
    position: int
    time: datetime | None
    relation: Relation
    tool: str
    effect: str
    outcome: str | None
    subject: str | None
    """Its command line, or else its targets or its arguments. None if the log has none of these."""
    files: list[str]


@dataclass(frozen=True, kw_only=True)
class ReachedFile:
    """A file, with the positions of the calls that wrote it or may have."""

    path: str
    relation: Relation
    basis: Literal["observed", "inferred"]
    """Inferred if only a command line names it, or no write is known to have succeeded."""
    calls_under: list[int]
    calls_after: list[int]

    def calls(self, relation: Relation) -> list[int]:
        return self.calls_under if relation == "under" else self.calls_after


class Done(NamedTuple):
    """The parts of an impact that stand in one relation to its instruction, each under the word for one."""

    task: list[ReachedTask]
    answer: list[ReachedResult]
    file: list[ReachedFile]
    commit: list[ReachedCommit]
    command: list[ReachedCall]
    call: list[ReachedCall]
    """The calls that ran no command and wrote no known file."""

    def in_words(self) -> str:
        nouns = {noun: "other call" if noun == "call" else noun for noun in self._fields}
        counts = (counted(len(items), nouns[noun]) for noun, items in self._asdict().items() if items)
        return ", ".join(counts) or "nothing"


@dataclass(frozen=True, kw_only=True)
class Impact:
    """The result of `ledger impact`. Lists are in the order of time."""

    instruction: Instruction
    until: Instruction | datetime | None
    tasks: list[ReachedTask]
    results: list[ReachedResult]
    tool_calls: list[ReachedCall]
    files: list[ReachedFile]
    commits: list[ReachedCommit]
    repositories: list[str]
    """Those whose commits were compared with the writes."""

    def done(self, relation: Relation) -> Done:
        """What was done in this relation to the instruction. A task or a file can be in both."""
        calls = [call for call in self.tool_calls if call.relation == relation]
        return Done(
            task=[task for task in self.tasks if task.relation == relation or task.revisions(relation)],
            answer=[result for result in self.results if result.relation == relation],
            file=[file for file in self.files if file.calls(relation)],
            commit=[commit for commit in self.commits if commit.relation == relation],
            command=[call for call in calls if call.effect == "execute"],
            call=[call for call in calls if call.effect != "execute" and not call.files],
        )

    def unreadable_calls(self) -> int:
        """How many calls have no text in the log. Their files and commits are missing."""
        return sum(call.subject is None for call in self.tool_calls)


def impact(
    log: Log,
    engine: Engine,
    policy: Policy,
    position: int,
    until: datetime | int | None = None,
    *,
    in_clones: bool = True,
) -> Impact:
    """`until` is a time, or the position of a later instruction that ended this one.

    Without `in_clones` no repository is read, so the only commits are those that git announced to a call.
    """
    end = until if isinstance(until, int) else None
    said = instruction_at(log, position)
    if isinstance(until, datetime) and (time := time_in(said.entry)) and until <= time:
        raise InvalidQuery(f"--until: the instruction came later than that, at {utc(time)}")
    if end is not None:
        instruction_at(log, end)
    with views_of_files(work_from(log, engine, said.task), policy) as views:
        instructions = Instructions(views)
        _follow(views, position, end, until if isinstance(until, datetime) else None)
        tasks = [ReachedTask(**row) for row in views.rows(query("impact/tasks"))]
        calls = [
            ReachedCall(**row)
            for row in views.rows("SELECT * EXCLUDE (project, step) FROM effects ORDER BY time, task, step")
        ]
        files = [ReachedFile(**row) for row in views.rows(query("impact/files"))]
        results = [ReachedResult(**row) for row in views.rows(query("impact/results"))]
        commits, repositories = reached_commits(views, log, in_clones=in_clones)
    return Impact(
        instruction=instructions.at[position],
        until=instructions.at[until] if isinstance(until, int) else until,
        tasks=tasks,
        results=results,
        tool_calls=calls,
        files=files,
        commits=commits,
        repositories=repositories,
    )


def _follow(views: Views, position: int, end: int | None, until: datetime | None) -> None:
    """Adds the tables `reached`, `done` and `effects`."""
    parameters = {"position": position, "end": end}
    views.define("suspects", "impact/suspects", parameters)
    for fact in ("reach", "consequences", "commands"):
        views.define(fact, f"facts/{fact}")
    if end is not None and not views.rows(query("impact/is_later"), parameters):
        raise InvalidQuery(f"--until: #{end} is no later instruction of the same work as #{position}")
    views.define("reached", "impact/reached", parameters | {"until": until})
    views.define("done", "impact/done", parameters | {"until": until})
    views.define("effects", "impact/effects")
