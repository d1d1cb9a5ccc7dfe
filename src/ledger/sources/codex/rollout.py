"""Gives the lines of a rollout their order, and tells the thread's own from copies of its parent's."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID

from ledger.sources.codex.thread import Thread
from ledger.sources.json_lines import records
from ledger.sources.records import Record, as_time, lookup
from ledger.sources.transcript.items import Place

MIGRATED = "migrated"


@dataclass(frozen=True)
class Line:
    """One record of a rollout, with its place and its turn."""

    place: Place
    type: str
    """The record's type, followed by those of its payload and item: `event_msg/item_completed/Plan`."""
    payload: Record
    turn: str
    """The turn that began last."""
    layout: str | None

    @property
    def fallback_id(self) -> str:
        """A substitute id for a record that has none: its turn and its time."""
        return f"{self.turn}/{self.place.time}"

    @property
    def item(self) -> Record:
        """The record's item. Older versions log the same fields in the payload itself."""
        item: Record = self.payload.get("item", self.payload)
        return item

    def step(self, step: int) -> Place:
        return replace(self.place, step=step)


def is_migrated(path: Path) -> bool:
    """Whether `codex migrate-rollouts` has rewritten this file. It numbers the items that it makes up."""
    for line, record in records(path):
        if line == 1 and lookup(record, "payload", "history_mode") != "paginated":
            return False
        if item := lookup(record, "payload", "item", "id"):
            return bool(re.fullmatch(r"item-\d+", str(item)))
    return False


class Rollout:
    """One file of a thread."""

    def __init__(self, path: Path, thread: Thread, first: Record, *, migrated: bool) -> None:
        meta = first["payload"]
        self.path, self._thread = path, thread
        self._layout = MIGRATED if migrated else None
        # A migration drops lines, so what is read after it must come after all that was read before.
        self._began = thread.began + migrated
        # It also moves the boundary to the end of the file.
        self._boundary = None if migrated else meta.get("subagent_history_start_ordinal")
        self._has_copy: bool = bool(thread.forked_from) and not meta.get("history_base")
        self._may_be_in_copy: bool = self._has_copy or thread.spawned
        self._turn = ""
        self._last = Place(path, order=(self._began, 0))

    def line(self, number: int, record: Record) -> Line:
        payload, types = record.get("payload") or {}, [record["type"]]
        if types[-1] in ("event_msg", "response_item"):
            types.append(payload["type"])
        if types[-1] == "item_completed":
            types.append(payload["item"]["type"])
        if types[-1] == "task_started":
            self._turn = payload["turn_id"]
        order = (self._began, record.get("ordinal", number))
        self._last = Place(self.path, number, as_time(record.get("timestamp")), order)
        return Line(self._last, "/".join(types), payload, self._turn, self._layout)

    def place_of_damage(self, number: int) -> Place:
        return replace(self._last, line=number).then(9)

    def is_copied(self, record: Record) -> bool:
        self._may_be_in_copy = self._may_be_in_copy and self._continues_copy(record)
        return self._may_be_in_copy

    def _continues_copy(self, record: Record) -> bool:
        """Whether a record is still copied history.

        Older forks mark no boundary, but ids hold their times.
        """
        if self._boundary is not None:
            return bool(record["ordinal"] < self._boundary)
        self._has_copy |= bool(record["type"] == "session_meta")
        if (turn := lookup(record, "payload", "turn_id")) is None:
            return self._has_copy
        made, began = _made_at(turn), _made_at(self._thread.id)
        if made is None or began is None:
            if self._has_copy:
                raise ValueError("its turn id does not tell whether the turn was copied")
            return False
        self._has_copy |= made < began
        return made < began


def _made_at(identifier: str) -> int | None:
    """The milliseconds that a version 7 UUID begins with (RFC 9562, section 5.7)."""
    try:
        parsed = UUID(identifier)
    except ValueError:
        return None
    return parsed.int >> 80 if parsed.version == 7 else None
