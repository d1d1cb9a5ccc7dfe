"""Which tasks' records can repeat one another, and whether any of those was erased."""

from collections.abc import Iterable

from ledger.entry_fields import Fields, channel_of
from ledger.events.originals import archive_of_task, archive_of_trace, is_archive
from ledger.store.snapshot import Snapshot

_WITHOUT_SOURCE = ("recorder", "append", "browser", "mcp")
_WORK = ("task.", "tool.", "result.returned")


def relatives(log: Snapshot, tasks: Iterable[str]) -> list[str]:
    """The families of these tasks, and those that they were forked from, whose history their logs copy."""
    tops = list(dict.fromkeys(log.top_of(task) for task in tasks))
    for top in tops:
        origins = (start.entry.get("forked_from") for start in log.starts_of(top))
        tops.extend({log.top_of(origin) for origin in origins if origin} - {*tops})
    return [task for top in tops for task in log.subtree(top)]


def has_source(entry: Fields) -> bool:
    """Whether the entry was read from a log or a span. A verdict in an imported task was not."""
    return channel_of(entry["writer"]) not in _WITHOUT_SOURCE


def is_touched_by_erasure(log: Snapshot, tasks: Iterable[str], trace: str | None = None) -> bool:
    """Whether an original of these tasks, or of this trace, could hold something that was erased."""
    if not log.originals.any_erasure():
        return False
    if trace:
        if _has_erasure(log, archive_of_trace(trace)):
            return True
        tasks = {*tasks, *log.spans.tasks_in(trace)}
    return any(
        _has_erasure(log, task, of_work=bool(trace)) or _has_erasure(log, archive_of_task(task))
        for task in relatives(log, tasks)
    )


def _has_erasure(log: Snapshot, task: str, *, of_work: bool = False) -> bool:
    """With `of_work`, what a recorder wrote of the work counts too, since spans that join it repeat that."""
    listed = (
        event for position in log.originals.erasures_in(task) for event in log.at(position).entry["events"]
    )
    return any(
        is_archive(task) or has_source(record.entry) or (of_work and record.kind.startswith(_WORK))
        for record in filter(None, map(log.with_id, listed))
    )
