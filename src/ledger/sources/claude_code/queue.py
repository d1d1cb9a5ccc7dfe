"""Replays Claude Code's message queue. Until 2.1.59, it is the only record of a mid-turn message."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ledger.sources.claude_code.messages import Notice, read_messages, text_of
from ledger.sources.transcript.items import Place


@dataclass
class Queued:
    """A message in the queue."""

    record: str
    place: Place
    content: Any
    """None if the log does not have it."""
    is_old: bool = False
    """Whether a turn has begun without it, as after a restart."""

    @cached_property
    def text(self) -> str:
        return text_of(self.content or "")

    @cached_property
    def is_notice(self) -> bool:
        return _is_notice(self.text)


class Queue:
    """The messages that arrived while the agent worked, and those that a running turn has taken."""

    def __init__(self) -> None:
        self._waiting: list[Queued] = []
        self._taken: list[Queued] = []
        self._dequeued = 0

    def apply(self, operation: str, entry: Queued) -> None:
        match operation:
            case "enqueue":
                self._waiting.append(entry)
            case "dequeue":  # It begins a turn, and so gets a record of its own.
                self._dequeued += 1
            case "popAll":  # The human took it back to edit it.
                self._waiting = [each for each in self._waiting if not _is_taken_back(each, entry)]
            case "remove":
                taken = self._pop(entry.text) or entry
                # It keeps the time at which it was queued, and takes the place at which the model got it.
                self._taken.append(replace(taken, place=entry.place.at(taken.place.time)))

    def note_message(self, text: str) -> None:
        """Drop the queue's copy of a message that has a record of its own."""
        dequeued, self._dequeued = self._dequeued, 0
        for entries in (self._taken, self._waiting):
            if same := next((each for each in entries if each.text.strip() == text.strip()), None):
                entries.remove(same)
                self._dequeued = max(dequeued - 1, 0)
                return
        if dequeued and not _is_notice(text) and not all(each.is_notice for each in self._waiting):
            self._pop("")  # A command is logged with other text than it was queued with.
        for entry in self._waiting:
            entry.is_old = True

    def take(self) -> list[Queued]:
        """What was taken into the running turn since the last call."""
        taken, self._taken = self._taken, []
        return taken

    def _pop(self, text: str) -> Queued | None:
        """Remove the entry with this text. Without a text, guess: the human's messages go first, in order."""
        entries = [each for each in self._waiting if not text or each.text == text]
        if first := min(entries, key=lambda each: (each.is_notice, each.is_old), default=None):
            self._waiting.remove(first)
        return first


def _is_notice(text: str) -> bool:
    return any(isinstance(each, Notice) for each in read_messages({}, text, in_child=False))


def _is_taken_back(entry: Queued, operation: Queued) -> bool:
    return entry.text == operation.text if operation.text else not entry.is_notice
