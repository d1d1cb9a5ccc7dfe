"""The event models: all that can be recorded about a delegation. No I/O."""

import importlib
from typing import TYPE_CHECKING

from ledger.entry_fields import Basis, Effect, Outcome, Status, Verdict
from ledger.ids import event_id, new_event_id, new_task_id, task_id

if TYPE_CHECKING:
    from ledger.events.administration import (
        BundleSealed,
        ContentErased,
        EntryConfirmed,
        FindingAcknowledged,
        FindingReopened,
        HoldPlaced,
        HoldReleased,
    )
    from ledger.events.authority import READ_ONLY, READ_WRITE, Authority
    from ledger.events.event import Event
    from ledger.events.kinds import (
        AnyEvent,
        EventRetracted,
        EventsDropped,
        EvidenceKept,
        ResultAccepted,
        ResultDelivered,
        ResultReconciled,
        ResultReturned,
        RevisionWithdrawn,
        SourceChanged,
        SourceDamaged,
        SourceReread,
        TaskDescribed,
        TaskEnded,
        TaskHandedOver,
        TaskRevised,
        TaskRewound,
        TaskSpawned,
        TaskStarted,
        ToolCalled,
        ToolReturned,
        UsageRecorded,
    )
    from ledger.events.parts import Context, Contract, Definition, Envelope, Evidence, Restatement, Source

__all__ = [
    "READ_ONLY",
    "READ_WRITE",
    "AnyEvent",
    "Authority",
    "Basis",
    "BundleSealed",
    "ContentErased",
    "Context",
    "Contract",
    "Definition",
    "Effect",
    "EntryConfirmed",
    "Envelope",
    "Event",
    "EventRetracted",
    "EventsDropped",
    "Evidence",
    "EvidenceKept",
    "FindingAcknowledged",
    "FindingReopened",
    "HoldPlaced",
    "HoldReleased",
    "Outcome",
    "Restatement",
    "ResultAccepted",
    "ResultDelivered",
    "ResultReconciled",
    "ResultReturned",
    "RevisionWithdrawn",
    "Source",
    "SourceChanged",
    "SourceDamaged",
    "SourceReread",
    "Status",
    "TaskDescribed",
    "TaskEnded",
    "TaskHandedOver",
    "TaskRevised",
    "TaskRewound",
    "TaskSpawned",
    "TaskStarted",
    "ToolCalled",
    "ToolReturned",
    "UsageRecorded",
    "Verdict",
    "event_id",
    "new_event_id",
    "new_task_id",
    "task_id",
]

# Cheapest first. A trace needs only the first two, and building all the models takes longer than a trace.
_MODULES = ("parts", "authority", "event", "administration", "kinds")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ledger.events' has no attribute {name!r}")
        modules = (importlib.import_module(f"ledger.events.{path}") for path in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
