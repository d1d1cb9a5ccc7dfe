"""Copies records into DuckDB's `events` table."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from ledger.analysis.duck import Connection, escaped
from ledger.events.lines import KINDS
from ledger.store import Record

_CHARACTERS_PER_STATEMENT = 8 * 1024 * 1024


class Feed:
    """Text with a lone surrogate goes in escaped. `restore` undoes that."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._columns = {name: kind for name, kind, *_ in connection.execute("DESCRIBE events").fetchall()}
        self._originals: dict[str, str] = {}

    def add(self, records: Iterable[Record], *, with_calls_content: bool = True) -> None:
        """One parameter of JSON Lines is a hundred times as fast as a parameter for each value."""
        rows = f"SELECT unnest(from_json(line, '{json.dumps(self._columns)}'))"
        statement = f"INSERT INTO events {rows} FROM unnest(string_split(?, chr(10))) AS given(line)"
        for batch in _batches(self._as_line(record, with_calls_content) for record in records):
            self._connection.execute(statement, ["\n".join(batch)])

    def restore(self, value: Any) -> Any:
        return _map_text(value, lambda text: self._originals.get(text, text)) if self._originals else value

    def _as_line(self, record: Record, with_calls_content: bool) -> str:
        kind = record.entry["kind"]
        if kind not in KINDS:  # Its fields may mean something else than ours of the same names.
            row = {
                name: record.entry.get(name) for name in ("id", "kind", "task", "number", "time", "recorded")
            }
        else:
            fields = record.fields if with_calls_content or not kind.startswith("tool.") else record.entry
            row = {name: value for name, value in fields.items() if name in self._columns}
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
            return orjson.dumps(_map_text(row, self._remember)).decode()

    def _remember(self, text: str) -> str:
        self._originals[escaped(text)] = text
        return escaped(text)


def _as_json_text(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # A lone surrogate, or an integer beyond 64 bits.
        return json.dumps(_map_text(value, escaped), ensure_ascii=False, separators=(",", ":"))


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
