"""The tools. Their docstrings and the descriptions of their arguments are what the agent reads."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from ledger.analytics.search import search
from ledger.chain.engine import Engine
from ledger.chain.entry import entry_in_full
from ledger.chain.names import as_position, find_result, find_task
from ledger.chain.scope import Scope
from ledger.chain.trace import instructed_under
from ledger.chain.turns import UNKNOWN, Session
from ledger.config.policy import Policy
from ledger.errors import InvalidQuery, NotFound
from ledger.events import Verdict
from ledger.incidents.location import Location
from ledger.incidents.why import why
from ledger.mcp import items, replies
from ledger.mcp.catching_up import catch_up
from ledger.mcp.project import Project
from ledger.mcp.replies import Item
from ledger.mcp.verdicts import give_verdict
from ledger.readmodel import traces
from ledger.readmodel.listing import list_tasks
from ledger.render import phrases
from ledger.store import Log

_Offset = Annotated[int, Field(ge=0, le=10**9, description='From "next" in the reply before.')]
_AllProjects = Annotated[bool, Field(description="Look beyond the current project.")]

# More than fit into one reply.
_TURNS_AT_ONCE = 150
_HITS_AT_ONCE = 150
_TEXT_AT_ONCE = 10_000
_LOOK_FURTHER = "Nothing in the current project. Set all_projects to look further."
_TEXTS = {
    "task.revised": ("instructions",),
    "task.described": ("definition",),
    "tool.called": ("arguments",),
    "tool.returned": ("error", "output"),
    "result.returned": ("text", "envelope"),
    "result.reconciled": ("reason",),
    "revision.withdrawn": ("reason",),
}


def _as_number(position: object) -> object:
    number = as_position(position) if isinstance(position, str) else None
    return position if number is None else number


def _as_name(result: object) -> object:
    return f"#{result}" if type(result) is int else result


class Tools:
    """The tools on one ledger, for the project in one folder. Each returns its reply as text."""

    def __init__(self, log: Log, engine: Engine, folder: Path, working_folder: Path) -> None:
        self._log, self._engine, self._project = log, engine, Project(log, engine, folder)
        self._working_folder = working_folder

    def late_answers(
        self,
        include_settled: Annotated[
            bool, Field(description="Also those that have a verdict, need none, or only may be late.")
        ] = False,
        all_projects: _AllProjects = False,
        offset: _Offset = 0,
    ) -> str:
        """List the subagents' answers that are late and need a verdict, newest task first.

        An answer is late if the instructions changed after it was asked for. Each comes with the instruction
        that it was asked under, what was said since, and the `result` that `reconcile` takes.
        """
        members = None if all_projects else self._project.tasks()
        counts = {
            task.task: task.late_results + task.maybe_late_results if include_settled else task.unreconciled
            for task in reversed(list_tasks(self._log, self._engine, Scope()))
            if members is None or task.task in members
        }

        def answers(skip: int) -> Iterator[Item]:
            for task, count in counts.items():
                if count > skip:
                    results = traces.trace(self._log, self._engine, task).results[::-1]
                    found = [
                        a for a in results if (a.late is not False if include_settled else a.needs_verdict)
                    ]
                    yield from map(items.answer, found[skip:])
                skip = max(skip - count, 0)

        head = {"tasks_in_scope": len(counts), "total": sum(counts.values())}
        return replies.paged(_with_hint(head, all_projects), replies.from_offset(answers(offset), offset))

    def trace(
        self,
        task: Annotated[
            str, Field(description="Its id, the runtime's id for it, or the beginning of either.")
        ],
        from_turn: Annotated[int, Field(ge=0, le=10**9, description="Begin at this turn.")] = 0,
        all_projects: _AllProjects = False,
        offset: _Offset = 0,
    ) -> str:
        """Show a session or a subagent as it happened.

        First come the instructions above it that it worked under. Then each of its own instructions, with the
        tool calls, children and answers under it.
        """
        with self._log.snapshot() as log:
            task = find_task(log, task)
        self._project.check(task, unless=all_projects)
        head, above = {}, []
        if from_turn == 0:
            traced = traces.trace(self._log, self._engine, task)
            head = items.task(traced)
            above = [items.instruction_above(*each) for each in instructed_under(traced)]
        last = from_turn + _TURNS_AT_ONCE
        session = traces.session(self._log, self._engine, task, from_turn, last)
        after_last = {"from_turn": last + 1, "offset": 0} if last < session.revisions else None
        return replies.paged(head, islice(_steps(session, above), offset, None), after_last)

    def why(
        self,
        path: Annotated[
            str,
            Field(
                max_length=4096,
                description='A file or a folder, relative or absolute. "a.py:1-3" names lines.',
            ),
        ],
        line: Annotated[int | None, Field(ge=1, description="Only this line, as it is on disk now.")] = None,
        all_projects: _AllProjects = False,
        offset: _Offset = 0,
    ) -> str:
        """List the tool calls that wrote a file or one of its lines, and the instructions behind each."""
        found = why(self._log, self._engine, Policy.load(self._log.home), self._location(path, line))
        calls = [*found.writes, *found.possible, *found.not_written]
        members = None if all_projects else self._project.tasks()
        shown = [call for call in calls if members is None or call.task in members]
        head: Item = {"total": len(shown), "in_other_projects": len(calls) - len(shown)}
        # Not the line's text: that would let an agent read files that its runtime keeps from it.
        if found.line and found.line.unknown_because:
            head["line_ignored_because"] = found.line.unknown_because
        return replies.paged(
            _with_hint(head, all_projects), replies.from_offset(map(items.file_call, shown[offset:]), offset)
        )

    def search(
        self,
        text: Annotated[str, Field(max_length=1000, description="Taken literally, in any case.")],
        all_projects: _AllProjects = False,
        offset: _Offset = 0,
    ) -> str:
        """Find a phrase in instructions, system prompts, calls, outputs and answers, newest first."""
        scope = Scope() if all_projects else Scope(project=str(self._project.folder))
        strangers = set() if all_projects else self._project.lookalikes()
        found = search(self._log, self._engine, scope, text, None if strangers else offset + _HITS_AT_ONCE)
        hits = [hit for hit in found.hits if hit.task not in strangers]
        head = {"total": len(hits) if strangers else found.total}
        return replies.paged(
            _with_hint(head, all_projects), replies.from_offset(map(items.hit, hits[offset:]), offset)
        )

    def show(
        self,
        position: Annotated[
            int,
            Field(ge=0, le=2**53, description='A `position`, or a `result` such as "#17".'),
            BeforeValidator(_as_number, json_schema_input_type=int | str),
        ],
        all_projects: _AllProjects = False,
        offset: _Offset = 0,
    ) -> str:
        """Read all of an instruction, a tool call, its output or an answer that a reply has cut."""
        found = entry_in_full(self._log, position)
        kind, payload = found["entry"]["kind"], found["payload"] or {}
        if kind not in _TEXTS:
            raise NotFound(f"entry {position} is no instruction, call, output, answer, verdict or withdrawal")
        self._project.check(found["entry"]["task"], unless=all_projects)
        parts = [phrases.as_text(payload[name]) for name in _TEXTS[kind] if payload.get(name) is not None]
        text = "\n".join(parts)
        end = offset + replies.fitting(text[offset : offset + _TEXT_AT_ONCE], _TEXT_AT_ONCE)
        return replies.reply(
            {
                "kind": kind,
                "content": found["payload_state"],
                "recorded": {"text": replies.spelled_out(text[offset:end]) if parts else None},
                "next": {"offset": end} if end < len(text) else None,
            }
        )

    def reconcile(
        self,
        result: Annotated[
            str,
            Field(description='As in the ledger\'s note or in `late_answers`, such as "#17".'),
            BeforeValidator(_as_name, json_schema_input_type=str | int),
        ],
        verdict: Verdict,
        reason: Annotated[str, Field(max_length=2000, description="Why, in a sentence or two.")],
        all_projects: _AllProjects = False,
    ) -> str:
        """Record your verdict on your subagent's late answer, against the instructions now in force.

        `applicable`: the changes do not affect it. `needs_revision`: it is of use once it is adapted.
        `superseded`: it is of no use any more. The verdict stays in the audit log as an agent's.
        """
        if not reason.strip():
            raise InvalidQuery("give a reason; the log has to say why")
        with self._log.snapshot() as log:
            task = find_result(log, result).task
        catch_up(self._log, task)
        self._project.check(task, unless=all_projects)
        return replies.reply(items.answer(give_verdict(self._log, self._engine, result, verdict, reason)))

    def _location(self, path: str, line: int | None) -> Location:
        """A relative path begins at the working folder if it is there, and else at the project's."""
        location = Location.parse(path, self._working_folder)
        if not os.path.lexists(location.path):
            location = Location.parse(path, self._project.folder)
        if line and location.is_folder:
            raise InvalidQuery("a folder has no lines")
        return Location(location.path, range(line, line + 1), is_folder=False) if line else location


def _with_hint(head: Item, all_projects: bool) -> Item:
    return head if head["total"] or all_projects else head | {"hint": _LOOK_FURTHER}


def _steps(session: Session, above: list[Item]) -> Iterator[tuple[Item, Item]]:
    """The items of a trace, each with its place. Turn 0 begins with the instructions above."""
    by_turn = {turn.revision or UNKNOWN: turn for turn in session.turns}
    for number in sorted({UNKNOWN, *by_turn}):
        own = items.turn(by_turn[number], session) if number in by_turn else ()
        for offset, item in enumerate((*(above if number == UNKNOWN else ()), *own)):
            yield item, {"from_turn": number, "offset": offset}
