"""A delegation, as the parent asked for it and as the child's own record shows it."""

from typing import Any

from ledger.events import Basis, Context, TaskSpawned
from ledger.sources.codex.thread import Line, task_of
from ledger.sources.records import as_name, lookup


def spawned(line: Line, call: str, arguments: Any, child: str, name: str | None) -> TaskSpawned:
    return TaskSpawned(
        **line.header("task.spawned", child, call),
        child=task_of(child),
        agent=as_name(lookup(arguments, "task_name") or lookup(arguments, "agent_type") or name),
        call=line.event("tool.called", call),
        background=True,  # The call returns at once. Waiting is another call.
        context=_requested_context(arguments),
    )


def child_context(*, copied: bool, basis: Basis) -> Context:
    """Forked or not, a child is a thread of its parent's process, with the same files and login."""
    return Context(
        choice="inherited" if copied else "fresh",
        basis=basis,
        conversation_copied=copied,
        files_shared=True,
        credentials_inherited=True,
    )


def _requested_context(arguments: Any) -> Context | None:
    match arguments:
        case {"fork_turns": str(turns)} if turns:
            return child_context(copied=turns.strip().lower() != "none", basis="declared")
        case {"fork_context": bool(copied)}:
            return child_context(copied=copied, basis="declared")
        case dict():  # By default v2, which names its tasks, copies the history, and v1 does not.
            return child_context(copied="task_name" in arguments, basis="inferred")
    return None
