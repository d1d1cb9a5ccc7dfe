"""The arguments and targets of calls, in which `why` and the audit look for the names of files.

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
BETWEEN_TEXTS, BETWEEN_ENTRIES = b"\xff", b"\xfe"


class Place(NamedTuple):
    """A call that has a text. Its time, in microseconds, is that of recording if the source gave none."""

    task: str
    position: int
    time: int
    step: int


def call_texts(record: Record) -> list[str]:
    """The values of a call's arguments, and its targets."""
    return [*values_in(record.content.get("arguments")), *record.content.get("targets", ())]


def folded(text: str) -> str:
    """The text in the one case in which texts are compared."""
    return text.upper() if text.isascii() else escape_surrogates(text).lower().upper()


def encoded(records_and_steps: Iterable[tuple[Record, int]]) -> tuple[bytes, bytes]:
    """The texts of a task's calls, and in JSON their places."""
    texts, places = [], []
    for record, step in records_and_steps:
        texts.append(BETWEEN_TEXTS.join(folded(text).encode() for text in call_texts(record)))
        time = time_in(record.entry) or time_in({"time": record.recorded})
        places.append((record.position, to_microseconds(time), step))
    return BETWEEN_ENTRIES.join(texts), json.dumps(places).encode()


def places_with(model: Database, wanted: Collection[str], among_tasks: str = "tasks") -> Iterator[Place]:
    """The calls that hold any of these texts, in any case. `among_tasks` is a table or a query."""
    needles, unpack = {folded(text).encode() for text in wanted}, unpacker()
    query = f"SELECT task, texts, places FROM passages WHERE task IN (SELECT task FROM {among_tasks})"
    for task, packed, places in model.connection.execute(query):
        texts = unpack(packed)
        if found := [needle for needle in needles if texts and needle in texts]:
            for text, place in zip(texts.split(BETWEEN_ENTRIES), json.loads(unpack(places)), strict=True):
                if any(needle in text for needle in found):
                    yield Place(task, *place)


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
