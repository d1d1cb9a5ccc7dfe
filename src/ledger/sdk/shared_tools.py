"""Tools that many tasks share, whose calls are recorded in whichever task is running."""

from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from ledger.errors import NotFound
from ledger.events import Effect
from ledger.sdk.background.recorders import lenient_recorders
from ledger.sdk.calls import CallSpec, ToolCall, recording
from ledger.sdk.current import innermost

P = ParamSpec("P")
R = TypeVar("R")


def tool(
    name: str | None = None,
    *,
    effect: Effect = "unknown",
    connector: bool | None = None,
    targets: str | Iterable[str] = (),
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Decorate a tool that many tasks share. Each call is recorded in the innermost `with task:` block.

    `targets` names the parameters that hold the files or addresses which a call acts on.
    """
    if callable(name):
        raise TypeError("write @tool(), with parentheses")
    spec, parameters = (
        CallSpec(name, None, effect, None, connector),
        [targets] if isinstance(targets, str) else [*targets],
    )
    return lambda function: recording(function, spec, _open_call, target_parameters=parameters)


def _open_call(spec: CallSpec) -> ToolCall | None:
    if task := innermost():
        return task._call(spec)
    stray = NotFound(f"{spec.tool} was called outside any `with task:` block, so it cannot be recorded")
    if not (recorder := next(iter(lenient_recorders.copy()), None)):
        raise stray
    recorder.lose(None, 2, stray)
    return None
