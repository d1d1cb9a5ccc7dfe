"""Which entries stand, after retractions and corrections. queries/views/places.sql says the same in SQL."""

import math
from collections.abc import Iterable

from ledger.events.division import Fields

FIRST_EDITION = 1


def event_id_of(entry: Fields) -> str:
    """The id by which other events name this one. A correction goes by that of the event that it corrects."""
    return str(entry.get("corrects", entry["id"]))


def edition_of(entry: Fields) -> int:
    return int(entry.get("edition", FIRST_EDITION))


def withdrawals(entries: Iterable[Fields]) -> dict[str, Fields]:
    """For the id of each of these entries that no longer stands, the first entry that withdrew it."""
    entries = list(entries)
    naming: dict[tuple[str, str], list[Fields]] = {}
    for entry in entries:
        if named := entry.get("event") if entry["kind"] == "event.retracted" else entry.get("corrects"):
            naming.setdefault((entry["task"], named), []).append(entry)
    return {
        entry["id"]: later
        for entry in (entries if naming else ())
        for later in reversed(naming.get((entry["task"], event_id_of(entry)), ()))
        if later.get("edition", math.inf) > edition_of(entry)
    }
