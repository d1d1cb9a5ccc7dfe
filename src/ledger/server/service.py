"""What the routes work on. Writing, tracing and questions about the whole log never wait for each other."""

from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from ledger.api.ledger import Ledger
from ledger.server.bodies import BodyReader
from ledger.server.contacts import Contacts
from ledger.server.executor import Executor
from ledger.server.sessions import Sessions
from ledger.store.tokens import Tokens

# In seconds. Exporters give up after 10.
_WRITE_WAIT, _WRITE_TIME = 5, 300
_READ_WAIT, _READ_TIME = 60, 60
LONG_WORK = 3600
"""The time limit of a verification, a report or a bundle."""


class Service:
    """The state of one server."""

    def __init__(self, home: Path, url: str | None, *, max_body: int) -> None:
        self.home = home
        self.bodies = BodyReader(max_body)
        self.tokens = Tokens(home, url)
        self.contacts = Contacts(Tokens(home, url))
        self.sessions = Sessions()
        self.damage: str | None = None
        """What a verification or a request last found damaged. Only a clean verification clears it."""
        opened = partial(Ledger.open, home, url=url or "")
        self.writing = Executor(opened(), wait_limit=_WRITE_WAIT, time_limit=_WRITE_TIME, writes=True)
        self.tracing = Executor(opened(), wait_limit=_READ_WAIT, time_limit=_READ_TIME)
        """For work on one family of tasks."""
        self.whole_log = Executor(opened(), wait_limit=_READ_WAIT, time_limit=_READ_TIME)
        """For work on the whole log."""

    def stop(self) -> None:
        """Cancel the work of all requests, which then get a 503."""
        for executor in (self.writing, self.tracing, self.whole_log):
            executor.stop()

    def close(self) -> None:
        for part in (self.writing, self.tracing, self.whole_log, self.tokens, self.contacts):
            part.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
