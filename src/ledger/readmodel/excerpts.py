"""Finds the few entries that a question about a file needs, so that the views run over no others."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from ledger.chain.engine import Engine
from ledger.readmodel.database import AMONG, among, unpacker
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.readmodel.passages import places_with
from ledger.store import Log, Record

# The tasks' families, and those that they continue.
_RELATIVES = f"""
    WITH RECURSIVE related AS (
        SELECT top FROM tasks WHERE task IN {AMONG}
        UNION
        SELECT original.top
        FROM related JOIN tasks AS fork USING (top) JOIN tasks AS original ON original.task = fork.forked_from
    )
    SELECT task FROM parts JOIN related USING (top)
"""


class Excerpt(NamedTuple):
    """Some calls with their returns, and all that their chains of instructions rest on."""

    records: list[Record]
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, or was erased."""


def calls_naming(log: Log, engine: Engine, names: Collection[str]) -> Excerpt:
    """The calls that have one of these names in an argument or a target."""
    return read_under_any_policy(log, engine, partial(_excerpt, names=names))


def _excerpt(model: ReadModel, names: Collection[str]) -> Excerpt:
    model.refresh()
    found, unpack = defaultdict(set), unpacker()
    for place in places_with(model, names):
        found[place.task].add(place.position)
    calls = {
        task: [call[:2] for call in json.loads(unpack(work))["calls"] if call[0] in found[task]]
        for task, work in model.rows(f"SELECT task, work FROM parts WHERE task IN {AMONG}", among(found))
    }
    positions = {position for pairs in calls.values() for pair in pairs for position in pair} - {None}
    with model.log.snapshot() as log:
        outline = log.outline(model.column(_RELATIVES, among(task for task in calls if calls[task])))
        records = {record.position: record for record in outline} | log.at_each(positions)
    unplaced = model.column("SELECT coalesce(sum(unplaced_writes), 0) FROM tasks")[0]
    return Excerpt(list(records.values()), unplaced)
