"""The spans that are stored but in no task yet, so that their absence does not pass for inactivity."""

from dataclasses import dataclass
from datetime import datetime

from ledger.store import Snapshot


@dataclass(frozen=True)
class WaitingTrace:
    """A trace with spans that wait for an ancestor."""

    trace: str
    spans: int
    agents: list[str]
    """The agents whose own spans are waiting."""
    last_received: datetime


def waiting_traces(log: Snapshot) -> list[WaitingTrace]:
    """The traces with waiting spans, the longest idle first."""
    return [
        WaitingTrace(trace, spans, _agents(log, trace), datetime.fromisoformat(last))
        for trace, spans, last in log.spans.waiting_traces()
    ]


def _agents(log: Snapshot, trace: str) -> list[str]:
    outlines = log.spans.waiting_outlines(trace).values()
    return sorted({outline["name"] for outline in outlines if outline["role"] == "agent" and outline["name"]})
