"""The one place where a token's projects are enforced.

Identifying a caller notes its projects, and all work on the log for that request gets a `ConfinedLog`.
So no route knows of projects, and none can forget them. What is written is checked as it is appended.
"""

from collections.abc import Callable
from contextvars import ContextVar
from copy import copy
from typing import TypeVar

from ledger.api.ledger import Ledger
from ledger.store.confinement import ConfinedLog

T = TypeVar("T")

readable_projects: ContextVar[tuple[str, ...]] = ContextVar("readable_projects", default=())
"""Those of the request that is being served. Without any, it may read all."""


def confined(work: Callable[[Ledger], T]) -> Callable[[Ledger], T]:
    """The work, on as much of a ledger as the current request may read."""
    if not (projects := readable_projects.get()):
        return work

    def within_projects(ledger: Ledger) -> T:
        view = copy(ledger)
        view._opened = ConfinedLog(ledger._log, projects)
        return work(view)

    return within_projects
