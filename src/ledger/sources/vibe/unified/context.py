"""The model's context: the messages that its next call would be sent."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ledger.sources.records import Record
from ledger.sources.vibe.tools import parse_arguments
from ledger.sources.vibe.unified.history import join_text, text_parts


@dataclass(frozen=True)
class Call:
    """A tool call in a model's reply."""

    id: str
    name: str
    arguments: Any = field(compare=False)

    @classmethod
    def parse(cls, part: Record) -> Self:
        """Read a call. The journal and the context store the raw arguments under different keys."""
        raw = part["arguments_json"] if "arguments_json" in part else part["arguments"]["raw"]
        return cls(str(part["id"]), part["name"], parse_arguments(raw))


@dataclass(frozen=True)
class Message:
    """One message in the context. The snapshot's and the journal's copies of it compare equal."""

    role: str
    parts: tuple[str, ...]
    calls: tuple[Call, ...]
    entry_id: str | None
    """The history entry of a user's message, if the client named it."""
    answers: str | None
    """The call that a tool's message is the result of."""
    failed: bool
    path: Path = field(compare=False)
    line: int = field(compare=False)
    text: str = field(compare=False)

    @classmethod
    def parse(cls, record: Record, path: Path, line: int) -> Self:
        content = record["content"]
        parts = text_parts(content)
        entry_ids = ((part.get("_meta") or {}).get("vibe_client_message_id") for part in content)
        return cls(
            role=record["role"],
            parts=tuple(parts),
            calls=tuple(Call.parse(part) for part in content if part["type"] == "tool_call"),
            entry_id=next(filter(None, entry_ids), None),
            answers=record.get("tool_call_id"),
            failed=record.get("outcome") == "failure",
            path=path,
            line=line,
            text=join_text(parts),
        )


@dataclass
class ModelContext:
    """The model's messages since the session's start or a compaction."""

    compaction: str | None
    """The history entry of the compaction that this context began with."""
    messages: list[Message | None] = field(default_factory=list)
    """None stands where a damaged record hid one message or more."""

    def extend(self, added: list[Message | None]) -> None:
        """Add what is new since the last model call. A snapshot or a reply may have added some already."""
        overlaps = range(min(len(added), len(self.messages)), 0, -1)
        known = next((count for count in overlaps if self.messages[-count:] == added[:count]), 0)
        self.messages += added[known:]
