"""Keeps the hash of a secret out of the ledger. Beside the rest of its record, it would confirm a guess.

A reader hashes a record as it is, so that the hash can be compared with what earlier versions stored.
If the record holds a secret, the event is stored with a hash of its redacted content instead.
"""

from ledger.entry_fields import Fields
from ledger.events import Source
from ledger.ids import digest
from ledger.redaction.markers import holds_marker

_REDACTED = "redacted-"


class SecretSource(Source):
    """A source whose fingerprint covers a secret, which may lie in a part that the event leaves out."""


class HarmlessSource(Source):
    """A source whose fingerprint covers no secret, whatever else the event holds."""


def layout_of(fingerprint: str) -> str:
    """The name of the runtime's rewriting that a record has been through. Empty if there was none."""
    return fingerprint.rpartition(":")[0]


def is_of_redacted(fingerprint: str | None) -> bool:
    """Whether it is a hash of redacted content. That depends on the patterns, so another is no edit."""
    return (fingerprint or "").rpartition(":")[2].startswith(_REDACTED)


def protect(source: Source, structure: Fields, content: Fields) -> None:
    """Replace the fingerprints in an event's redacted content, if they may cover a secret."""
    if not source.fingerprint or isinstance(source, HarmlessSource):
        return
    said = {name: value for name, value in content.items() if name != "source"}
    if not (isinstance(source, SecretSource) or holds_marker([structure, said])):
        return
    # A `source.changed` holds the edited event, with that event's source.
    if isinstance(found := said.get("found"), dict) and isinstance(found.get("source"), dict):
        found["source"].pop("fingerprint", None)
    layout = layout_of(source.fingerprint)
    content["source"]["fingerprint"] = f"{layout}{':' * bool(layout)}{_REDACTED}{digest([structure, said])}"
