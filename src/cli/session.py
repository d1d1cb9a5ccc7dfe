"""Opens what a command works on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger.analysis.warehouse import Warehouse
    from ledger.store import Log


def log(home: Path | None) -> "closing[Log]":
    from ledger.recording.whereabouts import ledger_home, ledger_url
    from ledger.store import Log

    return closing(Log(ledger_home(home), ledger_url()))


@contextmanager
def warehouse(home: Path | None, policy: Path | None = None, **scope: Any) -> Iterator["Warehouse"]:
    from ledger.analysis.policy import Policy
    from ledger.analysis.warehouse import Scope, Warehouse

    with log(home) as opened, Warehouse(opened, Scope(**scope), Policy.load(opened.home, policy)) as data:
        yield data
