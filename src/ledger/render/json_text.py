"""JSON output for programs. It is ASCII, so no character is lost and none can act on a terminal."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ledger.entry_fields import format_time

if TYPE_CHECKING:
    from ledger.chain.model import Trace

_DEEPEST_INDENT = 8


def dumps(value: object, *, indented: bool) -> str:
    return json.dumps(value, indent=2 if indented else None, default=_plain)


def trace_pieces(trace: "Trace", *, indented: bool) -> Iterator[str]:
    """A trace as JSON, a task at a time: the standard encoder recurses, and chains can be 1,000 deep."""
    closings: list[str] = []
    for depth, task in trace.walk():
        margin = "\n" + "    " * min(depth, _DEEPEST_INDENT) if indented else ""
        if depth:
            has_sibling_before = len(closings) > depth
            while len(closings) > depth:
                yield closings.pop()
            yield "," * has_sibling_before + margin
        opening, _, _ = dumps(_public_fields(task) | {"children": []}, indented=indented).rpartition("]")
        yield opening.replace("\n", margin)
        closings.append(f"{margin}  " * bool(task.children) + "]" + margin + "}")
    yield from reversed(closings)


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return format_time(value)
    if hasattr(value, "_as_json"):
        return value._as_json()
    return _public_fields(value) if hasattr(value, "__dict__") else str(value)


def _public_fields(value: object) -> dict[str, Any]:
    return {name: field for name, field in vars(value).items() if name[0] != "_"}
