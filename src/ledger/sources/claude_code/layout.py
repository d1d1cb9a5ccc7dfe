"""Where Claude Code keeps a session's files, and what their first records say."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ledger.sources.records import Record, read_lines

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHILD_FILES = "agent-*.jsonl"
_RECORDS_TO_RECOGNISE = 8


def records(path: Path) -> Iterator[tuple[int, Record]]:
    """For a look ahead. Damage is passed over here, and reported when the file is read in full."""
    return (item for item in read_lines(path) if isinstance(item, tuple))


def first_stated(path: Path, field: str) -> str | None:
    return next((record[field] for _, record in records(path) if isinstance(record.get(field), str)), None)


def is_session(path: Path) -> bool:
    if path.suffix != ".jsonl" or path.match(_CHILD_FILES):
        return False
    if config_folder(path) and _UUID.fullmatch(path.stem):
        return True
    head = (item[1] for item in islice(read_lines(path), _RECORDS_TO_RECOGNISE) if isinstance(item, tuple))
    return any(
        "sessionId" in record and ("isSidechain" in record or record.get("type") == "queue-operation")
        for record in head
    )


def is_stray_child(path: Path) -> bool:
    """Whether this is a child's transcript whose session's is gone."""
    if path.parent.name != "subagents" or not path.match(_CHILD_FILES):
        return False
    return not Path(f"{path.parents[1]}.jsonl").exists()


def session_id(log: Path) -> str:
    """The name comes first, because records that were copied from another session may keep its id."""
    return log.stem if _UUID.fullmatch(log.stem) else first_stated(log, "sessionId") or log.stem


def agent_id(transcript: Path) -> str:
    return transcript.stem.removeprefix("agent-")


def meta_file(transcript: Path) -> Path:
    return transcript.with_suffix(".meta.json")


def config_folder(log: Path) -> Path | None:
    projects = log.parent.parent
    return projects.parent if projects.name == "projects" else None


class Children:
    """Finds each session's children: below its folder or, in 2.0, beside it among those of all others."""

    def __init__(self) -> None:
        self._listings: dict[Path, tuple[int, list[Path]]] = {}
        self._sessions: dict[Path, str | None] = {}

    def of(self, log: Path) -> list[Path]:
        session = session_id(log)
        below = filter(Path.is_file, (log.with_suffix("") / "subagents").rglob(_CHILD_FILES))
        beside = (path for path in self._listing(log.parent) if self._session_of(path) == session)
        return sorted([*below, *beside])

    def _listing(self, folder: Path) -> list[Path]:
        changed = folder.stat().st_mtime_ns
        if folder not in self._listings or self._listings[folder][0] != changed:
            self._listings[folder] = changed, list(filter(Path.is_file, folder.glob(_CHILD_FILES)))
        return self._listings[folder][1]

    def _session_of(self, transcript: Path) -> str | None:
        if not self._sessions.get(transcript):
            self._sessions[transcript] = first_stated(transcript, "sessionId")
        return self._sessions[transcript]
