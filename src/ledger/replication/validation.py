"""Checks what a device sent as strictly as any event, and redacts it with this ledger's settings."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ledger.entry_fields import Fields, channel_of
from ledger.errors import InvalidEvent
from ledger.events import Event, Evidence
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.events.fields import Model
from ledger.events.mapper import placeholders, to_event
from ledger.events.parsing import KINDS, validating
from ledger.ingest.pipeline import PendingEvent
from ledger.limits import MAX_EVIDENCE_BYTES
from ledger.redaction.filter import ContentFilter
from ledger.replication.protocol import PushEntry
from ledger.store.appending import Draft, draft
from ledger.store.payloads import seal
from ledger.store.snapshot import evidence_digest

_CHANNEL = re.compile(r"recorder|append|browser|mcp|otlp|(import|hook):[\w.-]{1,64}", re.ASCII)


@dataclass
class PushedEvent(PendingEvent):
    """A pushed entry, checked and sealed."""

    draft: Draft = field(kw_only=True)
    evidence: bytes | None = None
    """What an `evidence.kept` keeps."""
    erased_because: str | None = None
    conflict: str | None = None
    """How it differs from the server's entry with its id."""

    def erase(self, because: str) -> None:
        self.draft, self.evidence, self.erased_because = self.draft.erased(), None, because


def unpack(
    entry: PushEntry, writer: Callable[[str], str], content_filter: ContentFilter, redacted: dict[str, str]
) -> PushedEvent:
    """Check and seal an entry. If redaction changes its evidence, `redacted` gains the two digests."""
    if entry.kind in ADMINISTRATIVE_KINDS:
        raise InvalidEvent(f"kind: {entry.kind} is not taken from a device")
    if entry.kind not in KINDS:
        raise InvalidEvent(f"kind: {entry.kind!r:.80} is unknown to this server")
    channel, is_withheld = pushed_channel(entry), entry.entry.get("withheld") is True
    content, evidence = entry.content or {}, None
    if entry.kind == "evidence.kept" and content:
        evidence = _evidence(entry, content_filter, redacted)
        content = {"evidence": {"digest": evidence_digest(evidence), "size": len(evidence)}}
    is_whole = entry.content is not None and not is_withheld
    event = event_of(entry, content, is_whole=is_whole)
    (sealed,) = draft([_with_server_digests(event, redacted) if redacted else event], content_filter)
    if not is_whole and (placeholder_names := placeholders(type(event)).keys() - content.keys()):
        real = {name: value for name, value in sealed.content.items() if name not in placeholder_names}
        sealed = sealed._replace(content=real, payload=seal(real) if real else None)
    if is_withheld:
        sealed.structure["withheld"] = True
    evidence = None if content_filter.structure_only else evidence
    item = PushedEvent(sealed.event, writer(channel), draft=sealed, evidence=evidence)
    if entry.content is None:
        item.erase("Erased on the device before its push.")
    return item


def pushed_channel(entry: PushEntry) -> str:
    """How the entry came into the device's log. Only the token names the device, so any name is cut off."""
    channel = channel_of(str(entry.entry.get("writer")))
    if not _CHANNEL.fullmatch(channel):
        raise InvalidEvent(f"writer: {channel!r:.80} is no way into a ledger")
    return channel


def event_of(entry: PushEntry, content: Fields, *, is_whole: bool) -> Event:
    with validating():
        ids = {"id": entry.id, "task": entry.task}
        return to_event(entry.entry | ids, content | ids, is_whole=is_whole, extra="forbid")


def _evidence(entry: PushEntry, content_filter: ContentFilter, redacted: dict[str, str]) -> bytes:
    try:
        sent = base64.b64decode(entry.evidence or "", validate=True)
    except ValueError:
        raise InvalidEvent("evidence: is not base64") from None
    named = (entry.content or {}).get("evidence")
    if not isinstance(named, dict) or named.get("digest") != evidence_digest(sent):
        raise InvalidEvent("evidence: does not match its digest")
    clean = content_filter.redactor.data(sent)
    if len(clean) > MAX_EVIDENCE_BYTES:
        raise InvalidEvent(f"evidence: is larger than the limit of {MAX_EVIDENCE_BYTES >> 20} MiB")
    if clean != sent:
        redacted[named["digest"]] = evidence_digest(clean)
    return clean


def _with_server_digests(value: Any, redacted: dict[str, str]) -> Any:
    """Replace the device's evidence digests by those of the server's redacted copies.

    The device's would match nothing here, and would confirm a guess at a secret.
    """
    match value:
        case Evidence() if value.digest in redacted:
            return value.model_copy(update={"digest": redacted[value.digest], "size": None})
        case Model():
            return value.model_copy(
                update={name: _with_server_digests(part, redacted) for name, part in value}
            )
        case tuple():
            return tuple(_with_server_digests(part, redacted) for part in value)
    return value
