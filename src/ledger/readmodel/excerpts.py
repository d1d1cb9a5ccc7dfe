"""Finds the few entries that a question about files or an instruction needs."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from ledger.chain.engine import Engine
from ledger.readmodel.database import AMONG, among, unpacker
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.readmodel.passages import Place, folded, places_with
from ledger.store import Log, Record, Snapshot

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
# A task's family, and those that continue it.
_DESCENDANTS = """
    WITH RECURSIVE related AS (
        SELECT top FROM parts WHERE task = ?
        UNION
        SELECT fork.top
        FROM related JOIN tasks AS original USING (top) JOIN tasks AS fork ON fork.forked_from = original.task
    )
    SELECT task FROM parts JOIN related USING (top)
"""


class Excerpt(NamedTuple):
    """Some calls with their returns, and all that their chains of instructions rest on."""

    records: list[Record]
    unplaced_writes: int
    """Writes anywhere in the log whose file is not recorded, or was erased."""


def work_from(log: Log, engine: Engine, task: str) -> list[Record]:
    """The records of a task's family and of the sessions that continue it, with those before in outline."""
    return read_under_any_policy(log, engine, partial(_work_from, task=task))


def calls_naming(
    log: Log, engine: Engine, names: Collection[str], *, or_project: bool = False, git: Collection[str] = ()
) -> Excerpt:
    """The calls with one of these names in an argument or a target, or with `or_project` in their project.

    `git` adds those that may run one of these subcommands.
    """

    def excerpt(model: ReadModel) -> Excerpt:
        model.refresh()
        places = set(places_with(model, names))
        if git:
            places |= set(places_with(model, git)) & set(places_with(model, ["git"]))
        if or_project:
            places.update(places_with(model, [""], _in_projects(model, names)))
        return _excerpt(model, places)

    return read_under_any_policy(log, engine, excerpt)


def _in_projects(model: ReadModel, names: Collection[str]) -> str:
    """Makes a table of the tasks whose project has one of the names, and returns its name."""
    projects = filter(None, model.column("SELECT DISTINCT project FROM tasks"))
    chosen = among(each for each in projects if any(folded(name) in folded(each) for name in names))
    model.execute(f"CREATE TEMP TABLE in_projects AS SELECT task FROM tasks WHERE project IN {AMONG}", chosen)
    return "in_projects"


def _excerpt(model: ReadModel, places: Iterable[Place]) -> Excerpt:
    found, unpack = defaultdict(set), unpacker()
    for place in places:
        found[place.task].add(place.position)
    calls = {
        task: [call[:2] for call in json.loads(unpack(work))["calls"] if call[0] in found[task]]
        for task, work in model.rows(f"SELECT task, work FROM parts WHERE task IN {AMONG}", among(found))
    }
    positions = {position for pairs in calls.values() for pair in pairs for position in pair} - {None}
    with model.log.snapshot() as log:
        outline = _outline(log, model.column(_RELATIVES, among(task for task in calls if calls[task])))
        records = {record.position: record for record in outline} | log.at_each(positions)
    unplaced = model.column("SELECT coalesce(sum(unplaced_writes), 0) FROM tasks")[0]
    return Excerpt(list(records.values()), unplaced)


def _work_from(model: ReadModel, task: str) -> list[Record]:
    model.refresh()
    tasks = model.column(_DESCENDANTS, task)
    earlier = set(model.column(_RELATIVES, among([task]))) - set(tasks)
    with model.log.snapshot() as log:
        return [
            *_outline(log, earlier),
            *(each for task in tasks for each in log.of_task(task)),
        ]


def _outline(log: Snapshot, tasks: Collection[str]) -> list[Record]:
    positions = (record.position for task in tasks for record in log.outline_from(task, 1))
    return log.with_named_calls(log.at_each(positions).values())
