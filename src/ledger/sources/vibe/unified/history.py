"""A session's history entries, and an order for them that outlasts growth, compaction and rewind."""

from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.records import Record, as_time
from ledger.sources.transcript.items import Place

Key = tuple[int, int]
"""The latest `createdAt` so far, and a count among entries that share it."""
START: Key = (0, 0)


class Phase(IntEnum):
    """The order of the events that share one key."""

    ENTRY = 1
    CONTEXT = 2
    END_OF_TURN = 3


def text_parts(content: list[Record]) -> list[str]:
    return [part["text"] for part in content if part["type"] == "text"]


def join_text(parts: list[str]) -> str:
    return "\n\n".join(parts)


@dataclass(frozen=True)
class Entry:
    """One entry of the history: a message, an effect (a tool call) or a checkpoint."""

    record: Record
    path: Path
    line: int
    id: str
    type: str
    created: int
    text: str
    key: Key = START
    previous_key: Key = START

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, as_time(self.created), (*self.key, Phase.ENTRY))

    @property
    def is_copy(self) -> bool:
        """Whether a fork copied it from another session."""
        return self.id.startswith("imported-")

    @property
    def is_instruction(self) -> bool:
        return self.record.get("role") == "user" and self.record.get("source") in ("turn_start", "turn_steer")

    @property
    def is_compaction(self) -> bool:
        """Whether this is a finished compaction.

        A running or failed one has no summary, and dropped nothing.
        """
        details = self.record.get("details")
        summarised = isinstance(details, dict) and details.get("summaryLength") is not None
        return self.record.get("kind") == "compaction" and summarised

    @property
    def is_fixed(self) -> bool:
        """Whether it keeps its place and time. Notices are removed, and streamed text is dated anew."""
        return self.is_instruction or self.type in ("effect", "checkpoint")


class History:
    """The entries by id, in the order in which Vibe shows them."""

    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._ordered: dict[str, Entry] | None = None

    def put(self, record: Record, path: Path, line: int) -> None:
        """Append an entry, or replace it where it stands."""
        id, type, created = record["id"], record["type"], record["createdAt"]
        if not (isinstance(id, str) and isinstance(type, str)):
            raise TypeError("an entry's id and type should be text")
        if not (isinstance(created, int) and 0 <= created <= MAX_ENTRY_INTEGER):
            raise ValueError("createdAt should be in Unix milliseconds")
        text = join_text(text_parts(record["content"])) if type == "message" else ""
        self._entries[id] = Entry(record, path, line, id, type, created, text)
        self._ordered = None

    def remove(self, id: str) -> None:
        self._entries.pop(id, None)
        self._ordered = None

    def clear(self) -> None:
        self._entries.clear()
        self._ordered = None

    def last_compaction(self) -> str | None:
        return next((entry.id for entry in reversed(self._entries.values()) if entry.is_compaction), None)

    @property
    def entries(self) -> dict[str, Entry]:
        """The entries with their keys. One that is not fixed has the key of the last that is.

        An index would not do: a rewind frees indexes for later entries, and notices come and go.
        """
        if self._ordered is None:
            self._ordered, key = {}, START
            for entry in self._entries.values():
                previous = key
                if entry.is_fixed:
                    key = (entry.created, 0) if entry.created > key[0] else (key[0], key[1] + 1)
                self._ordered[entry.id] = replace(entry, key=key, previous_key=previous)
        return self._ordered
