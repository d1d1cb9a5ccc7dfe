"""Looks in a log for the record that an event was read from, without the help of any reader.

That tells what an earlier edition of a reader misread, which is still there, from what somebody removed.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ledger.entry_fields import Fields
from ledger.sources.json_lines import SUFFIXES, records
from ledger.sources.reader import VirtualFile
from ledger.sources.records import Record, as_time, lookup

Virtual = Callable[[Path], VirtualFile | None]

_TEXT_FIELDS = ("instructions", "text", "arguments", "output", "error")
_BETWEEN_WORDS = re.compile(r"\[REDACTED:[\w-]+\]|\W+")


def name_of(path: str | Path) -> str:
    """A file's name without folder or compression suffix, which survives a move."""
    return Path(path).name.removesuffix(".zst").removesuffix(".gz")


class SourceRecords:
    """The records in a log's files that are on the same line, or have the same time, as some events."""

    def __init__(self, files: Iterable[Path], events: Iterable[Fields], virtual: Virtual) -> None:
        events = list(events)
        names = {name_of(event["source"]["path"]) for event in events}
        lines, times = {event["source"].get("line") for event in events}, set(map(_time_of, events))
        self._on_line: dict[tuple[str, int], list[Record]] = defaultdict(list)
        self._at_time: dict[tuple[str, datetime | None], list[Record]] = defaultdict(list)
        for file in files:
            if (name := name_of(file)) in names and file.name.endswith(SUFFIXES):
                for line, record in records(file, virtual(file)):
                    if line in lines:
                        self._on_line[name, line].append(record)
                    if (time := as_time(record.get("timestamp"))) in times:
                        self._at_time[name, time].append(record)

    def has(self, event: Fields) -> bool:
        """Whether its record is anywhere in its file. A rewriting by the runtime moves lines."""
        same_time = self._at_time[name_of(event["source"]["path"]), _time_of(event)]
        return _contain_words(same_time, event) or (bool(_words_in(event)) and self.has_in_place(event))

    def has_in_place(self, event: Fields) -> bool:
        """Whether the event's record is still on its line.

        The time must match too: after a removal another record is on that line, and may repeat the words.
        """
        source = event["source"]
        on_line = self._on_line[name_of(source["path"]), source.get("line")]
        return _contain_words([record for record in on_line if not _is_of_another_time(record, event)], event)


def may_have_given(line: str, event: Fields) -> bool:
    """Whether a line can be the one that an event was read from. An answer's words may span several."""
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line), dict) and _is_of_another_time(record, event):
            return bool(_words_in(event)) and _contain_words([record], event)
    return True


def _is_of_another_time(record: Record, event: Fields) -> bool:
    """Whether neither of the record's times is the event's. Codex logs a call's end and its start."""
    times = as_time(record.get("timestamp")), as_time(lookup(record, "payload", "started_at_ms"))
    return bool(times[0] and _time_of(event)) and _time_of(event) not in times


def _time_of(event: Fields) -> datetime | None:
    return as_time(event.get("time"))


def _contain_words(found: list[Record], event: Fields) -> bool:
    text = " ".join(text for record in found for text in _texts_in(record))
    # A record can hold JSON within a string, where other letters than ASCII's may be escaped.
    return bool(found) and all(word in text or json.dumps(word)[1:-1] in text for word in _words_in(event))


def _words_in(event: Fields) -> set[str]:
    texts = (text for name in _TEXT_FIELDS for text in _texts_in(event.get(name)))
    return {word for text in texts for word in _BETWEEN_WORDS.split(text) if word}


def _texts_in(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case str(text):
                yield text
            case dict(members):
                waiting += members.values()
            case list(members):
                waiting += members
