"""The ids, times and order of the events that spans give."""

from collections.abc import Iterator, Mapping
from typing import Any

from ledger.entry_fields import FIRST_EDITION
from ledger.sources.otlp.ancestry import Run
from ledger.sources.otlp.span import to_datetime
from ledger.sources.otlp.step import EDITION, Outline

# Clocks are coarse, so events of the same microsecond come in this order.
_KINDS_IN_ORDER = (
    "task.started task.revised task.described tool.called task.spawned tool.returned result.delivered"
    " usage.recorded result.returned source.damaged task.ended"
)
_RANKS = {kind: rank for rank, kind in enumerate(_KINDS_IN_ORDER.split())}
# The last part of an id, for the kinds of which one span can give several.
_VARIANTS = {
    "task.started": ("", "stand-in"),
    "task.revised": ("", "below", "uncaptured"),
    "task.described": ("", "model"),
    "result.returned": ("", "below"),
    "result.delivered": ("", "below"),
    "source.damaged": ("", "invalid"),
    **dict.fromkeys(("tool.called", "tool.returned"), ("", *map(str, range(4)))),
}


def placed(task: str, kind: str, microseconds: int, edition: int = EDITION) -> dict[str, Any]:
    return {
        "task": task,
        "time": to_datetime(microseconds * 1000),
        "order": (microseconds, _RANKS[kind]),
        "edition": None if edition == FIRST_EDITION else edition,
    }


def header(
    run: Run, kind: str, microseconds: int, span: str | None = None, *more: str | int
) -> dict[str, Any]:
    """The common fields of a run's event."""
    fields = placed(run.task, kind, microseconds, run.outline.edition) | {"id": run.id(kind, span, *more)}
    # The recorder's events have no order that these could be given a place in.
    return fields | {"order": None, "by_time": True} if run.source == "recorder" else fields


def possible_ids(run: Run, span: str) -> Iterator[str]:
    """The ids of all events that a span may have given, in its run's task and in the caller's."""
    yield from (run.id(kind, span, variant) for kind in _RANKS for variant in _VARIANTS.get(kind, [""]))
    yield run.id("task.revised", None, span)
    if caller := run.caller:
        yield caller.run.id("task.spawned", span)
        yield from (caller.run.id("result.delivered", span, each) for each in _VARIANTS["result.delivered"])


def may_have_given(trace: str, span: str, entry: Mapping[str, Any]) -> bool:
    """Whether this entry has an id that the span gives."""
    run, kind = Run(trace, Outline(span, None, "other", 0, 0), entry["task"]), entry["kind"]
    return any(run.id(kind, span, variant) == entry["id"] for variant in _VARIANTS.get(kind, [""]))
