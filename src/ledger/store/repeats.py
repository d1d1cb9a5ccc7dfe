"""Tells whether an event only says again what an entry says, as when a form is sent twice."""

from ledger.events import Event
from ledger.redaction.filter import ContentFilter
from ledger.store.entries import Record

_NEW_EACH_TIME = ("id", "time")


def repeats(event: Event, writer: str, stored: Record, content_filter: ContentFilter) -> bool:
    """Whether the same writer has stored the same event. It is compared as redaction would leave it."""
    structure, content = content_filter.divide(event)
    return (stored.writer, stored.content) == (writer, content) and all(
        stored.entry.get(name) == value for name, value in structure.items() if name not in _NEW_EACH_TIME
    )
