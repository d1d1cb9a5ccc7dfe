"""Finds the files of a Claude Code session by its id, since they move, split and go missing."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from operator import attrgetter
from pathlib import Path

from ledger import ids
from ledger.sources.json_lines import SUFFIXES, read_lines, records
from ledger.sources.records import Record

RUNTIME = "claude-code"

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RECORDS_TO_RECOGNISE = 8
# A session's file can begin with any number of these records, which do not name the session.
_PREFACE = ("summary", "file-history-snapshot")


def task_of(session: str, agent: str | None = None) -> str:
    return ids.task_id(RUNTIME, session, agent) if agent else ids.task_id(RUNTIME, session)


def first_stated(path: Path, field: str) -> str | None:
    return next((record[field] for _, record in records(path) if isinstance(record.get(field), str)), None)


def is_transcript(path: Path) -> bool:
    if not path.name.endswith(SUFFIXES):
        return False
    if _session_folder(path) if is_child(path) else config_folder(path) and _UUID.fullmatch(_stem(path)):
        return True
    parsed = (item[1] if isinstance(item, tuple) else {} for item in read_lines(path))
    head = list(islice((each for each in parsed if each.get("type") not in _PREFACE), _RECORDS_TO_RECOGNISE))
    return any(map(_is_claude_record, head)) if head else bool(_UUID.fullmatch(_stem(path)))


def _is_claude_record(record: Record) -> bool:
    return "sessionId" in record and ("isSidechain" in record or record.get("type") == "queue-operation")


def is_child(path: Path) -> bool:
    return path.name.startswith("agent-")


def agent_id(transcript: Path) -> str:
    return _stem(transcript).removeprefix("agent-")


def meta_file(transcript: Path) -> Path:
    return transcript.with_name(f"{_stem(transcript)}.meta.json")


def workflow_run(transcript: Path) -> str | None:
    return transcript.parent.name if transcript.match("subagents/workflows/*/*") else None


def lies_beside_its_session(child: Path) -> bool:
    """Whether a child's file is beside the session's, as in 2.0. Later versions use a subfolder."""
    return _session_folder(child) is None


def config_folder(transcript: Path) -> Path | None:
    projects = _project_folder(transcript).parent
    return projects.parent if projects.name == "projects" else None


def _stem(path: Path) -> str:
    return path.name.partition(".jsonl")[0]


def _session_folder(child: Path) -> Path | None:
    return _session_folder_above(child.parent)


@lru_cache(maxsize=256)  # A session's children share a few folders, and there can be thousands of them.
def _session_folder_above(folder: Path) -> Path | None:
    return next((above.parent for above in (folder, *folder.parents[:3]) if above.name == "subagents"), None)


def _project_folder(transcript: Path) -> Path:
    return ((is_child(transcript) and _session_folder(transcript)) or transcript).parent


def _root(transcript: Path) -> Path:
    return _project_folder(transcript).parent


def _session_id(transcript: Path) -> str:
    """The session of a transcript. The file's name comes first: copied records may keep another's id."""
    name = (
        folder.name if is_child(transcript) and (folder := _session_folder(transcript)) else _stem(transcript)
    )
    return name if _UUID.fullmatch(name) else first_stated(transcript, "sessionId") or name


@dataclass(frozen=True)
class SessionFiles:
    """The transcript files of one session and of its children."""

    id: str
    own: list[Path]
    """Usually one. Empty if it was deleted, and several if it was moved while it ran."""
    children: list[Path]

    @cached_property
    def all(self) -> list[Path]:
        """The transcripts and the children's meta files."""
        return [*self.own, *self.children, *filter(Path.exists, map(meta_file, self.children))]

    @property
    def first(self) -> Path:
        return (self.own or self.children)[0]


class Sessions:
    """An index of the sessions that one import found, and of their neighbours."""

    def __init__(self) -> None:
        self._found: dict[str, list[Path]] = defaultdict(list)
        self._session_id = cache(_session_id)
        self._by_name = cache(_by_name)
        self._beside = cache(self._children_beside)
        self.of = cache(self._of)

    def one_per_session(self, transcripts: Sequence[Path]) -> list[Path]:
        """One file for each session that these belong to."""
        for path in transcripts:
            self._found[self._session_id(path)].append(path)
        first_of: dict[Path, Path] = {}
        for path in transcripts:
            if path not in first_of:
                session = self.of(path)
                first_of |= dict.fromkeys([path, *session.own, *session.children], session.first)
        return list(dict.fromkeys(first_of.values()))

    def _of(self, transcript: Path) -> SessionFiles:
        """The files of a transcript's session.

        Below another root, the same id is a copy, and is read apart.
        """
        session = self._session_id(transcript)
        found = {transcript, *self._found[session]}
        homes = sorted({_root(path) for path in found if not is_child(path)})
        files = self._near(transcript, session)
        if homes and all(map(is_child, files)) and _root(transcript) not in homes:
            return self.of(min(path for path in found if not is_child(path)))
        files |= {
            path for path in found - files if _root(path) == _root(transcript) or _root(path) not in homes
        }
        own, children = (
            sorted((path for path in files if is_child(path) is each), key=attrgetter("parts"))
            for each in (False, True)
        )
        return SessionFiles(session, own, children)

    def _near(self, transcript: Path, session: str) -> set[Path]:
        folder = _project_folder(transcript)
        named = (
            self._by_name(folder.parent, True) if config_folder(transcript) else self._by_name(folder, False)
        )
        places = {*named.get(session, ()), transcript, transcript.with_name(_stem(transcript))}
        files = {path for path in places if path.name.endswith(SUFFIXES) and path.is_file()}
        files |= {path for each in places for path in (each / "subagents").rglob("agent-*.jsonl*")}
        files |= set(self._beside(folder).get(session, ()))
        return {path for path in files if path.name.endswith(SUFFIXES) and path.is_file()}

    def _children_beside(self, folder: Path) -> dict[str, list[Path]]:
        children = defaultdict(list)
        for path in filter(Path.is_file, folder.glob("agent-*.jsonl")):
            with suppress(OSError):
                children[self._session_id(path)].append(path)
        return children


def _by_name(folder: Path, one_level_down: bool) -> dict[str, list[Path]]:
    """The files and folders that are named like a session."""
    named = defaultdict(list)
    for each in folder.iterdir() if one_level_down else [folder]:
        with suppress(OSError):
            for name in os.listdir(each):  # noqa: PTH208 (A home can hold many thousands.)
                if (session := _UUID.match(name)) and name[session.end() :] in ("", *SUFFIXES):
                    named[session[0]].append(each / name)
    return named
