"""Stores a batch of events that another program wrote."""

from collections.abc import Sequence

from ledger.errors import InvalidEvent
from ledger.events.parsing import Placed
from ledger.store import Appended, Log, Rejected


def append_placed(log: Log, batch: Sequence[Placed], *, writer: str) -> list[Appended]:
    """Append all of the events or none. An error says where the faulty one stood, such as "line 3"."""
    try:
        return log.append([event for _, event in batch], writer=writer)
    except Rejected as rejection:
        raise InvalidEvent(f"{batch[rejection.index][0]}: {rejection}") from None
