"""Decides what of an event may be written: no secret, and if the user says so, no content."""

from dataclasses import dataclass
from typing import Any

from ledger.events.administration import (
    BundleSealed,
    ContentErased,
    FindingAcknowledged,
    HoldPlaced,
    HoldReleased,
)
from ledger.events.event import Event
from ledger.events.kinds import (
    TaskRevised,
)
from ledger.events.limits import MAX_NAME_LENGTH
from ledger.events.originals import OriginalErased
from ledger.events.serialization import Fields, divide
from ledger.redaction.redactor import Redactor, marker, rekeyed

# The free text in structure. The rest is ids, times and fixed words, on which references and queries rest.
_NAMES = {"agent", "role", "runtime", "runtime_version", "model", "source_id", "conversation", "tool", "rule"}
_NAMES |= {"tools", "denied_tools", "permissions", "label"}
_BOUNDARIES = {"authority", "delegable", "effective"}
_ANY_JSON = {"arguments", "output", "found"}
_HASHES = {"digest", "fingerprint"}
# Who did what to the ledger, and why, is no agent's content.
_ADMINISTRATIVE = (FindingAcknowledged, HoldPlaced, HoldReleased, ContentErased, OriginalErased, BundleSealed)


@dataclass(frozen=True)
class ContentFilter:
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
        return self._structure(structure), {
            name: self._content(value, name) for name, value in content.items()
        }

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
        """Unlike the keys in a tool's arguments, the names of fields are ours, and stay."""
        if field in _ANY_JSON:
            return self.redactor.json(value)
        if isinstance(value, dict):
            return {name: self._content(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [self._content(member, "") for member in value]
        return self.redactor.text(value) if isinstance(value, str) and field not in _HASHES else value


def _essentials(content: Fields) -> Fields:
    """A boundary without its paths would be a wider one. A fingerprint would confirm a guess at the text."""
    kept = {name: content[name] for name in content.keys() & _BOUNDARIES}
    if source := content.get("source"):
        kept["source"] = {name: place for name, place in source.items() if name != "fingerprint"}
    return kept
