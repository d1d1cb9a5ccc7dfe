"""A folder in which originals are read again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.chain import cache
from ledger.integrity.erasure import no_other_erasure
from ledger.store import Log


@contextmanager
def scratch(log: Log) -> Iterator[Path]:
    """Erasures wait while it exists, so that nothing restored there is stored after one."""
    with no_other_erasure(log), cache.scratch(log.home) as folder:
        yield folder
