"""Checks what a device sent as strictly as any event, and screens it with this ledger's settings."""

import base64
import re
from typing import Any, NamedTuple

from pydantic import ValidationError

from ledger.errors import InvalidEvent
from ledger.events import Event, Evidence
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.events.fields import Model
from ledger.events.limits import MAX_EVIDENCE_BYTES
from ledger.events.parsing import KINDS, explain
from ledger.events.serialization import ADDED_BY_LEDGER, Fields, unite
from ledger.redaction.filter import ContentFilter
from ledger.replication.protocol import PushEntry
from ledger.store.appending import Draft, draft
from ledger.store.payloads import seal
from ledger.store.snapshot import evidence_digest

_WAY_IN = re.compile(r"recorder|append|browser|otlp|(import|hook):[\w.-]{1,64}", re.ASCII)
# Left out, these would take a default, where the source did not say.
_UNSAID = ("time", "outcome", "complete")
# An event is not valid without this content. It stands in for what was erased or withheld, and is not stored.
_STAND_INS: dict[str, Fields] = {
    "task.revised": {"instructions": ""},
    "event.retracted": {"reason": ""},
    "evidence.kept": {"evidence": {"digest": evidence_digest(b"")}},
}


class Arrival(NamedTuple):
    draft: Draft
    way_in: str
    evidence: bytes | None = None
    erased_because: str | None = None

    def erased(self, because: str) -> "Arrival":
        return Arrival(self.draft.erased(), self.way_in, None, because)


def unpack(parcel: PushEntry, content_filter: ContentFilter, redacted: dict[str, str]) -> Arrival:
    """Adds to `redacted` if the parcel has evidence that the content_filter changes."""
    if parcel.unsent is not None:
        raise InvalidEvent(parcel.unsent)
    kind, way_in = _kind(parcel), way_in_of(parcel)
    is_withheld = parcel.entry.get("withheld") is True
    content, evidence = parcel.content or {}, None
    if kind == "evidence.kept" and content:
        evidence = _evidence(parcel, content_filter, redacted)
        content = {"evidence": {"digest": evidence_digest(evidence), "size": len(evidence)}}
    stand_ins = _STAND_INS.get(kind, {}) if parcel.content is None or is_withheld else {}
    event = _event(parcel, stand_ins | content)
    (drafted,) = draft([_citing(event, redacted) if redacted else event], content_filter)
    if unreal := stand_ins.keys() - content.keys():
        real = {name: value for name, value in drafted.content.items() if name not in unreal}
        drafted = drafted._replace(content=real, payload=seal(real) if real else None)
    if is_withheld:
        drafted.structure["withheld"] = True
    arrival = Arrival(drafted, way_in, None if content_filter.structure_only else evidence)
    return arrival.erased("Erased on the device before its push.") if parcel.content is None else arrival


def _kind(parcel: PushEntry) -> str:
    kind = str(parcel.entry.get("kind"))
    if kind in ADMINISTRATIVE_KINDS:
        raise InvalidEvent(f"kind: {kind} is not taken from a device")
    if kind not in KINDS:
        raise InvalidEvent(f"kind: {kind!r:.80} is unknown to this server")
    return kind


def way_in_of(parcel: PushEntry) -> str:
    """Only the token says which device this is, so a name that the entry brings along is cut off."""
    way_in = str(parcel.entry.get("writer")).partition("@")[0]
    if not _WAY_IN.fullmatch(way_in):
        raise InvalidEvent(f"writer: {way_in!r:.80} is no way into a ledger")
    return way_in


def _event(parcel: PushEntry, content: Fields) -> Event:
    model = KINDS[parcel.entry["kind"]]
    structure = {name: value for name, value in parcel.entry.items() if name not in ADDED_BY_LEDGER}
    unsaid = dict.fromkeys(name for name in _UNSAID if name in model.model_fields)
    try:
        return model.model_validate(
            unsaid | unite(structure, content) | {"id": parcel.id, "task": parcel.task}
        )
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None


def _evidence(parcel: PushEntry, content_filter: ContentFilter, redacted: dict[str, str]) -> bytes:
    try:
        sent = base64.b64decode(parcel.evidence or "", validate=True)
    except ValueError:
        raise InvalidEvent("evidence: is not base64") from None
    named = (parcel.content or {}).get("evidence")
    if not isinstance(named, dict) or named.get("digest") != evidence_digest(sent):
        raise InvalidEvent("evidence: does not match its digest")
    clean = content_filter.redactor.data(sent)
    if len(clean) > MAX_EVIDENCE_BYTES:
        raise InvalidEvent(f"evidence: is larger than the limit of {MAX_EVIDENCE_BYTES >> 20} MiB")
    if clean != sent:
        redacted[named["digest"]] = evidence_digest(clean)
    return clean


def _citing(value: Any, redacted: dict[str, str]) -> Any:
    """The device's digest would lead nowhere here, and would confirm a guess at the secret."""
    match value:
        case Evidence() if value.digest in redacted:
            return value.model_copy(update={"digest": redacted[value.digest], "size": None})
        case Model():
            return value.model_copy(update={name: _citing(part, redacted) for name, part in value})
        case tuple():
            return tuple(_citing(part, redacted) for part in value)
    return value
