"""Finds Gemini CLI's chat files, and groups them into sessions by the ids in their first records."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger import ids
from ledger.limits import MAX_EVENT_BYTES
from ledger.sources.json_lines import DECOMPRESSION_ERRORS, SUFFIXES, open_log, records
from ledger.sources.reader import FileState
from ledger.sources.records import Record, as_time, decode_utf8

RUNTIME = "gemini-cli"
_HEAD_BYTES = 1024
_DOCUMENT = re.compile(r'\{([ \r]*\n|.*"messages":)')
_FIELD = re.compile(r'"(sessionId|projectHash|startTime|kind)":\s*"([^"]*)"')
_ID = re.compile(r"\w[\w.-]{0,199}")
_USUAL_NAME = re.compile(r"session-.*\.jsonl?")


def task_of(session: str) -> str:
    return ids.task_id(RUNTIME, session)


def user_folder(home: Path, environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or home, ".gemini").expanduser()


@dataclass(frozen=True)
class Chat:
    """One file, and what its first record says."""

    path: Path
    id: str
    started: datetime | None
    is_child: bool
    is_document: bool
    """Whether it has the older form: one JSON document, which is written anew for each message."""

    @property
    def session(self) -> str:
        """The id of the top session. Only its folder names a child's."""
        return self.path.parent.name if self.is_child else self.id

    @property
    def folder(self) -> Path:
        """The project's `chats`."""
        return self.path.parent.parent if self.is_child else self.path.parent

    @property
    def start_ms(self) -> int:
        return max(round(self.started.timestamp() * 1000), 0) if self.started else 0

    @property
    def project_file(self) -> Path:
        return self.folder.parent / ".project_root"


def read_chat(path: Path) -> Chat | None:
    if not path.name.endswith((*SUFFIXES, ".json")):
        return None
    with suppress(*DECOMPRESSION_ERRORS), open_log(path) as file:
        head = decode_utf8(file.read(_HEAD_BYTES), "replace").lstrip()
        is_document = bool(_DOCUMENT.match(head))
        first = head.partition('"messages":' if is_document else "\n")[0]
        stated = dict(_FIELD.findall(first))
        if _ID.fullmatch(session := stated.get("sessionId", "")) and "projectHash" in stated:
            is_child = stated.get("kind") == "subagent"
            return Chat(path, session, as_time(stated.get("startTime")), is_child, is_document)
    return None


def is_named_like_a_chat(path: Path) -> bool:
    return path.parent.name == "chats" and bool(_USUAL_NAME.fullmatch(path.name))


def project_of(chat: Chat) -> str | None:
    with suppress(OSError):
        return decode_utf8(chat.project_file.read_bytes(), "replace").strip() or None
    return None


@dataclass(frozen=True)
class Document:
    """A chat of the older form, as a virtual file with one record."""

    path: Path
    only_grows = False

    @property
    def state(self) -> FileState:
        return FileState.of(self.path)

    def lines(self, skip: int = 0) -> Iterator[bytes]:
        with open_log(self.path) as file:
            text = file.read(MAX_EVENT_BYTES + 1)
        # The originals of a file with such a name are split at line ends.
        is_renamed = self.path.suffix != ".json" and len(text) <= MAX_EVENT_BYTES
        yield from [re.sub(rb"\r?\n\s*", b"", text) + b"\n" if is_renamed else text][skip:]


class Chats:
    """The chats among some files and beside them, by session."""

    def __init__(self) -> None:
        self.by_path: dict[Path, Chat] = {}
        self._by_session: dict[str, list[Chat]] = defaultdict(list)
        self._searched: set[Path] = set()

    def add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):  # Gemini CLI deletes a session that was left empty.
                if path not in self.by_path and (chat := read_chat(path)):
                    self.by_path[path] = chat
                    self._by_session[chat.session].append(chat)

    def session_of(self, path: Path) -> list[list[Chat]]:
        """The files of each agent of a file's session, oldest first, and the top agent before the others."""
        self.add([path])
        if not (chat := self.by_path.get(path)):
            return []
        for folder in {chat.folder, chat.folder / chat.session} - self._searched:
            self._searched.add(folder)
            with suppress(OSError):
                self.add(filter(os.path.isfile, sorted(folder.iterdir())))
        copies: dict[tuple[bool, int, str], list[Chat]] = defaultdict(list)
        for each in self._by_session[chat.session]:
            copies[each.is_child, each.start_ms, each.id].append(each)
        agents: dict[str, list[Chat]] = defaultdict(list)
        for _, same in sorted(copies.items()):
            agents[same[0].id].append(same[0] if len(same) == 1 else max(same, key=_completeness))
        return list(agents.values())

    def diverging_from(self, chat: Chat) -> Iterator[Chat]:
        """The other copies of a chat that are more than an earlier state of it."""
        for copy in self._by_session[chat.session]:
            if copy != chat and (copy.id, copy.started) == (chat.id, chat.started) and not copy.is_document:
                with suppress(OSError):
                    if any(a != b for a, b in zip(_records_of(copy), _records_of(chat), strict=False)):
                        yield copy

    def holder_of(self, message: str, written: datetime) -> Chat | None:
        """The chat in which a message was written. A copy in a fork keeps its id and its time."""
        earlier = (each for each in self.by_path.values() if each.started and each.started <= written)
        for chat in sorted((each for each in earlier if not each.is_child), key=lambda each: -each.start_ms):
            with suppress(OSError, *DECOMPRESSION_ERRORS), open_log(chat.path) as file:
                if any(message.encode(errors="replace") in line for line in file):
                    return chat
        return None


def _completeness(chat: Chat) -> tuple[bool, int, bool]:
    """Resuming a document copies it into a file of lines, and leaves it behind."""
    lines = 0
    with suppress(OSError, *DECOMPRESSION_ERRORS), open_log(chat.path) as file:
        lines = sum(1 for _ in file)
    return not chat.is_document, lines, project_of(chat) is not None


def _records_of(chat: Chat) -> Iterator[Record]:
    return (record for _, record in records(chat.path))
