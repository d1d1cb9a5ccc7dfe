"""Loads the two files of a Vibe 2.x session."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from ledger.sources.json_lines import read_lines
from ledger.sources.reader import Caveat, Problem
from ledger.sources.records import Record, Unreadable, as_name, as_time, describe, lookup, read_json
from ledger.sources.transcript.items import Place
from ledger.sources.vibe.task import task_of

MESSAGES = "messages.jsonl"
META = "meta.json"


@dataclass(frozen=True)
class Line:
    """One message in `messages.jsonl`."""

    record: Record
    id: str
    place: Place

    @property
    def text(self) -> str:
        content = self.record.get("content")
        if not isinstance(content, str | None):
            raise TypeError("content should be text")
        return content or ""


@dataclass(frozen=True)
class Transcript:
    """A session's `meta.json` and messages."""

    folder: Path
    id: str
    meta: Record
    lines: list[Line]
    diagnostics: list[Problem | Caveat]

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / MESSAGES
        try:
            found = list(read_lines(path))
        except OSError as error:
            raise Unreadable(path, None, describe(error)) from None
        meta = read_json(folder / META)
        if not isinstance(meta, dict) or not isinstance(meta.get("session_id"), str):
            raise Unreadable(folder / META, 1, "names no session_id")
        lines, diagnostics, saved = [], [], _saved_at(meta)
        for index, item in enumerate(found):
            if isinstance(item, tuple):
                number, record = item
                place = Place(path, number, order=(1, saved, index))
                lines.append(Line(record, str(record.get("message_id") or index), place))
            else:
                diagnostics.append(item)
        return cls(folder, meta["session_id"], meta, lines, diagnostics)

    @cached_property
    def task(self) -> str:
        return task_of(self.id)

    @property
    def project(self) -> str | None:
        project: str | None = lookup(self.meta, "environment", "working_directory")
        return project

    @property
    def environment_facts(self) -> Record:
        """Where and for whom it ran, as fields of `task.started`."""
        return {
            "project": self.project,
            "branch": self.meta.get("git_branch"),
            "commit": self.meta.get("git_commit"),
            "person": as_name(self.meta.get("username")),
        }

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.meta.get("tools_available") or ()]

    @cached_property
    def children(self) -> dict[str, Record]:
        """The children that have a log of their own, by the id of the call that made each."""
        return {link["tool_call_id"]: link for link in self.meta.get("child_sessions") or ()}

    @cached_property
    def rewound_children(self) -> list[str]:
        """The children whose call is gone. That is the only trace of a rewind, which cuts the file."""
        if len(self.lines) != self.meta.get("total_messages"):
            return []  # The two files are not from the same moment, or a line is damaged.
        batches = (line.record.get("tool_calls") for line in self.lines)
        calls = (call for batch in batches if isinstance(batch, list) for call in batch)
        present = [call.get("id") for call in calls if isinstance(call, dict)]
        return [link["session_id"] for call, link in self.children.items() if call not in present]


def _saved_at(meta: Record) -> int:
    """The time of the last save, in Unix milliseconds, with which the messages' order begins.

    Messages have no times, and after a rewind new ones take the places of old ones. An event keeps the order
    of its first import, so whatever is written later sorts behind it. Releases whose times have no zone
    cannot rewind.
    """
    saved = as_time(meta.get("end_time"))
    return max(0, int(saved.timestamp() * 1000)) if saved else 0
