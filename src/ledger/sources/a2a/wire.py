"""Parses A2A's objects into one form, whether they came as 1.0 or 0.3, over JSON-RPC or HTTP+JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from ledger.ids import digest
from ledger.sources.a2a.extension import Delegation, read_terms
from ledger.sources.content_ids import content_id
from ledger.sources.reader import Redact
from ledger.sources.records import Record

Method = Literal["SendMessage", "GetTask", "CancelTask", "SubscribeToTask", "ListTasks"]

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-")
_SECRET_NAME = re.compile(r"authorization|cookie|credentials|key|secret|token", re.IGNORECASE)
# The query of a signed address is a credential, and its user or its fragment may be one.
_CREDENTIALS_IN_ADDRESS = re.compile(r"(?s)(?<=://)[^/?#]*@|[?#].*")
_SHORTEST_SECRET = 4
_WRAPPERS = ("task", "message", "msg", "statusUpdate", "artifactUpdate")


@dataclass(frozen=True)
class Message:
    """An A2A message, from the caller or from the agent."""

    id: str
    from_caller: bool
    text: str
    task: str | None
    context: str | None
    terms: Delegation
    terms_error: str | None
    """Why some of the terms could not be read."""


@dataclass(frozen=True)
class Request:
    """An A2A request, reduced to what the ledger records."""

    method: Method
    task: str | None
    message: Message | None
    trace_id: str | None
    omits_artifacts: bool
    secrets: tuple[str, ...] = field(repr=False)
    """Kept only to take them out of an error that quotes them."""


@dataclass(frozen=True)
class Update:
    """An update of a task: a snapshot of all of it, a new status, or a piece of an artifact."""

    task: str
    context: str | None
    snapshot: bool
    state: str | None
    note: Message | None
    history: list[Message]
    artifacts: dict[str, list[Record]]
    append: bool
    terms: Delegation
    terms_error: str | None


def read_request(method: Method, params: Record, headers: Mapping[str, str], redact: Redact) -> Request:
    """Parse a request. `historyLength` is ignored: it trims the reply, not what a model was given."""
    message, task = None, params.get("id")
    if method == "SendMessage":
        message = _message(params.get("request") or params["message"], redact, params.get("metadata"))
        task = message.task
    headers = {name.lower(): value for name, value in headers.items()}
    traced = _TRACEPARENT.match(headers.get("traceparent", ""))
    return Request(
        method,
        _id(task),
        message,
        trace_id=traced[1] if traced else None,
        omits_artifacts=method == "ListTasks" and params.get("includeArtifacts") not in (True, "true"),
        secrets=(*_secrets(headers), *_secrets(params.get("configuration"))),
    )


def read_reply(method: Method, result: Record, redact: Redact) -> list[Message | Update]:
    if method == "ListTasks":
        return [
            _update(task, redact)
            for task in (result if isinstance(result, list) else result.get("tasks") or ())
        ]
    inner = next((result[name] for name in _WRAPPERS if name in result), result)
    return [_message(inner, redact) if "messageId" in inner or "parts" in inner else _update(inner, redact)]


def artifact_text(artifacts: Mapping[str, list[Record]]) -> str:
    """The artifacts as one text. Text parts are joined without a gap, because a stream cuts them anywhere."""
    return "\n\n".join(_text(parts, between_texts="") for parts in artifacts.values())


def _message(fields: Record, redact: Redact, request_metadata: Record | None = None) -> Message:
    return Message(
        # A server refuses a message without an id, but it was sent.
        _id(fields.get("messageId")) or content_id(fields, redact),
        fields.get("role") in ("user", "ROLE_USER"),
        _text(fields.get("parts") or fields.get("content") or [], between_texts="\n"),
        _id(fields.get("taskId")),
        _id(fields.get("contextId")),
        *read_terms((request_metadata or {}) | (fields.get("metadata") or {})),
    )


def _update(fields: Record, redact: Redact) -> Update:
    snapshot, status = "taskId" not in fields, fields.get("status") or {}
    note = status.get("message") or status.get("update")
    artifacts = [fields["artifact"]] if "artifact" in fields else fields.get("artifacts") or ()
    return Update(
        str(fields["id" if snapshot else "taskId"]),
        _id(fields.get("contextId")),
        snapshot,
        _state(status["state"]) if "state" in status else None,
        _message(note, redact) if note else None,
        [_message(each, redact) for each in fields.get("history") or ()],
        {each.get("artifactId", ""): list(each.get("parts") or ()) for each in artifacts},
        bool(fields.get("append")),
        *read_terms(fields.get("metadata")),
    )


def _state(state: str) -> str:
    return state.removeprefix("TASK_STATE_").lower().replace("_", "-").replace("cancelled", "canceled")


def _id(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def _text(parts: list[Record], *, between_texts: str) -> str:
    return "\n".join(
        between_texts.join(part["text"] for part in run) if is_text else "\n".join(map(_described, run))
        for is_text, run in groupby(parts, key=lambda part: "text" in part)
    )


def _described(part: Record) -> str:
    if "data" in part:
        return json.dumps(_whole_numbers(part["data"]), sort_keys=True, ensure_ascii=False)
    file = part.get("file") or part
    name = file.get("filename") or file.get("name")
    address = file.get("url") or file.get("uri") or file.get("fileWithUri")
    content = file.get("raw") or file.get("bytes") or file.get("fileWithBytes")
    place = _CREDENTIALS_IN_ADDRESS.sub("", address) if address else f"content {digest(content)}"
    return f"[file {name}: {place}]" if name else f"[file: {place}]"


def _whole_numbers(value: Any) -> Any:
    """The value with 1.0 as 1. A Struct has only doubles, so observers would otherwise disagree."""
    if isinstance(value, dict):
        return {name: _whole_numbers(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _secrets(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _secrets(member, key)
    elif isinstance(value, str) and _SECRET_NAME.search(name):
        yield from (each for each in (value, value.rpartition(" ")[2]) if len(each) >= _SHORTEST_SECRET)
