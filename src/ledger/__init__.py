"""An append-only audit and provenance store for AI agents that delegate.

The names in `__all__` are the public API. The modules below this one are not.
"""

import importlib

# A constant of our own, because importing `typing` would double the cost of importing this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ledger.api import Ledger
    from ledger.chain.model import Trace
    from ledger.errors import (
        AuthorityWidened,
        InvalidEvent,
        InvalidQuery,
        InvalidSettings,
        LateResult,
        LedgerError,
        NewerFormat,
        NotFound,
        ResultRefused,
        StorageError,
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
    from ledger.sdk.calls import ToolCall
    from ledger.sdk.judging import Result
    from ledger.sdk.shared_tools import tool
    from ledger.sdk.task import Task

__all__ = [
    "READ_ONLY",
    "READ_WRITE",
    "Authority",
    "AuthorityWidened",
    "Context",
    "Contract",
    "Definition",
    "Envelope",
    "Evidence",
    "InvalidEvent",
    "InvalidQuery",
    "InvalidSettings",
    "LateResult",
    "Ledger",
    "LedgerError",
    "NewerFormat",
    "NotFound",
    "Restatement",
    "Result",
    "ResultRefused",
    "StorageError",
    "Task",
    "ToolCall",
    "Trace",
    "tool",
]

# Cheapest first. Loading on demand spares `ledger --help` the databases.
_HOMES = ("errors", "events", "chain.model", "sdk.task", "sdk.shared_tools", "api")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ledger' has no attribute {name!r}")
        modules = (importlib.import_module(f"ledger.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__
