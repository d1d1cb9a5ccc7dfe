"""Prints for programs. The JSON is ASCII, which keeps every character whole and none of them active."""

import json
import sys
from datetime import datetime
from typing import Any

from ledger.analysis.model import Link, Trace
from ledger.events.division import spell_time

_DEEPEST_INDENT = 8


def print_json(value: object) -> None:
    sys.stdout.write(_dumps(value) + "\n")


def print_trace_json(trace: Trace) -> None:
    """Write a task at a time: the standard encoder recurses, and a chain can be a thousand deep."""
    closings: list[str] = []
    for depth, task in trace.walk():
        margin = "\n" + "    " * min(depth, _DEEPEST_INDENT)
        if depth:
            has_sibling_before = len(closings) > depth
            while len(closings) > depth:
                sys.stdout.write(closings.pop())
            sys.stdout.write("," * has_sibling_before + margin)
        opening = _dumps(vars(task) | {"children": []}).removesuffix("]\n}")
        sys.stdout.write(opening.replace("\n", margin))
        closings.append(f"{margin}  " * bool(task.children) + "]" + margin + "}")
    sys.stdout.write("".join(reversed(closings)) + "\n")


def _dumps(value: object) -> str:
    return json.dumps(value, indent=2, default=_plain)


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return spell_time(value)
    if isinstance(value, Link):  # In full, many results would each repeat many revisions.
        return vars(value) | {"since": [revision.number for revision in value.since]}
    return vars(value) if hasattr(value, "__dict__") else str(value)
