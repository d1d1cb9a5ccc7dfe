"""Decides what of an event may be stored: no secrets and, if the user says so, no content."""

from dataclasses import dataclass
from typing import Any

from ledger.entry_fields import Fields
from ledger.events.administration import (
    BundleSealed,
    ContentErased,
    EntryConfirmed,
    FindingAcknowledged,
    FindingReopened,
    HoldPlaced,
    HoldReleased,
)
from ledger.events.event import Event
from ledger.events.kinds import (
    TaskRevised,
)
from ledger.events.originals import OriginalErased
from ledger.events.serialization import divide
from ledger.limits import MAX_NAME_LENGTH
from ledger.redaction import fingerprints
from ledger.redaction.markers import marker
from ledger.redaction.redactor import Redactor, rekeyed

# The structure fields with free text. The rest is ids, times and fixed words, which queries depend on.
_NAMES = {"agent", "role", "runtime", "runtime_version", "model", "source_id", "conversation", "tool", "rule"}
_NAMES |= {"tools", "denied_tools", "permissions", "label", "instrumentation", "permission_mode"}
_BOUNDARIES = {"authority", "delegable", "effective"}
_ANY_JSON = {"arguments", "output", "found"}
_HASHES = {"digest", "fingerprint"}
# Administrative events keep their content: it is about the ledger, not from an agent.
_ADMINISTRATIVE = (
    FindingAcknowledged,
    FindingReopened,
    EntryConfirmed,
    HoldPlaced,
    HoldReleased,
    ContentErased,
    OriginalErased,
    BundleSealed,
)


@dataclass(frozen=True)
class ContentFilter:
    """Splits an event into structure and content, redacts both, and in structure-only mode drops content."""

    redactor: Redactor
    structure_only: bool

    def divide(self, event: Event) -> tuple[Fields, Fields]:
        """The event's structure and content, as they are to be stored."""
        structure, content = divide(event)
        if self.structure_only and not isinstance(event, _ADMINISTRATIVE):
            if content.keys() - _BOUNDARIES:  # A source counts: without fingerprints, no edit is noticed.
                structure["withheld"] = True
            if isinstance(event, TaskRevised):
                structure["instructions_state"] = "not_captured"
            content = _essentials(content)
        structure = self._structure(structure)
        content = {name: self._content(value, name) for name, value in content.items()}
        if event.source and "fingerprint" in content.get("source", ()):
            fingerprints.protect(event.source, structure, content)
        return structure, content

    def _structure(self, fields: Fields) -> Fields:
        for name, value in fields.items():
            if name in _NAMES:
                fields[name] = self._names(value)
            elif name in _BOUNDARIES:
                fields[name] = self._structure(dict(value))
        return fields

    def _names(self, value: Any) -> Any:
        if isinstance(value, str):
            name = self.redactor.text(value)
            return name if len(name) <= MAX_NAME_LENGTH else marker("name")
        return rekeyed(value, self._names) if isinstance(value, dict) else list(map(self._names, value))

    def _content(self, value: Any, field: str) -> Any:
        """Redact a content field. Unlike the keys in a tool's arguments, field names are ours, and stay."""
        if field in _ANY_JSON:
            return self.redactor.json(value)
        if isinstance(value, dict):
            return {name: self._content(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [self._content(member, "") for member in value]
        return self.redactor.text(value) if isinstance(value, str) and field not in _HASHES else value


def _essentials(content: Fields) -> Fields:
    """The content that structure-only mode keeps: boundaries, and the source without its fingerprint.

    A boundary without its paths would be a wider one. A fingerprint would confirm a guess at the text.
    """
    kept = {name: content[name] for name in content.keys() & _BOUNDARIES}
    if source := content.get("source"):
        kept["source"] = {name: place for name, place in source.items() if name != "fingerprint"}
    return kept
