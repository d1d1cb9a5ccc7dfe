"""The interface to a runtime's hooks: where they are set, when they fire, and what their payloads mean."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from ledger.events import Authority, Definition
from ledger.sources.records import Record, as_plain_json, comments_in

_MEMBER = re.compile(r'[\s,]*("(?:[^"\\]|\\.)*")\s*:\s*')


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
    """Keywords, separated by `|`. A payload with one of them may bring an answer that no hook remembered."""
    optional: bool = False
    """Whether an installation works without it, as one made by an earlier version does."""


class Installed(NamedTuple):
    """A hook as it appears in the runtime's settings."""

    event: str
    command: str


HookFilter = Callable[[Installed], bool]


class UnlinkedChild(NamedTuple):
    """A child of a top task that the log links to its spawning call only after the hook has returned."""

    task: str
    agent: str | None
    call: str
    """The id of the `tool.called` that waits for it."""


@dataclass(frozen=True)
class Arrival:
    """The answers that are reaching a task as a hook fires."""

    recipient: str
    senders: frozenset[str] | None = None
    """The runtime's ids of the children whose answers these are. None means all that are waiting."""
    said: tuple[str, ...] = ()
    """The human's messages that arrive with them, and are not in the log yet."""
    unlinked: UnlinkedChild | None = None
    look_again: bool = False
    """Whether only the next hook may be able to tell that an answer was late, or to say so."""


class Hooks(ABC):
    """One runtime's hook support: edits its settings file and interprets its payloads."""

    wanted: ClassVar[tuple[Hook, ...]]

    @abstractmethod
    def settings_file(self, home: Path, environment: Mapping[str, str]) -> Path: ...

    def supported(self, home: Path, environment: Mapping[str, str]) -> tuple[Hook, ...]:
        """The wanted hooks that the user's version of the runtime can take."""
        return self.wanted

    def obstacles(
        self, home: Path, environment: Mapping[str, str], settings: str, ours: HookFilter
    ) -> list[str]:
        """The reasons, found in its settings, why the runtime will not run our hooks."""
        return []

    @abstractmethod
    def installed(self, settings: str) -> list[Installed]:
        """All hooks in the settings' text."""

    @abstractmethod
    def merged(self, settings: str, remove: HookFilter, add: Mapping[Hook, str]) -> str:
        """The settings without the hooks that `remove` picks, and with these. Empty to delete the file."""

    @abstractmethod
    def logs(self, payload: Record) -> list[Path]:
        """The logs from which the payload's whole session can be read. Empty if none is written yet."""

    def expects_log(self, payload: Record) -> bool:
        """Whether it is a failure if the session has no log."""
        return True

    def ends_turn(self, payload: Record) -> bool:
        """Whether all agents of the session have stopped, where its log does not say so itself."""
        return False

    @abstractmethod
    def definition(self, payload: Record) -> tuple[Definition, Authority] | None:
        """What the file of the agent that is being spawned says now."""

    @abstractmethod
    def child(self, payload: Record) -> str | None:
        """The task that is being spawned. None if the log does not say yet."""

    @abstractmethod
    def arrival(self, payload: Record) -> Arrival | None:
        """The answers that reach a task as this hook fires, if any can."""

    @abstractmethod
    def reply(self, payload: Record, note: str) -> Record:
        """What to print so that the note reaches the model."""


class JsonHooks(Hooks):
    """Hook support for the JSON settings and replies that Claude Code, Codex and Gemini CLI share."""

    allows_comments: ClassVar[bool] = False

    def installed(self, settings: str) -> list[Installed]:
        return [
            Installed(event, hook.get("command", ""))
            for event, groups in _events_in(self._parse(settings)).items()
            for group in groups
            for hook in group.get("hooks", ())
        ]

    def merged(self, settings: str, remove: HookFilter, add: Mapping[Hook, str]) -> str:
        document = self._parse(settings)
        events = document.setdefault("hooks", {})
        for event, groups in _events_in(document).items():
            events[event] = [kept for group in groups if (kept := _without(event, group, remove)) is not None]
            if groups and not events[event]:
                del events[event]
        for hook, command in add.items():
            matcher = {"matcher": hook.matcher} if hook.matcher else {}
            events.setdefault(hook.event, []).append(
                {**matcher, "hooks": [{"type": "command", "command": command}]}
            )
        if self.allows_comments and as_plain_json(settings) != settings:
            return _with_hooks(settings, events)
        if not events:
            del document["hooks"]
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    def reply(self, payload: Record, note: str) -> Record:
        return {
            "hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": note}
        }

    def _parse(self, settings: str) -> Record:
        text = as_plain_json(settings) if self.allows_comments else settings
        document: Record = json.loads(text) if text.strip() else {}
        return document


def _events_in(document: Record) -> Record:
    """The groups of hooks by event. Earlier versions of Gemini CLI kept their switches among them."""
    switches = ("enabled", "disabled", "notifications")
    return {event: groups for event, groups in document.get("hooks", {}).items() if event not in switches}


def _with_hooks(settings: str, events: Record) -> str:
    """The text with another value for `hooks`, in which the comments of the former one come first."""
    plain, decoder = as_plain_json(settings), json.JSONDecoder()
    value = json.dumps(events, indent=2, ensure_ascii=False).replace("\n", "\n  ")
    if not plain.strip():
        return f'{settings}\n{{\n  "hooks": {value}\n}}\n'
    first = end = plain.index("{") + 1
    while member := _MEMBER.match(plain, end):
        _, end = decoder.raw_decode(plain, member.end())
        if json.loads(member[1]) == "hooks":
            comments = "".join(f"\n    {each}" for each in comments_in(settings[member.end() : end]))
            members = "\n  }" if comments and not events else value[1:]
            return f"{settings[: member.end()]}{{{comments}{members}{settings[end:]}"
    return f'{settings[:first]}\n  "hooks": {value}{"," * (end > first)}{settings[first:]}'


def _without(event: str, group: Record, remove: HookFilter) -> Record | None:
    """The group without the hooks that `remove` selects. None if that empties it."""
    hooks = group.get("hooks", [])
    kept = [hook for hook in hooks if not remove(Installed(event, hook.get("command", "")))]
    if len(kept) == len(hooks):
        return group
    return group | {"hooks": kept} if kept else None
