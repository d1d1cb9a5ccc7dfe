"""Record a2a-sdk clients and servers, and carry a delegation's terms between them. Needs the `a2a` extra."""

try:
    import a2a.plugins  # noqa: F401
except ImportError as error:
    raise ImportError(
        "ledger.a2a needs a2a-sdk 1.4 or later: install delegation-ledger with its extra, `[a2a]`"
    ) from error

from ledger.sdk.a2a.plugin import LedgerPlugin
from ledger.sdk.a2a.terms import declare, declared, report
from ledger.sources.a2a.extension import URI as EXTENSION
from ledger.sources.a2a.extension import Delegation

__all__ = ["EXTENSION", "Delegation", "LedgerPlugin", "declare", "declared", "report"]
