"""Exports W3C PROV-JSON: tasks and calls are activities, instructions and results are entities."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import quote

from ledger.chain.duck import Row
from ledger.entry_fields import Fields, format_time
from ledger.exports.jsonl import as_event
from ledger.exports.selection import Part, Selection
from ledger.text import to_json

Statement = tuple[str, str | None, dict[str, Any]]
"""Its type, its name if it has one, and its attributes."""

_PREFIXES = {
    "ledger": "urn:delegation-ledger:term:",
    **{name: f"urn:delegation-ledger:{name}:" for name in ("task", "agent", "event")},
}
_SECTION_BYTES_IN_MEMORY = 4 * 1024 * 1024


def write_prov(selection: Selection, stream: IO[bytes], *, content: bool) -> Counter[str]:
    """Write the document, and count its statements by type. PROV-JSON groups them, so each has a buffer."""
    counts: Counter[str] = Counter()
    sections: dict[str, IO[bytes]] = {}
    with ExitStack() as buffers:
        for part in selection.parts():
            for kind, name, attributes in _Statements(selection, part, content=content):
                if kind not in sections:
                    sections[kind] = buffers.enter_context(SpooledTemporaryFile(_SECTION_BYTES_IN_MEMORY))
                known = {key: _literal(value) for key, value in attributes.items() if value is not None}
                member = f"{to_json(name or f'_:{kind}{counts[kind]}')}:{to_json(known)}"
                sections[kind].write(f"{',' if counts[kind] else ''}\n{member}".encode())
                counts[kind] += 1
        stream.write(f'{{"prefix":{to_json(_PREFIXES)}'.encode())
        for kind, section in sections.items():
            stream.write(f',\n"{kind}":{{'.encode())
            section.seek(0)
            shutil.copyfileobj(section, stream)
            stream.write(b"}")
        stream.write(b"}\n")
    return counts


class _Statements:
    """The PROV statements of one `Part`."""

    def __init__(self, selection: Selection, part: Part, *, content: bool) -> None:
        self._selection, self._part, self._content = selection, part, content
        self._events = [event for event in part.events if event["step"]]
        self._revisions = {
            (event["task"], event["revision"]): _name("event", event["named"])
            for event in self._of_kind("task.revised")
        }
        self._returns = {(event["task"], event["call"]): event for event in self._of_kind("tool.returned")}

    def __iter__(self) -> Iterator[Statement]:
        for task in self._part.tasks.values():
            yield from self._task(task)
        handlers = {
            "task.revised": self._revision,
            "tool.called": self._call,
            "result.returned": self._result,
            "result.delivered": self._use,
            "result.accepted": self._use,
            "result.reconciled": self._verdict,
        }
        for row in self._of_kind(*handlers):
            yield from handlers[row["kind"]](row, self._read(row["position"]))

    def _task(self, task: Row) -> Iterator[Statement]:
        activity, agent = _name("task", task["task"]), _name("agent", task["task"])
        facts = {
            "prov:startTime": task["started_at"],
            "prov:endTime": self._read(task["end_position"]).get("time"),
            "prov:label": task["agent"],
            "ledger:status": task["status"],
            "ledger:context": self._read(task["context_position"])
            .get("context", {})
            .get("choice", "unknown"),
            "ledger:authority": self._read(task["declared_position"]).get("authority"),
            "ledger:effective": self._read(task["effective_position"]).get("effective"),
        }
        yield "activity", activity, _typed("ledger:Task") | facts
        identity = {"prov:label": task["agent"], **_terms(task, "role", "runtime", "model")}
        yield "agent", agent, _typed("prov:SoftwareAgent") | identity
        yield "wasAssociatedWith", None, {"prov:activity": activity, "prov:agent": agent}
        if parent := task["parent"]:
            delegation = {"prov:delegate": agent, "prov:responsible": _name("agent", parent)}
            yield "actedOnBehalfOf", None, delegation | {"prov:activity": activity}
            yield "wasStartedBy", None, {"prov:activity": activity, "prov:starter": _name("task", parent)}

    def _revision(self, row: Row, event: Fields) -> Iterator[Statement]:
        entity = _name("event", row["named"])
        text = event["instructions"] if event["instructions_state"] == "readable" else None
        facts = {
            "prov:value": text,
            **_terms(row, "revision", "position"),
            **_terms(event, "author", "label"),
        }
        yield "entity", entity, _typed("ledger:Instructions") | facts
        yield "used", None, _involving(entity, row, event)
        if earlier := self._revisions.get((row["task"], row["revision"] - 1)):
            yield "wasDerivedFrom", None, _derivation(entity, earlier) | _typed("prov:Revision")

    def _call(self, row: Row, event: Fields) -> Iterator[Statement]:
        activity = _name("event", row["named"])
        returned = self._read(self._returns.get((row["task"], row["named"]), {}).get("position"))
        facts = {
            "prov:startTime": event["time"],
            "prov:endTime": returned.get("time"),
            "prov:label": event["tool"],
            **_terms(row, "position"),
            **_terms(event, "effect", "arguments", "targets"),
            **_terms(returned, "outcome", "decided_by"),
        }
        yield "activity", activity, _typed("ledger:ToolCall") | facts
        yield "wasStartedBy", None, {"prov:activity": activity, "prov:starter": _name("task", row["task"])}
        yield (
            "wasAssociatedWith",
            None,
            {"prov:activity": activity, "prov:agent": _name("agent", row["task"])},
        )
        if revision := self._revisions.get((row["task"], row["revision"])):
            yield "used", None, {"prov:activity": activity, "prov:entity": revision}

    def _result(self, row: Row, event: Fields) -> Iterator[Statement]:
        entity, result = _name("event", row["named"]), self._part.results[row["named"]]
        facts = {
            "prov:value": event.get("text") or event.get("envelope", {}).get("assessment"),
            **_terms(result, "position", "complete", "delivered", "late", "late_basis", "verdict"),
        }
        yield "entity", entity, _typed("ledger:Result") | facts
        yield "wasGeneratedBy", None, _involving(entity, row, event)
        yield "wasAttributedTo", None, {"prov:entity": entity, "prov:agent": _name("agent", row["task"])}
        for link in result["chain"]:
            if revision := self._revisions.get((link["task"], link["revision"])):
                yield "wasDerivedFrom", None, _derivation(entity, revision) | _terms(link, "late", "in_force")

    def _use(self, row: Row, event: Fields) -> Iterator[Statement]:
        kind = "ledger:Acceptance" if row["kind"] == "result.accepted" else "ledger:Delivery"
        yield "used", None, _involving(_name("event", row["result"]), row, event) | _typed(kind)

    def _verdict(self, row: Row, event: Fields) -> Iterator[Statement]:
        entity = _name("event", row["named"])
        facts = _terms(event, "verdict", "author", "person", "reason") | _terms(row, "revision", "position")
        yield "entity", entity, _typed("ledger:Verdict") | facts
        yield "wasGeneratedBy", None, _involving(entity, row, event)
        yield "wasDerivedFrom", None, _derivation(entity, _name("event", row["result"]))

    def _of_kind(self, *kinds: str) -> Iterator[Row]:
        return (event for event in self._events if event["kind"] in kinds)

    def _read(self, position: int | None) -> Fields:
        return {} if position is None else as_event(self._selection.record(position), content=self._content)


class _Qualified(str):
    """A value that is a qualified name, not text."""


def _name(prefix: str, identifier: str) -> str:
    return f"{prefix}:{quote(identifier, safe='')}"


def _typed(name: str) -> dict[str, Any]:
    return {"prov:type": _Qualified(name)}


def _terms(fields: Fields, *names: str) -> dict[str, Any]:
    return {f"ledger:{name}": fields.get(name) for name in names}


def _involving(entity: str, row: Row, event: Fields) -> dict[str, Any]:
    return {"prov:entity": entity, "prov:activity": _name("task", row["task"]), "prov:time": event["time"]}


def _derivation(entity: str, origin: str) -> dict[str, Any]:
    return {"prov:generatedEntity": entity, "prov:usedEntity": origin}


def _literal(value: object) -> object:
    if isinstance(value, _Qualified):
        return {"$": value, "type": "xsd:QName"}
    if isinstance(value, datetime):
        return format_time(value)
    return to_json(value) if isinstance(value, dict | list) else value
