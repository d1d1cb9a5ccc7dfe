"""The reader for opencode. One log is a top session with all sessions below it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ledger import ids
from ledger.sources.opencode.agent_files import define, is_agent_file
from ledger.sources.opencode.hooks import OpencodePlugin
from ledger.sources.opencode.parser import OpencodeParser
from ledger.sources.opencode.sessions import RUNTIME, SESSION_FILE, Session, Store, databases, tables, task_of
from ledger.sources.reader import Caveat, Reading
from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, as_name, as_text, as_time
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.items import Items, Moved, Place, Started
from ledger.sources.transcript.reader import LACKS_ORIGINAL, TranscriptReader, counted_if_empty

_SUFFIXES = (".db", ".sqlite", ".sqlite3")


@dataclass(frozen=True)
class Transcript:
    """One session's virtual file."""

    task: str
    parts: tuple[Path, ...]
    parent: str | None


class OpencodeReader(TranscriptReader[Transcript]):
    """Finds opencode's databases and their sessions, and gives each session a parser."""

    runtime = RUNTIME
    format = Format(runtimes()[runtime], steps={})
    hooks = OpencodePlugin()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._stores: dict[Path, Store] = {}

    usual_places = staticmethod(databases)
    is_agent_file = staticmethod(is_agent_file)

    @staticmethod
    def is_log(path: Path) -> bool:
        if SESSION_FILE.fullmatch(path.name):
            return not path.parent.is_dir() or path.parent.suffix in _SUFFIXES or _is_named(path.parent)
        if _is_named(path):
            return True
        # Closing another connection to the ledger's own file would release this process's locks on it.
        if path.suffix in _SUFFIXES and path.name != "ledger.db":
            with suppress(Unreadable):
                return tables(path) >= {b"session", b"message", b"part"}
        return False

    def logs_among(self, files: Sequence[Path]) -> list[Path]:
        logs: dict[Path, None] = {}
        for file in files:
            try:
                store = self._store(file)
                names = [file.stem] if _is_session(file) else store.sessions
                logs |= dict.fromkeys(store.sessions[store.top_of(name)].path for name in names)
            except (Unreadable, OSError, *SHAPE_ERRORS):  # Its stamp will fail too, with the cause.
                logs[file] = None
        return list(logs)

    def files(self, log: Path) -> list[Path]:
        return [session.path for session in self._family(log)]

    def virtual(self, file: Path) -> Session | None:
        store = self._stores.get(file.parent)
        return store.sessions.get(file.stem) if store and store.is_database else None

    def project(self, log: Path) -> str | None:
        return self._family(log)[0].directory

    def transcripts(self, log: Path) -> list[Transcript]:
        return [Transcript(task_of(each.path.stem), (each.path,), each.parent) for each in self._family(log)]

    def parser(self, transcript: Transcript, seen: set[str]) -> OpencodeParser:
        return OpencodeParser(
            transcript.task, partial(self._begin, transcript), seen, is_child=bool(transcript.parent)
        )

    def read(self, log: Path) -> Reading:
        return counted_if_empty(super().read(log))

    def _store(self, file: Path) -> Store:
        path = file.parent if _is_session(file) else file
        if path not in self._stores:
            self._stores[path] = Store(path)
        return self._stores[path]

    def _family(self, log: Path) -> list[Session]:
        store = self._store(log)
        if not _is_session(log):
            raise Unreadable(log, None, "could not be listed just now; the next import tries again")
        if log.stem not in store.sessions:
            raise Unreadable(store.path, None, f"holds no session {log.stem}")
        return store.family(store.top_of(log.stem))

    def _begin(self, transcript: Transcript, info: Record, first: Place, last_copy: int | None) -> Items:
        path, project = first.path, as_text(info.get("directory"))
        place = Place(path, first.line, as_time(info["time"]["created"]))
        origin = last_copy and self._origin(transcript, last_copy)
        facts = {
            "runtime": RUNTIME,
            "runtime_version": as_name(info.get("version")),
            "source_id": as_name(path.stem),
            "conversation": as_name(self._store(path).top_of(path.stem)),
            "project": project,
            "forked_from": origin,
        }
        start = Started("", place, facts=facts | {"agent": "main"})
        if transcript.parent:
            start.facts = facts | {"role": as_name(info.get("agent"))}
            start.parent, start.awaits_spawn = task_of(transcript.parent), True
            start.define = partial(define, path.parent, project, self.agent_files)
        yield Moved("", place, folder=info["directory"])
        yield start
        if last_copy and not origin:
            yield Caveat(path, LACKS_ORIGINAL)

    def _origin(self, fork: Transcript, last_copy: int) -> str | None:
        if recorded := self.context.recorded(ids.event_id(fork.task, "task.started", "")):
            return recorded.get("forked_from")
        writer = self._store(fork.parts[0]).writer_of(last_copy)
        return writer and task_of(writer)


def _is_session(path: Path) -> bool:
    return path.suffix == ".jsonl"


def _is_named(path: Path) -> bool:
    """Whether its name is that of opencode's database, so that damage is reported."""
    is_usual = path.name == "opencode.db" or (path.name.startswith("opencode-") and path.suffix == ".db")
    return is_usual or path.name == os.path.basename(os.environ.get("OPENCODE_DB", ""))  # noqa: PTH119
