"""Finds the task, result, entry or evidence that a person means, however they typed its name."""

import re

from ledger.errors import NotFound
from ledger.limits import MAX_NAME_LENGTH
from ledger.store import Record, Snapshot
from ledger.store.entries import Records

_CANDIDATES_SHOWN = 8
_TRACE_ID = re.compile(r"[0-9a-fA-F]{32}")
_POSITION = re.compile(r"[0-9]{1,40}|[0-9]{1,3}(,[0-9]{3}){1,5}")
_SHORT_ID_LENGTH = 8


def bare(name: str) -> str:
    """An id or a position without the `#` and the spaces that were typed or pasted around it."""
    return name.strip().removeprefix("#").strip()


def as_position(name: str) -> int | None:
    """The position in "17", "#17" or " # 1,700 ". None if it is not one."""
    return int(bare(name).replace(",", "")) if _POSITION.fullmatch(bare(name)) else None


def as_digest(name: str) -> str:
    """A digest as the evidence store writes it: in lower case, after "sha256:"."""
    found = re.fullmatch(r"(?:sha-?256 ?[:=-]? ?)?([0-9a-f]{64})", bare(name).lower())
    return f"sha256:{found[1]}" if found else name


def tasks_named(log: Records, name: str) -> dict[str, str | None]:
    """The tasks whose id or source id begins so, each with its source id.

    Ids that differ only in case are different ids, so another case counts only if none fits as typed.
    """
    if _could_be_id(name) and (matches := log.tasks_beginning(name)):
        return matches
    if not _could_be_id(start := bare(name)):
        return {}
    matches = log.tasks_beginning(start) or {
        task: source_id
        for task, source_id in log.tasks_beginning("").items()
        if any(each.lower().startswith(start.lower()) for each in (task, source_id or ""))
    }
    # By chance some id begins with 17, but whoever writes #17 means the entry.
    return _with_whole_id(matches, start) if _is_marked_position(name) else matches


def find_task(log: Records, name: str) -> str:
    """The task with this id or source id, or an unambiguous prefix of either.

    A whole trace id names the top task of that trace.
    """
    matches = tasks_named(log, name)
    if not matches and isinstance(log, Snapshot) and _TRACE_ID.fullmatch(bare(name)):
        matches = _tops_of_trace(log, bare(name).lower())
    matches = _with_whole_id(matches, name) or _with_whole_id(matches, bare(name)) or matches
    if len(matches) == 1:
        return next(iter(matches))
    if matches:
        raise NotFound(_ambiguous(name, matches))
    if not log.tasks_beginning(""):
        raise NotFound(f"no task matches {name!r:.80}: the ledger is empty. `ledger import` fills it.")
    if _is_marked_position(name):
        raise NotFound(
            f"{name.strip()} is a position, not a task. `ledger show {bare(name)}` names its task."
        )
    message = f"no task's id begins with {name!r:.80}. `ledger tasks` lists them."
    if _is_marked_position(f"#{bare(name)}"):
        message += f" For the entry at that position, run `ledger show {bare(name)}`."
    raise NotFound(message)


def find_result(log: Snapshot, name: str) -> Record:
    """The result with this id or position, or the only result of this task."""
    typed, name = name, bare(name)
    for event in dict.fromkeys((name, name.lower())) if not _is_marked_position(typed) else ():
        if _could_be_id(event) and (record := log.with_id(event)) and record.kind == "result.returned":
            return record
    if (position := as_position(name)) is not None:
        is_in_log = position < log.frontier().size
        if _is_marked_position(typed) or ("#" in typed and is_in_log) or not log.tasks_beginning(name):
            return _as_result(log, log.at(position))
        if is_in_log and log.at(position).kind == "result.returned":
            raise NotFound(
                f'{name} is a position and begins a task\'s id. Write "#{name}", or more of the id.'
            )
    task = find_task(log, name)
    answers = log.standing([task], "result.returned")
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


def _as_result(log: Snapshot, record: Record) -> Record:
    if record.kind == "result.returned":
        return record
    named = log.with_id(result) if (result := record.entry.get("result")) else None
    hint = f". The result that it is about is #{named.position}" if named else ""
    raise NotFound(f"entry {record.position} is a {record.kind}, not a result{hint}")


def _with_whole_id(matches: dict[str, str | None], name: str) -> dict[str, str | None]:
    """Those that have this very id, else this source id, else one of them in another case."""
    return (
        ({name: matches[name]} if name in matches else {})
        or {task: source_id for task, source_id in matches.items() if source_id == name}
        or {
            task: each
            for task, each in matches.items()
            if name.lower() in (task.lower(), (each or "").lower())
        }
    )


def _is_marked_position(name: str) -> bool:
    """Whether it is `#` and a number that is too short to be an id as lists print them."""
    return (
        name.strip().startswith("#") and as_position(name) is not None and len(bare(name)) < _SHORT_ID_LENGTH
    )


def _could_be_id(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()


def _ambiguous(name: str, matches: dict[str, str | None]) -> str:
    lines = [f"  {task}  {source_id or ''}".rstrip() for task, source_id in sorted(matches.items())]
    if len(lines) > _CANDIDATES_SHOWN:
        lines[_CANDIDATES_SHOWN:] = [f"  and {len(lines) - _CANDIDATES_SHOWN} more"]
    return "\n".join([f"{name!r} matches {len(matches)} tasks. Give more of the id:", *lines])
