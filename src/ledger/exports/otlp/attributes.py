"""The names and attributes of exported spans: the GenAI conventions where they apply, else `ledger.*`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ledger.chain.duck import Row
from ledger.entry_fields import Fields
from ledger.exports.otlp.layout import Slot
from ledger.exports.selection import Part
from ledger.text import escape_surrogates, to_json

Attributes = dict[str, Any]
"""Values that are None are unknown, and are not sent."""

_LONGEST_TEXT = 16 * 1024
_EVENT_FACTS = {
    "verdict": "ledger.verdict",
    "author": "ledger.author",
    "label": "ledger.revision.label",
    "status": "ledger.status",
    "outcome": "ledger.outcome",
    "reason": "ledger.reason",
    "purpose": "ledger.purpose",
    "child": "ledger.child",
}


@dataclass(frozen=True)
class Description:
    """A span's name, attributes and error."""

    name: str
    attributes: Attributes
    error: str | None = None
    """Why it failed, if it did. May be empty."""


class Describer:
    """Builds each slot's `Description`.

    All recorded text comes through `read`, which leaves it out unless content was asked for.
    """

    def __init__(self, part: Part, read: Callable[[int], Fields]) -> None:
        self._part, self._read = part, read

    def describe(self, slot: Slot) -> Description:
        task = self._part.tasks[slot.task]
        describe = {"turn": self._turn, "call": self._call, "event": self._event, "late": self._late}
        own = describe[slot.role](slot, task)
        bounds = [*slot.about[:1], *filter(None, [slot.ending])]
        common = {
            "gen_ai.agent.name": _agent_name(task),
            "gen_ai.conversation.id": task["conversation"] or task["top"],
            "ledger.task": slot.task,
            "ledger.unfinished": slot.unfinished or None,
            "ledger.time.estimated": not (bounds and all(event["timed"] for event in bounds)) or None,
        }
        known = {
            name: _sanitised(value) for name, value in (common | own.attributes).items() if value is not None
        }
        return Description(own.name, known, _sanitised(own.error))

    def _turn(self, slot: Slot, task: Row) -> Description:
        revisions, answers, usages = (
            [event for event in slot.about if event["kind"] == kind]
            for kind in ("task.revised", "result.returned", "usage.recorded")
        )
        instructions = [self._read(event["position"]) for event in revisions]
        ended = self._read(slot.ending["position"]) if slot.ending else {}
        failed = ended.get("status") == "failed"
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.request.model": task["model"],
            "gen_ai.input.messages": _messages("user", list(map(_instructions, instructions))),
            "gen_ai.output.messages": _messages(
                "assistant", [_answer(self._read(event["position"])) for event in answers]
            ),
            **_tokens([self._read(event["position"]) for event in usages]),
            "error.type": "failed" if failed else None,
            "ledger.runtime": task["runtime"],
            "ledger.parent": task["parent"],
            "ledger.status": ended.get("status", "running" if slot.about else "unknown"),
            "ledger.revision": revisions[-1]["revision"] if revisions else None,
            "ledger.revision.label": instructions[-1].get("label") if revisions else None,
            **_context(self._fact(task["context_position"], "context")),
            **_authority("ledger.authority", self._fact(task["declared_position"], "authority")),
            **_authority("ledger.effective", self._fact(task["effective_position"], "effective")),
            **(_result_attributes(self._part.results[answers[-1]["named"]]) if answers else {}),
        }
        return Description(
            _named("invoke_agent", task), attributes, ended.get("reason", "") if failed else None
        )

    def _call(self, slot: Slot, _: Row) -> Description:
        called = self._read(slot.about[0]["position"])
        returned = self._read(slot.ending["position"]) if slot.ending else {}
        failed = returned.get("outcome") in ("error", "denied")
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": called["tool"],
            "gen_ai.tool.call.id": slot.about[0]["named"],
            "gen_ai.tool.call.arguments": _as_text(called.get("arguments")),
            "gen_ai.tool.call.result": _as_text(returned.get("output")),
            "error.type": returned["outcome"] if failed else None,
            "ledger.revision": slot.about[0]["revision"],
            "ledger.effect": called["effect"],
            "ledger.targets": called.get("targets"),
            "ledger.outcome": returned.get("outcome"),
            "ledger.decided_by": returned.get("decided_by"),
        }
        error = returned.get("error", "") if failed else None
        return Description(f"execute_tool {called['tool']}", attributes, error)

    def _event(self, slot: Slot, task: Row) -> Description:
        row = slot.about[0]
        event = self._read(row["position"])
        result = self._part.results.get(row["result"] or row["named"])
        subject = self._part.tasks.get(result["task"] if result else row["child"], task)
        attributes = {
            **(_result_attributes(result) if result else {}),
            **{name: event[field] for field, name in _EVENT_FACTS.items() if field in event},
            **(_context(event["context"]) if "context" in event else {}),
            **_authority("ledger.authority", event.get("authority", {})),
            "ledger.kind": event["kind"],
            "ledger.retracted": not row["step"] or None,
            "ledger.revision": row["revision"],
            "ledger.text": _instructions(event) or _answer(event),
        }
        return Description(_named(event["kind"], subject), attributes)

    def _late(self, slot: Slot, task: Row) -> Description:
        attributes = _result_attributes(self._part.results[slot.about[0]["named"]])
        return Description(_named("result.late", task), attributes)

    def _fact(self, position: int | None, name: str) -> Fields:
        return {} if position is None else dict(self._read(position)[name])


