"""What a runtime's hooks are: where they are set, when they fire, and what their payloads mean."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from ledger.events import Authority, Definition
from ledger.sources.records import Record


@dataclass(frozen=True)
class Hook:
    """One of the runtime's events, and what to do when it fires.

    - import: a turn ended. Import the session in the background.
    - answered: the same and, if it was a child's turn, remember that its parent has an answer coming.
    - capture: a child was spawned. Keep its definition.
    - note: the parent can be spoken to. If an answer is coming and is late, say so.
    """

    event: str
    action: Literal["import", "answered", "capture", "note"]
    matcher: str | None = None
    cue: str | None = None
    """Text in a payload that shows that an answer is coming, even if none was remembered."""


@dataclass(frozen=True)
class Arrival:
    """A moment at which answers reach a task."""

    recipient: str
    senders: frozenset[str] | None = None
    """The runtime's ids of the children whose answers these are. None means all that are waiting."""
    said: str | None = None
    """What the human says at the same moment, which the log does not have yet."""


class Hooks(ABC):
    wanted: ClassVar[tuple[Hook, ...]]
    advice: ClassVar[str | None] = None
    """What the user has to do before installed hooks run."""

    @abstractmethod
    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path: ...

    @abstractmethod
    def commands(self, settings: str) -> list[str]:
        """The commands of all hooks in the settings' text."""

    @abstractmethod
    def merged(self, settings: str, remove: Callable[[str], bool], add: Mapping[Hook, str]) -> str:
        """The settings without the hooks whose commands `remove` picks, and with these."""

    @abstractmethod
    def logs(self, payload: Record) -> list[Path]:
        """The logs of the payload's session and of its children."""

    @abstractmethod
    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        """What the file of the agent that is being spawned says now."""

    @abstractmethod
    def child(self, payload: Record) -> str | None:
        """The task that is being spawned. None if the log does not say yet."""

    @abstractmethod
    def arrival(self, payload: Record) -> Arrival | None: ...

    @abstractmethod
    def reply(self, payload: Record, note: str) -> Record:
        """What to print so that the note reaches the model."""


class JsonHooks(Hooks):
    """The settings and replies that Claude Code defined, and Codex shares."""

    def commands(self, settings: str) -> list[str]:
        groups = (group for groups in _parse(settings).get("hooks", {}).values() for group in groups)
        return [hook.get("command", "") for group in groups for hook in group.get("hooks", ())]

    def merged(self, settings: str, remove: Callable[[str], bool], add: Mapping[Hook, str]) -> str:
        document = _parse(settings)
        events = document.setdefault("hooks", {})
        for event, groups in list(events.items()):
            events[event] = [kept for group in groups if (kept := _without(group, remove)) is not None]
            if groups and not events[event]:
                del events[event]
        for hook, command in add.items():
            matcher = {"matcher": hook.matcher} if hook.matcher else {}
            events.setdefault(hook.event, []).append(
                {**matcher, "hooks": [{"type": "command", "command": command}]}
            )
        if not events:
            del document["hooks"]
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    def reply(self, payload: Record, note: str) -> Record:
        return {
            "hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": note}
        }


def _parse(settings: str) -> Record:
    document: Record = json.loads(settings) if settings.strip() else {}
    return document


def _without(group: Record, remove: Callable[[str], bool]) -> Record | None:
    """None if nothing but removed hooks was in the group."""
    hooks = group.get("hooks", [])
    kept = [hook for hook in hooks if not remove(hook.get("command", ""))]
    if len(kept) == len(hooks):
        return group
    return group | {"hooks": kept} if kept else None
