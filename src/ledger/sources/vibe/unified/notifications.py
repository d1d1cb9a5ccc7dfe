"""The notifications by which a parent learns that a child's turn has ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ledger.sources.records import parse_json

_HEADER = "Runtime notification:\n"
_ID = re.compile(r"subagent:(?P<child>[^:]+):.*:(?P<number>\d+):(?P<status>[a-z]+)", re.DOTALL)


@dataclass(frozen=True)
class Notification:
    """A notification that a child's turn has ended."""

    child: str
    turn: str
    """The turn's id in the child's own history."""
    status: str
    answer: str | None = None

    @classmethod
    def parse(cls, id: str) -> Self | None:
        """Parse a notification's id. None for other ids, such as those of background processes."""
        if named := _ID.fullmatch(id):
            return cls(named["child"], f"{named['child']}:turn:{named['number']}", named["status"])
        return None


def notifications_in(parts: tuple[str, ...]) -> Iterator[Notification]:
    """The notifications in a message. Each is a header part, followed by the answer if there is one."""
    for part, following in zip(parts, (*parts[1:], _HEADER), strict=False):
        if part.startswith(_HEADER) and (notification := Notification.parse(_id_in(part))):
            yield notification if following.startswith(_HEADER) else replace(notification, answer=following)


def _id_in(header: str) -> str:
    return str(parse_json(header.removeprefix(_HEADER))["id"])
