"""Presents each session of a database as the virtual file `opencode.db/SESSION.jsonl`, one event a line.

opencode changes `session`, `message` and `part` in place, but only appends to `event`. `ledger reread`
restores the kept lines as real files of those names, so a folder of them is read like the database.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ledger import ids
from ledger.sources.json_lines import records
from ledger.sources.opencode.database import query
from ledger.sources.reader import FileState
from ledger.sources.records import as_text, lookup
from ledger.text import to_json

RUNTIME = "opencode"
SESSION_FILE = re.compile(r"ses_[\w-]+\.jsonl")
_PAGE = 500

_TABLES = "SELECT name FROM sqlite_master WHERE name IN ('session', 'message', 'part', 'event')"
_SESSIONS = """
    SELECT id, parent_id, directory,
        max(time_updated, coalesce((
            SELECT time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1
        ), 0)),
        (SELECT max(seq) FROM {event} WHERE aggregate_id = session.id),
        NOT EXISTS (SELECT 1 FROM {event} WHERE aggregate_id = session.id AND type GLOB 'session.created*')
    FROM session ORDER BY time_created, id
"""
_NO_EVENTS = "(SELECT NULL AS aggregate_id, NULL AS seq, NULL AS type)"
_EVENTS = """
    SELECT seq, type, data FROM event WHERE aggregate_id = ? AND seq > ? AND seq <= ?
    ORDER BY seq LIMIT ? OFFSET ?
"""
_HEAD = """
    SELECT json_object('id', id, 'parentID', parent_id, 'directory', directory, 'title', title,
        'version', version, 'time', json_object('created', time_created))
    FROM session WHERE id = ?
"""
# Only a part's event says when it was written. The others repeat times that may be much older.
_FIRST_EVENT_TIME = """
    SELECT json_extract(data, '$.time') AS time FROM event
    WHERE aggregate_id = ? AND CASE WHEN json_valid(data) THEN time NOT NULL END ORDER BY seq LIMIT 1
"""
_MESSAGES = """
    SELECT json_set(message.data, '$.id', message.id),
        json_set(part.data, '$.id', part.id, '$.messageID', message.id)
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?1 AND (?2 IS NULL OR message.time_created <= ?2)
    ORDER BY message.time_created, message.id, part.id
"""
_WRITER_OF = """
    SELECT session.id FROM session CROSS JOIN message ON message.session_id = session.id
    WHERE message.time_created = ?1 AND session.time_created <= ?1
"""


def task_of(session: str) -> str:
    return ids.task_id(RUNTIME, session)


def databases(home: Path, environment: Mapping[str, str]) -> list[Path]:
    """The user's databases: one for each release channel, and the one that `OPENCODE_DB` names."""
    folder = Path(environment.get("XDG_DATA_HOME") or home / ".local/share", "opencode").expanduser()
    named = [folder / name] if (name := environment.get("OPENCODE_DB")) and name != ":memory:" else []
    return list(dict.fromkeys([*named, folder / "opencode.db", *sorted(folder.glob("opencode-*.db"))]))


def tables(database: Path) -> set[bytes]:
    return {name for (name,) in query(database, _TABLES)}


@dataclass(frozen=True)
class Session:
    """A session as it stood when the database's sessions were listed."""

    path: Path
    parent: str | None
    directory: str | None
    updated: int = 0
    last_event: int | None = None
    predates_events: bool = False
    """Whether its first events were never written, or are gone. Its lines then begin with its rows."""

    @property
    def only_grows(self) -> bool:
        return not self.predates_events

    @property
    def state(self) -> FileState:
        events = 0 if self.last_event is None else self.last_event + 1
        return FileState(events, self.updated * 10**6, 0)

    def lines(self, skip: int = 0) -> Iterator[bytes]:
        rows = list(self._rows()) if self.predates_events else []
        yield from rows[skip:]
        after, skip = -1, max(skip - len(rows), 0)
        while self.last_event is not None and after < self.last_event:
            page = query(self.path.parent, _EVENTS, self.path.stem, after, self.last_event, _PAGE, skip)
            yield from (_line(kind.decode(errors="replace"), data, seq) for seq, kind, data in page)
            after, skip = page[-1][0] if page else self.last_event, 0

    def _rows(self) -> Iterator[bytes]:
        """The rows from before the first event, in the shape of events. A message ends after its parts."""
        database, session = self.path.parent, self.path.stem
        first = query(database, _FIRST_EVENT_TIME, session) if self.last_event is not None else ()
        parts: dict[bytes, list[bytes]] = defaultdict(list)
        for message, part in query(database, _MESSAGES, session, first[0][0] if first else None):
            parts[message] += [part] if part else []
        for (head,) in query(database, _HEAD, session):
            yield _line("session", b'{"info":%s}' % head)
        for message, its_parts in parts.items():
            yield _line("message", b'{"info":%s}' % message)
            yield from (_line("message.part", b'{"part":%s}' % part) for part in its_parts)
            yield _line("message", b'{"info":%s}' % message)


def _line(kind: str, data: bytes, seq: int | None = None) -> bytes:
    number = b"" if seq is None else b'"seq":%d,' % seq
    return b'{%s"type":%s,"data":%s}\n' % (number, to_json(kind).encode(), data.replace(b"\n", b" "))


class Store:
    """The sessions of one database, or of a folder that was restored from its originals."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_database = path, not os.path.isdir(path)  # noqa: PTH112 (It never raises.)
        self.sessions = {
            each.path.stem: each for each in (self._listed() if self.is_database else self._kept())
        }

    def top_of(self, session: str) -> str:
        above = [session]
        while (parent := self.sessions[above[-1]].parent) in self.sessions and parent not in above:
            above.append(str(parent))
        return above[-1]

    def family(self, top: str) -> list[Session]:
        """A session and all below it, parents before children."""
        names = [top]
        for name in names:
            names.extend(child for child in self._children[name] if child != top)
        return [self.sessions[name] for name in names]

    def writer_of(self, created: int) -> str | None:
        """The session in which a message was written. A fork's copy keeps its time, and nothing else."""
        found = query(self.path, _WRITER_OF, created) if self.is_database else ()
        return found[0][0].decode() if len(found) == 1 else None

    @cached_property
    def _children(self) -> dict[str | None, list[str]]:
        children = defaultdict(list)
        for name, session in self.sessions.items():
            children[session.parent].append(name)
        return children

    def _listed(self) -> Iterator[Session]:
        """One query, so that a parent and its children are seen at the same moment."""
        sql = _SESSIONS.format(event="event" if b"event" in tables(self.path) else _NO_EVENTS)
        for *texts, updated, last_event, predates_events in query(self.path, sql):
            name, parent, directory = (text and text.decode(errors="replace") for text in texts)
            path = self.path / f"{name.replace('/', '_')}.jsonl"
            yield Session(path, parent, directory, updated, last_event, bool(predates_events))

    def _kept(self) -> Iterator[Session]:
        for path in sorted(each for each in self.path.iterdir() if SESSION_FILE.fullmatch(each.name)):
            info = lookup(next((record for _, record in records(path)), None), "data", "info")
            yield Session(path, as_text(lookup(info, "parentID")), as_text(lookup(info, "directory")))
