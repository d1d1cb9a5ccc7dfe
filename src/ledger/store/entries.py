"""An entry: the canonical bytes of an event's structure, and the record that is read back from them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast

import orjson

from ledger.entry_fields import FIRST_EDITION, Fields, channel_of, unite
from ledger.errors import DamagedLog, NewerFormat
from ledger.proofs.merkle import hash_leaf
from ledger.store.format import ENTRY_FORMAT
from ledger.store.payloads import unseal

if TYPE_CHECKING:
    from ledger.events import Event

E = TypeVar("E", bound="Event")


def canonical(entry: Fields) -> bytes:
    """Encode an entry by RFC 8785. It must hold no floats, lone surrogates or integers beyond 2**53."""
    encoded = orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)
    # orjson sorts keys by code point, and the RFC by UTF-16 unit. They differ only beyond ASCII.
    return encoded if encoded.isascii() else orjson.dumps(_sorted_by_utf16(entry))


def _sorted_by_utf16(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _sorted_by_utf16(value[key])
            for key in sorted(value, key=lambda key: key.encode("utf-16-be"))
        }
    return [_sorted_by_utf16(item) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True)
class Record:
    """An entry with its payload. Reading either checks it against the hash stored with it."""

    position: int
    leaf: bytes
    canonical: bytes
    salt: bytes | None
    compressed: bool | None
    data: bytes | None
    withheld: bool = False
    """Only in a bundle: the payload stayed behind in the ledger."""

    @cached_property
    def entry(self) -> Fields:
        if not isinstance(self.canonical, bytes) or hash_leaf(self.canonical) != self.leaf:
            raise self._damaged("it does not match its hash")
        entry: Fields = orjson.loads(self.canonical)
        if entry["v"] > ENTRY_FORMAT:
            raise NewerFormat(
                f"entry {self.position} has format {entry['v']}; upgrade delegation-ledger to read it"
            )
        return entry

    @cached_property
    def content(self) -> Fields:
        if self.content_state != "present":
            return {}
        if not isinstance(self.salt, bytes) or not isinstance(self.data, bytes):
            raise self._damaged("its content is missing")
        try:
            return unseal(self.entry["commitment"], self.salt, bool(self.compressed), self.data)
        except ValueError as error:
            raise self._damaged(str(error)) from error

    @property
    def content_state(self) -> Literal["present", "none", "erased", "withheld"]:
        if "commitment" not in self.entry:
            return "none"
        if self.withheld:
            return "withheld"
        return "erased" if self.salt == b"" else "present"

    @cached_property
    def fields(self) -> Fields:
        """The event as it was appended, with what the ledger added."""
        return unite(self.entry, self.content)

    @cached_property
    def event(self) -> Event:
        """The typed event. Content that was erased or withheld is null or empty: see `content_state`."""
        from pydantic import ValidationError

        from ledger.events.mapper import to_event
        from ledger.events.parsing import explain

        is_whole = self.content_state in ("present", "none") and not self.is_structure_only
        try:
            return to_event(self.entry, self.content, is_whole=is_whole)
        except ValidationError as error:
            raise self._damaged(explain(error)) from error

    def event_as(self, model: type[E]) -> E | None:
        """The typed event if it is of this kind. For another kind, no payload is read."""
        return cast(E, self.event) if self.kind == _kind_of(model) else None

    @property
    def id(self) -> str:
        return str(self.entry["id"])

    @property
    def event_id(self) -> str:
        """The id by which other events name this one. A correction goes by that of the corrected event."""
        return str(self.entry.get("corrects", self.id))

    @property
    def kind(self) -> str:
        return str(self.entry["kind"])

    @property
    def task(self) -> str:
        return str(self.entry["task"])

    @property
    def number(self) -> int:
        """The entry's number within its task, in order of arrival and from 1."""
        return int(self.entry["number"])

    @property
    def recorded(self) -> str:
        """When it was appended, as `format_time` gives it."""
        return str(self.entry["recorded"])

    @property
    def writer(self) -> str:
        """The channel, and after an "@" the name of the token that it came with."""
        return str(self.entry["writer"])

    @property
    def channel(self) -> str:
        return channel_of(self.writer)

    @property
    def needs_confirmation(self) -> bool:
        """Whether it counts only with an `entry.confirmed`, which it may have by now."""
        return self.entry.get("needs_confirmation") is True

    @property
    def is_from_span(self) -> bool:
        return self.channel in ("otlp", "import:otlp")

    @property
    def edition(self) -> int:
        """The edition of the reader that imported it."""
        return int(self.entry.get("edition", FIRST_EDITION))

    @property
    def instructions(self) -> str | None:
        """The text of a `task.revised`, if it can be read."""
        return self.content.get("instructions") if self.entry["instructions_state"] == "readable" else None

    @property
    def answer(self) -> str | None:
        """The text of a `result.returned`, or else its envelope's assessment."""
        text: str | None = self.content.get("text", self.content.get("envelope", {}).get("assessment"))
        return text

    @property
    def is_structure_only(self) -> bool:
        """Whether the settings kept its content from being recorded."""
        return "withheld" in self.entry

    def _damaged(self, cause: str) -> DamagedLog:
        return DamagedLog(f"entry {self.position} is damaged: {cause}")


@cache
def _kind_of(model: type[Event]) -> str:
    return str(model.model_fields["kind"].default)


def events_of(model: type[E], records: Iterable[Record]) -> list[E]:
    """The typed events of one kind among the records."""
    return [event for record in records if (event := record.event_as(model))]


class Records(Protocol):
    """The look-ups that a trace needs. A `Snapshot` has them, and so has a bundle."""

    def tasks_beginning(self, name: str) -> dict[str, str | None]: ...
    def ancestors(self, task: str) -> list[str]: ...
    def subtree(self, task: str) -> list[str]: ...
    def outline(self, tasks: Iterable[str], *, in_full: Iterable[str] = ()) -> list[Record]: ...
    def at_each(self, positions: Iterable[int]) -> dict[int, Record]: ...
    def with_id(self, event: str) -> Record | None: ...
    def evidence(self, digest: str) -> bytes | None: ...
