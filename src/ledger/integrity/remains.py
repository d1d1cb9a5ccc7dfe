"""Finds where a text stays after its erasure: in entries, in the tables beside them, and in other files."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ledger.entry_fields import Fields
from ledger.files import storage_errors
from ledger.integrity.matching import text_of
from ledger.integrity.selecting import Selection
from ledger.store import Snapshot
from ledger.store.erasing import names_beside_entries

# What the ledger itself counts, hashes or draws at random. A short text would be found there by chance.
_OWN_FIELDS = {"kind", "v", "number", "order", "time", "recorded", "commitment", "person_id", "host_id"}
_HASH = re.compile(r"[0-9a-f]{16,}")
_CHANCE_LENGTH = 7
# The keys of these are names that a source gave. All other keys are the ledger's.
_KEYED_BY_NAME = {"permissions", "in_force", "last_numbers", "excerpts", "attachments"}
_OTHER_FILES = ("*.toml", "dropped/*.json", "pushes/*.json", "access/*")


@dataclass(frozen=True)
class Place:
    """A row of a table beside the entries, or a file in the ledger's folder, in which the text stays."""

    where: str
    """`table span` and the like, or a file's path within the ledger's folder."""
    key: str | None
    """Which row."""
    fields: tuple[str, ...]


def fields_revealing(selection: Selection, fields: Fields) -> tuple[str, ...]:
    """The fields of a structure that hold the text, nested ones as `authority.label`."""
    given = {name: value for name, value in fields.items() if name not in _OWN_FIELDS}
    if not selection.is_revealed_by(list(given.values())):
        return ()
    return tuple(dict.fromkeys(path for path, text in _leaves(given, "") if _reveals(selection, text)))


def places_revealing(selection: Selection, log: Snapshot, home: Path, freed: set[str]) -> Iterator[Place]:
    """The rows and files that hold the text. `freed` are the pseudonyms that lose their names."""
    for table, key, row in names_beside_entries(log):
        if not (table == "pseudonym" and key in freed) and selection.is_revealed_by(list(row.values())):
            parsed = {name: _parsed(name, value) for name, value in row.items()}
            if fields := fields_revealing(selection, parsed):
                yield Place(f"table {table}", key, fields)
    for path in sorted(path for pattern in _OTHER_FILES for path in home.glob(pattern)):
        with storage_errors(path):
            if path.is_file() and selection.is_revealed_by([path.name, text_of(path.read_bytes())]):
                yield Place(str(path.relative_to(home)), None, ())


def _reveals(selection: Selection, text: str) -> bool:
    if not selection.is_revealed_by(text):
        return False
    # In a hash, only a text that is longer than chance allows counts.
    pieces = [text[at : at + _CHANCE_LENGTH] for at in range(len(text))] if _HASH.fullmatch(text) else []
    return not selection.is_revealed_by(pieces)


def _parsed(column: str, value: str | None) -> object:
    return json.loads(value) if value and column in ("marks", "outline", "facts") else value


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, path)
    elif isinstance(value, dict):
        is_keyed_by_name = path.rpartition(".")[2] in _KEYED_BY_NAME
        for key, member in value.items():
            if is_keyed_by_name:
                yield from _leaves([key, member], path)
            else:
                yield from _leaves(member, f"{path}.{key}" if path else key)
