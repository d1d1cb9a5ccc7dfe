"""What the server does periodically, beside answering requests."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ledger.chain import cache
from ledger.ingest.spans.receiving import settle
from ledger.integrity.signing import keep_checkpoint
from ledger.repeating import repeated
from ledger.server.refreshing import refreshing
from ledger.store import Log
from ledger.unattended.running import unattended

_MAINTENANCE_SECONDS = 60


@contextmanager
def maintenance(log: Log, checkpoints: Path | None, checkpoint_every: float) -> Iterator[None]:
    with closing(log), ExitStack() as running:
        if checkpoints:
            keep_checkpoint(log, checkpoints)  # The first must succeed.
            running.enter_context(repeated(lambda: keep_checkpoint(log, checkpoints), checkpoint_every))
        running.enter_context(refreshing(Log(log.home, log.url)))
        running.enter_context(repeated(lambda: settle(log), _MAINTENANCE_SECONDS))
        running.enter_context(repeated(lambda: cache.discard_erased(log), _MAINTENANCE_SECONDS))
        running.enter_context(unattended(log, checkpoints, checkpoint_every))
        yield
