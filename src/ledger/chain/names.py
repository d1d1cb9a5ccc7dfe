"""Finds the task or the result that a person means."""

import re

from ledger.errors import NotFound
from ledger.limits import MAX_NAME_LENGTH
from ledger.store import Record, Snapshot
from ledger.store.entries import Records
from ledger.store.retractions import withdrawals

_CANDIDATES_SHOWN = 8
_TRACE_ID = re.compile(r"[0-9a-fA-F]{32}")
_POSITION = re.compile(r"#?[0-9]{1,18}")


def find_task(log: Records, name: str) -> str:
    """The task with this id or source id, or an unambiguous prefix of either.

    A whole trace id names the top task of that trace.
    """
    matches = log.tasks_beginning(name) if _could_be_id(name) else {}
    if not matches and isinstance(log, Snapshot) and _TRACE_ID.fullmatch(name):
        matches = _tops_of_trace(log, name.lower())
    if name in matches:
        return name
    matches = {task: source_id for task, source_id in matches.items() if source_id == name} or matches
    if len(matches) == 1:
        return next(iter(matches))
    if matches:
        raise NotFound(_ambiguous(name, matches))
    if not log.tasks_beginning(""):
        raise NotFound(f"no task matches {name!r:.80}: the ledger is empty. `ledger import` fills it.")
    raise NotFound(f"no task's id begins with {name!r:.80}. `ledger tasks` lists them.")


def find_result(log: Snapshot, name: str) -> Record:
    """The result with this id or position, or the only result of this task."""
    if _could_be_id(name) and (record := log.with_id(name)) and record.kind == "result.returned":
        return record
    if _POSITION.fullmatch(name):
        position = int(name.removeprefix("#"))
        if not log.tasks_beginning(name):
            return _as_result(log.at(position))
        if position < log.frontier().size and log.at(position).kind == "result.returned":
            raise NotFound(
                f'{name} is a position and begins a task\'s id. Write "#{name}", or more of the id.'
            )
    task = find_task(log, name)
    records = log.outline([task])
    withdrawn = withdrawals(records)
    answers = [r for r in records if r.kind == "result.returned" and r.id not in withdrawn]
    if not answers:
        raise NotFound(f"task {task} has returned no result")
    if len(answers) > 1:
        positions = ", ".join(f'"#{answer.position}"' for answer in answers[-_CANDIDATES_SHOWN:])
        raise NotFound(f"task {task} returned {len(answers)} results. Name one by its position: {positions}")
    return answers[0]


def _tops_of_trace(log: Snapshot, trace: str) -> dict[str, str | None]:
    tasks = log.spans.tasks_in(trace, ever=False)
    if not tasks and (waiting := len(log.spans.waiting_outlines(trace))):
        raise NotFound(
            f"trace {trace} is incomplete: its spans ({waiting}) wait for an ancestor that has not arrived."
            " `ledger import --settle` records them without it."
        )
    return {task: log.tasks_beginning(task).get(task) for task in tasks if log.parent(task) not in tasks}


def _as_result(record: Record) -> Record:
    if record.kind != "result.returned":
        raise NotFound(f"entry {record.position} is a {record.kind}, not a result")
    return record


def _could_be_id(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()


def _ambiguous(name: str, matches: dict[str, str | None]) -> str:
    lines = [f"  {task}  {source_id or ''}".rstrip() for task, source_id in sorted(matches.items())]
    if len(lines) > _CANDIDATES_SHOWN:
        lines[_CANDIDATES_SHOWN:] = [f"  and {len(lines) - _CANDIDATES_SHOWN} more"]
    return "\n".join([f"{name!r} matches {len(matches)} tasks. Give more of the id:", *lines])
