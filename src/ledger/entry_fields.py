"""An entry's fields as JSON values. Reading them needs no event models, which take long to import."""

from datetime import UTC, datetime, timedelta
from typing import Any, Literal

Fields = dict[str, Any]

ADDED_BY_LEDGER = {
    *("v", "number", "recorded", "writer", "commitment", "withheld", "person_id", "host_id"),
    *("authenticated", "needs_confirmation"),
}
"""The fields of an entry that its writer did not give."""

FIRST_EDITION = 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Author = Literal["human", "agent", "schedule"]
Basis = Literal["declared", "observed", "inferred", "unknown"]
Effect = Literal["read", "write", "execute", "network", "ask_user", "delegate", "unknown"]
Outcome = Literal["ok", "error", "denied", "interrupted"]
Decider = Literal["human", "policy", "hook"]
Status = Literal["completed", "failed", "interrupted"]
Verdict = Literal["applicable", "needs_revision", "superseded"]


def unite(structure: Fields, content: Fields) -> Fields:
    """Join an event's structure and content. Where both have a value, the hashed one counts."""
    shared = structure.keys() & content.keys()
    mixed = (name for name in shared if isinstance(structure[name], dict) and isinstance(content[name], dict))
    return structure | content | structure | {name: content[name] | structure[name] for name in mixed}


def channel_of(writer: str) -> str:
    """How an entry came into the log, such as "recorder", "otlp" or "import:codex"."""
    return writer.partition("@")[0]


def token_of(writer: str) -> str | None:
    """The name of the token that an entry came with."""
    return writer.partition("@")[2] or None


def format_time(moment: datetime) -> str:
    """A UTC time in the one format that the ledger stores: `2026-12-24T09:30:00.000000Z`."""
    return moment.isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"


def time_in(entry: Fields) -> datetime | None:
    """The source's time of an entry, if it gave one."""
    return datetime.fromisoformat(entry["time"]) if "time" in entry else None


def from_microseconds(since_1970: int | None) -> datetime | None:
    return None if since_1970 is None else _EPOCH + since_1970 * _MICROSECOND


def to_microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment.astimezone(UTC) - _EPOCH) // _MICROSECOND
