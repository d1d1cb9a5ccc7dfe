"""What all of a ledger's task handles write through."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from ledger.analysis.engine import Engine
from ledger.errors import InvalidEvent
from ledger.events import Event, Evidence
from ledger.events.lines import explain
from ledger.store import Log, Unchanged


class Recorder:
    def __init__(self, log: Log, engine: Engine) -> None:
        self.log = log
        self.engine = engine

    def write(self, *events: Event, only_if: Unchanged | None = None) -> None:
        self.log.append(events, writer="recorder", only_if=only_if)

    def keep(self, task: str, content: str | bytes, *, name: str | None, locator: str | None) -> Evidence:
        data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
        kept = self.log.keep_evidence(data, task=task, writer="recorder")
        return Evidence(digest=kept.digest, size=kept.size, name=name, locator=locator)


@contextmanager
def checked() -> Iterator[None]:
    """Report a bad argument as one of our own errors, with its field and cause."""
    try:
        yield
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None
