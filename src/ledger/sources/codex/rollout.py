"""Streams one rollout file, leaving out the history that a fork copied into it."""

from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from ledger.sources.codex.thread import Line, Thread, task_of
from ledger.sources.reader import Caveat, Problem
from ledger.sources.records import MISSHAPEN, Record, Unreadable, as_time, describe, lookup, read_lines


def read_thread(path: Path) -> Thread | None:
    """Whose rollout this is, from its first line alone. None if that cannot be read, or not yet."""
    try:
        first = next(own_lines(path), None)
        return Thread.of(first.payload) if isinstance(first, Line) else None
    except (Unreadable, OSError, *MISSHAPEN):
        return None


def own_lines(path: Path) -> Iterator[Line | Problem | Caveat]:
    """Yield the first `session_meta`, then all that the thread itself did."""
    if path.suffix != ".jsonl":
        raise Unreadable(path, None, "a compressed rollout; unpack a copy and import that")
    rollout = None
    for entry in read_lines(path):
        if rollout is None and not isinstance(entry, Caveat):
            rollout = _Rollout(path, *_first(path, entry))
            yield rollout.first
        elif rollout and isinstance(entry, tuple):
            yield from rollout.own(*entry)
        elif not isinstance(entry, tuple):
            yield entry


def _first(path: Path, entry: tuple[int, Record] | Problem) -> tuple[int, Record]:
    # No later `session_meta` can stand in for it: that would be the copy of an ancestor's.
    match entry:
        case number, {"type": "session_meta", "payload": {"id": str()}} as record:
            return number, record
    cause = entry.cause if isinstance(entry, Problem) else "not a session_meta"
    raise Unreadable(path, 1, f"{cause}; without it, the thread's own records cannot be told from copies")


class _Rollout:
    def __init__(self, path: Path, number: int, record: Record) -> None:
        self._path = path
        self._meta = meta = record["payload"]
        self._task = task_of(meta["id"])
        # A revert carries the thread on in a new file, whose ordinals repeat those that it dropped.
        began = as_time(record.get("timestamp"))
        self._began = round(began.timestamp() * 1000) if began else 0
        self._in_copy = bool(meta.get("forked_from_id")) and not meta.get("history_base")
        self._turn = ""
        self.first = self._line(number, record)

    def own(self, number: int, record: Record) -> Iterator[Line | Problem]:
        try:
            self._in_copy = self._in_copy and self._is_copied(record)
            if not self._in_copy:
                yield self._line(number, record)
        except MISSHAPEN as error:
            yield Problem(self._path, number, describe(error))

    def _is_copied(self, record: Record) -> bool:
        if (boundary := self._meta.get("subagent_history_start_ordinal")) is not None:
            return bool(record["ordinal"] < boundary)
        # Older forks mark no boundary, but ids tell when they were made, even if the original is gone.
        turn = lookup(record, "payload", "turn_id")
        return turn is None or _made_at(turn) < _made_at(self._meta["id"])

    def _line(self, number: int, record: Record) -> Line:
        payload, types = record.get("payload") or {}, [record["type"]]
        if types[-1] in ("event_msg", "response_item"):
            types.append(payload["type"])
        if types[-1] == "item_completed":
            types.append(payload["item"]["type"])
        if types[-1] == "task_started":
            self._turn = payload["turn_id"]
        time, order = as_time(record.get("timestamp")), (self._began, record.get("ordinal", number))
        return Line(self._task, self._path, number, time, order, "/".join(types), payload, self._turn)


def _made_at(identifier: str) -> int:
    """The milliseconds that a version 7 UUID begins with (RFC 9562, section 5.7)."""
    parsed = UUID(identifier)
    if parsed.version != 7:
        raise ValueError("its turn id does not tell whether the turn was copied")
    return parsed.int >> 80
