"""Reads the spans of `ledger export otlp`. Each carries its events whole, so none needs another."""

import json
from collections.abc import Callable
from typing import Any

from ledger.entry_fields import Fields
from ledger.errors import InvalidEvent
from ledger.events import Event
from ledger.events.parsing import parse_event
from ledger.sources.otlp.span import Span

SCOPE = "delegation-ledger"
EVENTS = "ledger.events"
"""A JSON list of events. A span's other attributes only repeat or sum up what the events say."""
NO_REASON = "(not exported)"
"""The placeholder for a required reason that was not exported."""

_PLACEHOLDERS = {"reason": NO_REASON, "instructions_state": "not_captured"}
_PARTLY_CONTENT = {"authority", "effective", "delegable", "context", "contract"}


def is_own(span: Span) -> bool:
    return span.scope == SCOPE or EVENTS in span.attributes


def events_of(span: Span) -> list[Event]:
    try:
        listed = json.loads(span.attributes[EVENTS])
    except KeyError:
        raise InvalidEvent(f"{EVENTS}: is missing; a processor may have removed it") from None
    except (TypeError, ValueError, RecursionError):
        raise InvalidEvent(f"{EVENTS}: is not JSON text; a processor may have cut it short") from None
    if not isinstance(listed, list):
        raise InvalidEvent(f"{EVENTS}: should be a list")
    return [_event(fields, f"{EVENTS}[{index}]") for index, fields in enumerate(listed)]


def contradicts(copy: Fields, original: Fields, is_same: Callable[[Any, Any], bool]) -> bool:
    """Whether two copies of an event disagree. Either may lack its content, so only shared fields count."""
    for name in copy.keys() & original.keys() - {"source"}:  # Two machines may have read the same record.
        one, other = copy[name], original[name]
        is_placeholder = name in _PLACEHOLDERS and _PLACEHOLDERS[name] in (one, other)
        if name in _PARTLY_CONTENT:
            if contradicts(one, other, is_same):
                return True
        elif not (is_placeholder or is_same(one, other)):
            return True
    return False


def _event(fields: object, place: str) -> Event:
    try:
        event = parse_event(fields)
    except InvalidEvent as error:
        raise InvalidEvent(f"{place}: {error}") from None
    # Their defaults are made up on arrival, so a span that came twice, or late, would say something else.
    if missing := sorted({"id", "order", "time"} - event.model_fields_set):
        raise InvalidEvent(f"{place}: {missing[0]}: is missing")
    return event
