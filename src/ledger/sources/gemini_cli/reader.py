"""The reader for Gemini CLI. One log is a session with all its children."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ledger import ids
from ledger.sources.gemini_cli import layout
from ledger.sources.gemini_cli.agent_files import define
from ledger.sources.gemini_cli.hooks import GeminiHooks
from ledger.sources.gemini_cli.layout import RUNTIME, Chat, Chats, Document, project_of, task_of
from ledger.sources.gemini_cli.parser import GeminiParser
from ledger.sources.reader import Caveat, Problem, Reading, Skipped
from ledger.sources.records import Record, as_name, as_time
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.items import Items, Place, Started
from ledger.sources.transcript.reader import LACKS_ORIGINAL, TranscriptReader, counted_if_empty


@dataclass(frozen=True)
class Transcript:
    """One agent's files. Some versions begin another file for the same session."""

    chats: tuple[Chat, ...]
    project: str | None

    @property
    def task(self) -> str:
        return task_of(self.chats[0].id)

    @property
    def parts(self) -> tuple[Path, ...]:
        return tuple(chat.path for chat in self.chats)


class GeminiReader(TranscriptReader[Transcript]):
    """Finds Gemini CLI's sessions, and gives each agent a parser."""

    runtime = RUNTIME
    format = Format(runtimes()[runtime], {"task.ended": 1}, usual_step=0)
    hooks = GeminiHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._chats = Chats()

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        folder = layout.user_folder(home, environment)
        in_sandbox = folder.parent / ".cache/.gemini/tmp"
        return [folder / "tmp", *filter(Path.is_dir, [in_sandbox])]

    @staticmethod
    def is_log(path: Path) -> bool:
        return layout.is_named_like_a_chat(path) or layout.read_chat(path) is not None

    @staticmethod
    def is_side_file(path: Path) -> bool:
        return path.match("tmp/*/logs/session-*.jsonl")

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.match(".gemini/agents/*.md")

    def logs_among(self, files: Sequence[Path]) -> list[Path]:
        self._chats.add(files)
        one_of_each = {
            chat.session if (chat := self._chats.by_path.get(file)) else file: file for file in files
        }
        return [self.files(file)[0] for file in one_of_each.values()]

    def files(self, log: Path) -> list[Path]:
        chats = [chat for agent in self._chats.session_of(log) for chat in agent]
        return [*(chat.path for chat in chats), chats[0].project_file] if chats else [log]

    def virtual(self, file: Path) -> Document | None:
        chat = self._chats.by_path.get(file)
        return Document(file) if chat and chat.is_document else None

    def owners(self, log: Path) -> dict[Path, str]:
        project = {each.chats[0].project_file: each.task for each in self.transcripts(log)[:1]}
        return super().owners(log) | project

    def project(self, log: Path) -> str | None:
        return next((each.project for each in self.transcripts(log)), None)

    def transcripts(self, log: Path) -> list[Transcript]:
        agents = self._chats.session_of(log)
        project = project_of(agents[0][0]) if agents else None
        return [Transcript(tuple(chats), project) for chats in agents]

    def parser(self, transcript: Transcript, seen: set[str]) -> GeminiParser:
        return GeminiParser(transcript.chats, partial(self._begin, transcript))

    def diagnostics(self, transcript: Transcript) -> Iterator[Caveat]:
        for chat in transcript.chats:
            for copy in self._chats.diverging_from(chat):
                yield Caveat(copy.path, f"this copy is not read, although it differs from {chat.path}")

    def read(self, log: Path) -> Reading:
        if self.transcripts(log.absolute()):
            yield from counted_if_empty(super().read(log))
        elif b"\n" in log.read_bytes().strip():
            yield Problem(log, 1, "its first record does not say whose session it is")
        else:
            yield Skipped("logs without a conversation")

    def _begin(self, transcript: Transcript, last_copy: Record | None) -> Items:
        chat = transcript.chats[0]
        origin = self._origin(transcript, last_copy) if last_copy else None
        facts = {
            "runtime": RUNTIME,
            "source_id": as_name(chat.id),
            "conversation": as_name(chat.session),
            "project": transcript.project,
            "forked_from": origin,
        }
        start = Started("", Place(chat.path, 1, chat.started), facts=facts | {"agent": "main"})
        if chat.is_child:
            start.facts, start.parent, start.awaits_spawn = facts, task_of(chat.session), True
            start.define = partial(define, chat, transcript.project, self.agent_files)
        yield start
        if last_copy and not origin:
            yield Caveat(chat.path, LACKS_ORIGINAL)

    def _origin(self, fork: Transcript, last_copy: Record) -> str | None:
        if recorded := self.context.recorded(ids.event_id(fork.task, "task.started", "")):
            return recorded.get("forked_from")
        written = as_time(last_copy["timestamp"])
        holder = written and self._chats.holder_of(last_copy["id"], written)
        return task_of(holder.id) if holder else None