def _agent_name(task: Row) -> str | None:
    """The agent's own name, or else that of its definition."""
    return task["agent"] or task["role"] or None


def _named(operation: str, task: Row) -> str:
    return f"{operation} {_agent_name(task) or ''}".rstrip()


def _result_attributes(result: Row) -> Attributes:
    above = result["chain"][1] if len(result["chain"]) > 1 else {}
    return {
        "ledger.result": result["result"],
        "ledger.complete": result["complete"],
        "ledger.delivered": result["delivered"],
        "ledger.late": result["late"],
        "ledger.late.basis": result["late_basis"],
        "ledger.verdict": result["verdict"],
        "ledger.parent.revision": above.get("revision"),
        "ledger.parent.revision_in_force": above.get("in_force"),
    }


def _context(context: Fields) -> Attributes:
    return {f"ledger.context.{name}": value for name, value in ({"choice": "unknown"} | context).items()}


def _authority(prefix: str, authority: Fields) -> Attributes:
    return {
        f"{prefix}.{name}": to_json(limit) if isinstance(limit, dict) else limit
        for name, limit in authority.items()
    }


def _tokens(usages: list[Fields]) -> Attributes:
    """A turn's token counts. Running totals are left out, since they cover the whole task."""
    counts = {
        name: [used[name] for used in usages if name in used and not used["cumulative"]]
        for name in ("input_tokens", "output_tokens")
    }
    return {f"gen_ai.usage.{name}": sum(found) for name, found in counts.items() if found}


def _instructions(event: Fields) -> str | None:
    return event.get("instructions") if event.get("instructions_state") == "readable" else None


def _answer(event: Fields) -> str | None:
    envelope: Fields = event.get("envelope", {})
    return event.get("text", envelope.get("assessment"))


def _messages(role: str, texts: list[str | None]) -> str | None:
    """The texts as GenAI messages. Each is cut to its share of the limit, so that the JSON stays valid."""
    known = [text for text in texts if text is not None]
    messages = [
        {"role": role, "parts": [{"type": "text", "content": _truncated(text, _LONGEST_TEXT // len(known))}]}
        for text in known
    ]
    return _Json(to_json(messages)) if messages else None


class _Json(str):
    """JSON text, which must not be truncated."""


def _as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value)


def _sanitised(value: Any) -> Any:
    """An attribute's value, truncated and escaped so that protobuf and a tracing service accept it."""
    if isinstance(value, list):
        return [_sanitised(item) for item in value]
    if isinstance(value, str) and not isinstance(value, _Json):
        return escape_surrogates(_truncated(value, _LONGEST_TEXT))
    return value


def _truncated(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}… ({len(text) - length} more characters)"
