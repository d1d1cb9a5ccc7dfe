"""Converts spans to and from the store's rows: redacted, and empty where only structure is recorded."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ledger.limits import MAX_NAME_LENGTH
from ledger.redaction.filter import ContentFilter
from ledger.redaction.redactor import Redactor
from ledger.sources.otlp.step import Outline, Step
from ledger.store import Snapshot
from ledger.store.spans import Resolved, Waiting
from ledger.store.transaction import Transaction

_COLUMNS = ("span", "parent", "role", "start", "end")
_DEFAULTS = {
    name: default for name, default in vars(Outline("", None, "other", 0, 0)).items() if name not in _COLUMNS
}
_NAMES = ("name", "service", "conversation", "handed_from", "handoffs", "entered", "scope", "actor")
_encode = json.JSONEncoder(separators=(",", ":")).encode
_NAMED_FACTS = ("tool", "model", "agent", "offered", "handoffs", "a2a_task")


def redact_names(step: Step, redactor: Redactor) -> None:
    """Redact the names in a span. This must come first, since ids are derived from them."""
    for name in _NAMES:
        if value := getattr(step.outline, name):
            setattr(step.outline, name, _redacted(value, redactor))
    for name in step.facts.keys() & _NAMED_FACTS:
        step.facts[name] = _redacted(step.facts[name], redactor)


def _redacted(names: Any, redactor: Redactor) -> Any:
    if isinstance(names, list):
        return [_redacted(name, redactor) for name in names]
    return redactor.text(names)[:MAX_NAME_LENGTH]


def as_resolved(outline: Outline) -> Resolved:
    fields = vars(outline)
    marks = {name: fields[name] for name, default in _DEFAULTS.items() if fields[name] != default}
    parent = bytes.fromhex(outline.parent) if outline.parent else None
    encoded = _encode(marks) if marks else None
    return Resolved(bytes.fromhex(outline.span), parent, outline.role, outline.start, outline.end, encoded)


def from_resolved(row: Resolved) -> Outline:
    columns: tuple[Any, ...] = (
        row.span.hex(),
        row.parent and row.parent.hex(),
        row.role,
        row.started,
        row.ended,
    )
    return Outline(*columns, **(json.loads(row.marks) if row.marks else {}))


def resolved_in(log: Snapshot, trace: str) -> dict[str, Outline]:
    return {each.span: each for each in map(from_resolved, log.spans.resolved(trace))}


def amend(log: Transaction, trace: str, outlines: Iterable[Outline]) -> None:
    """Store other outlines for resolved spans. An edition does so at most twice for one."""
    for outline in outlines:
        log.spans.amend(trace, [as_resolved(outline)], version=2 * outline.edition + outline.moved)


def as_waiting(
    trace: str, step: Step, content_filter: ContentFilter, *, writer: str, received: str
) -> Waiting:
    outline, content = step.outline, step.content
    if (
        content_filter.structure_only
    ):  # Empty text keeps the fact that there was some. A boundary keeps its paths.
        outline = replace(outline, emptied=True)
        content = {name: value if name == "authority" else "" for name, value in content.items()}
    content = {name: content_filter.redactor.json(value) for name, value in content.items()}
    return Waiting(
        trace, outline.span, 0, writer, received, *map(_encode, (vars(outline), step.facts, content))
    )


def from_waiting(row: Waiting, content_filter: ContentFilter) -> Step:
    outline, content = Outline(**json.loads(row.outline)), row.parsed_content
    if outline.emptied and not content_filter.structure_only:
        content = {name: value for name, value in content.items() if value != ""}
    outline.emptied |= row.content is None
    return Step(outline, json.loads(row.facts), content)
