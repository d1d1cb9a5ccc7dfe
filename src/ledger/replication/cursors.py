"""How far each server has acknowledged this ledger. Losing it costs only a second sending."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ledger.files import replacing
from ledger.ids import digest
from ledger.store import Log
from ledger.store.position import LogPosition

_FOLDER = "pushes"


class EntryProblem(BaseModel):
    """An entry that the server did not store as it is."""

    position: int
    cause: str


class PushCursor(BaseModel):
    """How much of this ledger one server has acknowledged."""

    url: str
    here: LogPosition = LogPosition()
    """Everything before this was acknowledged."""
    originals: int = 0
    """The originals before this position were acknowledged too."""
    there: LogPosition = LogPosition()
    """Where the server's log ended then."""
    last_contact: datetime | None = None
    refused: list[EntryProblem] = Field(default_factory=list)
    redacted: dict[str, str] = Field(default_factory=dict)

    def rewound(self) -> "PushCursor":
        return PushCursor(url=self.url, last_contact=self.last_contact)


@dataclass(frozen=True)
class PushHealth:
    """The state of the pushes to one server, for `ledger status`."""

    url: str
    behind: int
    """Entries that were recorded since the last acknowledged one."""
    last_contact: datetime | None
    refused: list[EntryProblem]


def cursor_file(home: Path, url: str) -> Path:
    server = re.sub(r"[^\w.]+", "-", url.partition("://")[2], flags=re.ASCII)[:100]
    return home / _FOLDER / f"{server}-{digest(url)[:8]}.json"


def load(path: Path) -> PushCursor | None:
    try:
        return PushCursor.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def save(path: Path, cursor: PushCursor) -> None:
    with replacing(path) as file:
        file.write(cursor.model_dump_json().encode())


def push_health(log: Log) -> list[PushHealth]:
    """The state of each server's pushes, from the cursors alone. No server is asked."""
    cursors = filter(None, map(load, sorted((log.home / _FOLDER).glob("*.json"))))
    with log.snapshot() as snapshot:
        size = snapshot.frontier().size
        valid = [cursor if cursor.here.is_in(snapshot) else cursor.rewound() for cursor in cursors]
    return [PushHealth(each.url, size - each.here.size, each.last_contact, each.refused) for each in valid]
