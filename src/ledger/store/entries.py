"""An entry: the canonical bytes of an event's structure, and the record that is read back from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

import orjson

from ledger.errors import NewerFormat, StorageError
from ledger.events.division import Fields, unite
from ledger.proofs.merkle import hash_leaf
from ledger.store.payloads import unseal
from ledger.store.tables import ENTRY_FORMAT


def canonical(entry: Fields) -> bytes:
    """RFC 8785, for values without floats, lone surrogates or integers beyond 2**53."""
    spelled = orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)
    # orjson sorts keys by code point, and the RFC by UTF-16 unit. They differ only beyond ASCII.
    return spelled if spelled.isascii() else orjson.dumps(_sorted_by_utf16(entry))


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

    def _damaged(self, cause: str) -> StorageError:
        return StorageError(f"entry {self.position} is damaged: {cause}")


class Records(Protocol):
    """The look-ups that a trace needs. A `Snapshot` has them, and so has a bundle."""

    def tasks_beginning(self, name: str) -> dict[str, str | None]: ...
    def ancestors(self, task: str) -> list[str]: ...
    def subtree(self, task: str) -> list[str]: ...
    def outline(self, tasks: Iterable[str], *, in_full: Iterable[str] = ()) -> list[Record]: ...
    def with_id(self, event: str) -> Record | None: ...
    def evidence(self, digest: str) -> bytes | None: ...
