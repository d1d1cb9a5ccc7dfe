"""The texts that a search looks in: instructions, the arguments and targets of calls, and answers.

Each task's are stored in one case and in one piece, so that looking through them takes one decompression
and one `bytes.find`. That needs a third of the space of a trigram index, and no time to build.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ledger.entry_fields import time_in, to_microseconds
from ledger.readmodel.database import Database, unpacker
from ledger.store import Record
from ledger.text import escape_surrogates

# UTF-8 has neither byte, so no match runs from one text into the next.
_BETWEEN_TEXTS, _BETWEEN_ENTRIES = b"\xff", b"\xfe"


class Place(NamedTuple):
    """An entry that has a text. Its time, in microseconds, is that of recording if the source gave none."""

    task: str
    position: int
    time: int
    step: int


def texts_of(record: Record) -> list[str]:
    """The texts of a revision, a call or a result, in the order in which they stand."""
    content = record.content
    if record.kind == "task.revised":
        return [record.instructions or ""]
    if record.kind == "tool.called":
        return [*values_in(content.get("arguments")), *content.get("targets", ())]
    return list(values_in([content.get("text"), _without_sizes(content.get("envelope", {}))]))


def folded(text: str) -> str:
    """The text in the one case in which texts are compared."""
    return text.upper() if text.isascii() else escape_surrogates(text).lower().upper()


def encoded(records_and_steps: Iterable[tuple[Record, int]]) -> tuple[bytes, bytes]:
    """A task's texts, and in JSON the places of their entries."""
    texts, places = [], []
    for record, step in records_and_steps:
        texts.append(_BETWEEN_TEXTS.join(folded(text).encode() for text in texts_of(record)))
        time = time_in(record.entry) or time_in({"time": record.recorded})
        places.append((record.position, to_microseconds(time), step))
    return _BETWEEN_ENTRIES.join(texts), json.dumps(places).encode()


def places_with(model: Database, wanted: Collection[str], among_tasks: str = "tasks") -> Iterator[Place]:
    """The entries that hold any of these texts, in any case. `among_tasks` is a table or a query."""
    needles, unpack = {folded(text).encode() for text in wanted}, unpacker()
    query = f"SELECT task, texts, places FROM passages WHERE task IN (SELECT task FROM {among_tasks})"
    for task, packed, places in model.connection.execute(query):
        texts = unpack(packed)
        if found := [needle for needle in needles if needle in texts]:
            for text, place in zip(texts.split(_BETWEEN_ENTRIES), json.loads(unpack(places)), strict=True):
                if any(needle in text for needle in found):
                    yield Place(task, *place)


def _without_sizes(envelope: dict[str, Any]) -> dict[str, Any]:
    return envelope | {"evidence": [cited | {"size": None} for cited in envelope.get("evidence", ())]}


def values_in(value: Any) -> Iterator[str]:
    """The strings, numbers and booleans in a JSON value. Keys are left out."""
    waiting = [value]
    while waiting:
        match value := waiting.pop():
            case str():
                yield value
            case dict() | list():
                waiting.extend(reversed(value.values() if isinstance(value, dict) else value))
            case int() | float():
                yield json.dumps(value)
