"""Applies retractions and corrections in Python, for writers, which cannot wait for DuckDB.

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
    for record in records:
        if named := record.entry.get("event" if record.kind == "event.retracted" else "corrects"):
            naming[record.task, named].append(Retraction(record.position, record.entry.get("edition")))
    return {
        record.id: retraction
        for record in (records if naming else ())
        for retraction in reversed(naming.get((record.task, record.event_id), ()))
        if retraction.edition is None or retraction.edition > record.edition
    }


def standing(records: Iterable[Record]) -> list[Record]:
    """The records that none of the others retracts."""
    records = list(records)
    retracted = retractions(records)
    return [record for record in records if record.id not in retracted]
