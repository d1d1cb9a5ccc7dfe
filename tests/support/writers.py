"""Appends events as a server does for a token."""

from ledger.events.parsing import parse_event
from ledger.store.retractions import unconfirmed
from support.logs import records


def send(ledger, token, *events, channel="append"):
    """Returns the positions."""
    stored = ledger._log.append(list(map(parse_event, events)), writer=f"{channel}@{token}")
    return [each.position for each in stored]


def left_out(ledger):
    return [(each.kind, each.writer) for each in unconfirmed(records(ledger._log))]
