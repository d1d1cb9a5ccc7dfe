"""Applies retractions, corrections and confirmations in Python, for writers, which cannot wait for DuckDB.

queries/views/event_order.sql is the definition. A property test checks that this module agrees.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ledger.store.entries import Record


class Retraction(NamedTuple):
    """A retraction or a correction, as it affects the entries that it names."""

    position: int
    edition: int | None
    """It retracts what earlier editions of a reader read. Without one, it retracts every version."""


def retractions(records: Iterable[Record]) -> dict[str, Retraction]:
    """The first retraction of each of these records that is retracted or corrected, by record id."""
    records = list(records)
    naming: dict[tuple[str, str], list[Retraction]] = defaultdict(list)
    left_out = {record.id for record in unconfirmed(records)}
    for record in records:
        named = record.entry.get("event" if record.kind == "event.retracted" else "corrects")
        if named and record.id not in left_out:
            naming[record.task, named].append(Retraction(record.position, record.entry.get("edition")))
    return {
        record.id: retraction
        for record in (records if naming else ())
        for retraction in reversed(naming.get((record.task, record.event_id), ()))
        if retraction.edition is None or retraction.edition > record.edition
    }


def unconfirmed(records: list[Record]) -> list[Record]:
    """The records that need confirmation, and that none of the others confirms."""
    if not (waiting := [record for record in records if record.needs_confirmation]):
        return []

    def named_by(kind: str, but: set[tuple[str, str]]) -> set[tuple[str, str]]:
        naming = (each for each in records if each.kind == kind and not each.needs_confirmation)
        return {(each.task, each.entry["event"]) for each in naming if (each.task, each.id) not in but}

    confirmed = named_by("entry.confirmed", but=named_by("event.retracted", but=set()))
    return [record for record in waiting if (record.task, record.id) not in confirmed]


def standing(records: Iterable[Record]) -> list[Record]:
    """The records that count: none of the others retracts them, and none waits for confirmation."""
    records = list(records)
    left_out = {*retractions(records), *(record.id for record in unconfirmed(records))}
    return [record for record in records if record.id not in left_out]
