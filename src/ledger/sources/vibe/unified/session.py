"""The in-memory form of a session in the unified store."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger.sources.reader import Caveat, Problem, Unrecognised
from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, describe, lookup
from ledger.sources.vibe.task import task_of
from ledger.sources.vibe.unified.context import ModelContext
from ledger.sources.vibe.unified.history import History


@dataclass
class Session:
    """A loaded session: its history, its model contexts, its runtime state and any damage found."""

    folder: Path
    id: str
    history: History = field(default_factory=History)
    contexts: list[ModelContext] = field(default_factory=list)
    """The snapshot's context, and one more for each compaction in the journal."""
    envelope: Record = field(default_factory=dict)
    """What surrounds the history: `session` and `latestTurn`."""
    runtime: Record = field(default_factory=dict)
    receipts: set[str] = field(default_factory=set)
    """The commands that the session accepted."""
    notifications: list[str] = field(default_factory=list)
    """The ids of the notifications that reached the session, whether or not its model saw them."""
    diagnostics: list[Problem | Caveat | Unrecognised] = field(default_factory=list)

    @cached_property
    def task(self) -> str:
        return task_of(self.id)

    @property
    def parent_id(self) -> str | None:
        """The id of the session that spawned it, or that it was forked from."""
        stated = lookup(self.runtime, "identity", "parent_session_id")
        parent = stated or lookup(self.envelope, "session", "parentSessionId")
        return parent if isinstance(parent, str) else None

    @property
    def project(self) -> str | None:
        """The folder in which it began. It may have been moved since."""
        metadata = self.runtime.get("session_metadata")
        project: str | None = lookup(metadata, "origin_cwd") or lookup(metadata, "cwd")
        return project

    @property
    def is_child(self) -> bool:
        kind = lookup(self.runtime, "identity", "kind")
        return kind == "subagent" if kind else self.id.startswith("child-")

    @property
    def is_damaged(self) -> bool:
        return any(isinstance(diagnostic, Problem) for diagnostic in self.diagnostics)

    def try_load(self, path: Path, line: int | None, load: Callable[..., object], *arguments: Any) -> bool:
        """Load one record. If it is damaged, note that, and let the rest of the session load."""
        try:
            load(*arguments)
        except Unreadable as error:
            self.diagnostics.append(error.problem)
        except SHAPE_ERRORS as error:
            self.diagnostics.append(Problem(path, line, describe(error)))
        else:
            return True
        return False

    def replies(self) -> Iterator[tuple[str, bool]]:
        """The text of each reply that the model can still see, and whether it came with tool calls."""
        for context in self.contexts:
            for message in context.messages:
                if message and message.role == "assistant":
                    yield message.text, bool(message.calls)
