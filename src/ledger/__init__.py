"""An append-only audit and provenance store for AI agents that delegate.

The names in `__all__` are the public API. The modules below this one are not.
"""

import importlib

# A constant of our own, because importing `typing` would double the cost of importing this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ledger.api.ledger import Ledger
    from ledger.audit.model import Audit, Finding
    from ledger.audit.report.gathering import Report
    from ledger.chain.model import Trace
    from ledger.chain.turns import Turn
    from ledger.errors import (
        AuthorityWidened,
        InvalidEvent,
        InvalidProof,
        InvalidQuery,
        InvalidSettings,
        LateResult,
        LedgerError,
        NewerFormat,
        NotFound,
        ResultRefused,
        StorageError,
        TamperError,
    )
    from ledger.events import (
        READ_ONLY,
        READ_WRITE,
        Authority,
        Context,
        Contract,
        Definition,
        Envelope,
        Evidence,
        Restatement,
    )
    from ledger.integrity.bundles.summary import BundleSummary
    from ledger.integrity.erasure import ErasureReceipt
    from ledger.integrity.signing import SignedCheckpoint
    from ledger.integrity.verification import Verification
    from ledger.sdk.calls import ToolCall
    from ledger.sdk.current import link_spans
    from ledger.sdk.judging import Result
    from ledger.sdk.shared_tools import tool
    from ledger.sdk.task import Task

__all__ = [
    "READ_ONLY",
    "READ_WRITE",
    "Audit",
    "Authority",
    "AuthorityWidened",
    "BundleSummary",
    "Context",
    "Contract",
    "Definition",
    "Envelope",
    "ErasureReceipt",
    "Evidence",
    "Finding",
    "InvalidEvent",
    "InvalidProof",
    "InvalidQuery",
    "InvalidSettings",
    "LateResult",
    "Ledger",
    "LedgerError",
    "NewerFormat",
    "NotFound",
    "Report",
    "Restatement",
    "Result",
    "ResultRefused",
    "SignedCheckpoint",
    "StorageError",
    "TamperError",
    "Task",
    "ToolCall",
    "Trace",
    "Turn",
    "Verification",
    "link_spans",
    "tool",
]

# Cheapest first. Loading on demand spares hooks and `ledger --help` the databases.
_MODULES = (
    "errors",
    "events",
    "chain.model",
    "chain.turns",
    "sdk.task",
    "sdk.current",
    "sdk.shared_tools",
    "api.ledger",
    "audit.model",
    "integrity.signing",
    "integrity.erasure",
    "integrity.bundles.summary",
    "audit.report.gathering",
    "integrity.verification",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ledger' has no attribute {name!r}")
        modules = (importlib.import_module(f"ledger.{path}") for path in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__
