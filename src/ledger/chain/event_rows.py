"""Turns records into rows of DuckDB's `events`."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import orjson

from ledger.chain.duck import Connection, columns_of_events
from ledger.events.originals import ORIGINAL_KINDS
from ledger.events.parsing import KINDS
from ledger.store import Record
from ledger.text import escape_surrogates

_CHARACTERS_PER_STATEMENT = 8 * 1024 * 1024
_WITHOUT_BEARING = ("tool.called", "tool.returned", "usage.recorded")
"""Their content has no bearing on a chain."""


class EventRows:
    """Encodes records as JSON Lines for DuckDB. Lone surrogates are escaped, and `restore` undoes that."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._columns = columns
        self._originals: dict[str, str] = {}

    def lines(self, records: Iterable[Record], *, with_calls_content: bool = True) -> Iterator[str]:
        events = (record for record in records if record.kind not in ORIGINAL_KINDS)
        return (self._as_line(record, with_calls_content) for record in events)

    def rows_from(self, parameter: str) -> str:
        """SQL that parses JSON Lines in one parameter: 100 times as fast as one for each value."""
        lines = f"SELECT unnest(string_split({parameter}::VARCHAR, chr(10))) AS line"
        return (
            f"SELECT unnest(from_json(line, '{json.dumps(self._columns)}')) FROM ({lines}) WHERE line != ''"
        )

    def restore(self, value: Any) -> Any:
        return _map_text(value, lambda text: self._originals.get(text, text)) if self._originals else value

    def _as_line(self, record: Record, with_calls_content: bool) -> str:
        kind = record.kind
        if kind not in KINDS:  # Its fields may mean something else than ours of the same names.
            row = {
                name: record.entry.get(name) for name in ("id", "kind", "task", "number", "time", "recorded")
            }
        else:
            fields = record.fields if with_calls_content or kind not in _WITHOUT_BEARING else record.entry
            row = {name: value for name, value in fields.items() if name in self._columns}
        if kind == "events.dropped":  # Under its own name, it would hide the view.
            row["dropped_revisions"] = record.entry.get("revisions")
        if "arguments" in row:
            row["arguments"] = _as_json_text(row["arguments"])
        row |= {"position": record.position, "erased": record.content_state == "erased"}
        if record.entry.get("withheld"):
            # To a rule, content that was never stored is as unknown as erased content. So is the source,
            # which has no fingerprint to be checked against.
            row |= {"erased": True, "source": None}
        try:
            return orjson.dumps(row).decode()
        except TypeError:
            return orjson.dumps(_map_text(row, self._escape)).decode()

    def _escape(self, text: str) -> str:
        self._originals[escape_surrogates(text)] = text
        return escape_surrogates(text)


def insert_events(connection: Connection, records: Iterable[Record]) -> None:
    event_rows = EventRows(columns_of_events(connection))
    for batch in _batches(event_rows.lines(records)):
        connection.execute(f"INSERT INTO events {event_rows.rows_from('?')}", ["\n".join(batch)])


def _as_json_text(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # A lone surrogate, or an integer beyond 64 bits.
        return json.dumps(_map_text(value, escape_surrogates), ensure_ascii=False, separators=(",", ":"))


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size >= _CHARACTERS_PER_STATEMENT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(name): _map_text(member, change) for name, member in value.items()}
    if isinstance(value, list):
        return [_map_text(member, change) for member in value]
    return change(value) if isinstance(value, str) else value
