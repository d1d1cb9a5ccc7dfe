"""The `with task:` blocks around the caller."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

from ledger.sdk import span_links, tracing
from ledger.span_attributes import RECORDER_AGENT, RECORDER_REVISION, RECORDER_TASK

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

    from ledger.sdk.task import Task


_entered: ContextVar[tuple["Task", ...]] = ContextVar("ledger_tasks", default=())


def enter(task: "Task") -> None:
    _entered.set((*_entered.get(), task))
    tracing.enter(task._state.trace)
    if task._recorder.is_on:
        span_links.link_global(_span_marks)


def leave() -> None:
    _entered.set(_entered.get()[:-1])
    tracing.leave()


def innermost() -> "Task | None":
    """The task of the nearest `with task:` block around the caller."""
    return next(reversed(_entered.get()), None)


def link_spans(provider: "TracerProvider") -> None:
    """Let this provider's spans join the task of the `with task:` block in which they begin.

    The global provider needs no such call.
    """
    span_links.link(provider, _span_marks)


def _span_marks() -> dict[str, str]:
    if not ((task := innermost()) and task._recorder.is_on):
        return {}
    return {RECORDER_TASK: task.id, RECORDER_REVISION: task._state.seen.id, RECORDER_AGENT: task.agent}
