"""Chooses the entries that a bundle takes of a long ancestor, most of which is about other things."""

from collections import defaultdict
from collections.abc import Collection

from ledger.store import Snapshot
from ledger.store.outlines import Outlines

# A whole ancestor proves more, and older versions can verify it. So only many entries are worth leaving out.
_ENTRIES_WORTH_LEAVING_OUT = 1000


def excerpts_of(
    log: Snapshot, ancestors: Collection[str], whole: Collection[str]
) -> dict[str, tuple[int, ...]]:
    """The numbers of the entries that the chains of the whole tasks rest on, for each long ancestor."""
    if not (long := [task for task in ancestors if log.last_number(task) > _ENTRIES_WORTH_LEAVING_OUT]):
        return {}
    tasks = [*ancestors, *whole]
    answering = [task for task in tasks if task in whole or log.parent(task)]
    records = [each for each in Outlines().excerpt(log, tasks, answering) if each.kind != "task.ended"]
    # A trace counts what was retracted.
    retracted = (log.with_id(each.entry["event"]) for each in records if each.kind == "event.retracted")
    numbers = defaultdict(set)
    for record in (*records, *filter(None, retracted)):
        numbers[record.task].add(record.number)
    return {
        task: tuple(sorted(numbers[task]))
        for task in long
        if log.last_number(task) - len(numbers[task]) >= _ENTRIES_WORTH_LEAVING_OUT
    }
