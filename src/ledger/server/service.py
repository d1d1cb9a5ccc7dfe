"""What the routes work on. Writing, tracing and questions about the whole log never wait for each other."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from ledger.api.ledger import Ledger
from ledger.server.bodies import BodyReader
from ledger.server.contacts import Contacts
from ledger.server.executor import Executor
from ledger.server.sessions import Sessions
from ledger.store import Log
from ledger.store.tokens import Tokens

_WRITE_TIMEOUT = 5  # Exporters give up after 10 seconds.
_READ_TIMEOUT = 60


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
        # Creating is an empty write, which returns once other processes have let go of the log.
        self.writing = Executor(Ledger.open(home, url=url or ""), _WRITE_TIMEOUT, prepare=Log.create)
        self.tracing = Executor(Ledger.open(home, url=url or ""), _READ_TIMEOUT)
        """For work on one family of tasks."""
        self.whole_log = Executor(Ledger.open(home, url=url or ""), _READ_TIMEOUT)
        """For work on the whole log."""

    def close(self) -> None:
        for part in (self.writing, self.tracing, self.whole_log, self.tokens, self.contacts):
            part.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
