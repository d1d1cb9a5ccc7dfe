"""The filters that narrow a question to some tasks."""

import os
import re
from dataclasses import dataclass, replace
from datetime import datetime

from ledger.chain.names import find_task
from ledger.errors import InvalidQuery, translating_os_errors
from ledger.store import Snapshot


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What a question is about. All given conditions must hold, as in queries/questions/scope.sql."""

    task: str | None = None
    """With all tasks below it."""
    since: datetime | None = None
    until: datetime | None = None
    runtime: str | None = None
    agent: str | None = None
    project: str | None = None
    person: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since.timestamp() >= self.until.timestamp():
            since, until = (moment.isoformat(timespec="seconds") for moment in (self.since, self.until))
            raise InvalidQuery(f"the period is empty: since ({since}) must come before until ({until})")


def project_filter(typed: str) -> str:
    """The filter for a project as someone typed it on this machine.

    `.`, `../shop` and `~/shop` become that folder with a slash, which leaves out `shop-old`. Runtimes log
    the real path, so links are followed. Any other text stays as it is.
    """
    path = os.path.expanduser(typed)  # noqa: PTH111 (Path would raise on an unknown user.)
    if path == typed and not re.search(r"(^|/)\.\.?(/|$)", typed):
        return typed
    with translating_os_errors(InvalidQuery, f"cannot find the folder {typed}"):
        return os.path.realpath(path).rstrip("/") + "/"


def resolved(scope: Scope, log: Snapshot) -> Scope:
    """The scope with its task's whole id, where it was named in another way."""
    return scope if scope.task is None else replace(scope, task=find_task(log, scope.task))
