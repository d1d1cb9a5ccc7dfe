"""Records that a source is damaged, or was edited after its import. What was imported stays as it was."""

from collections.abc import Iterable, Iterator

from ledger.events import Event, Source, SourceChanged, SourceDamaged, event_id
from ledger.events.division import as_fields
from ledger.sources.reader import Problem
from ledger.store import Record, Snapshot


def edit(event: Event, known: Record) -> SourceChanged | None:
    """An erased event has lost its fingerprint, so its text never comes back this way."""
    before = known.content.get("source", {}).get("fingerprint")
    now = event.source and event.source.fingerprint
    if not before or not now or before == now:
        return None
    # With the erasable salt in it, this id does not let anyone test a guess at the text.
    change = event_id(event.task, "source.changed", event.id, (known.salt or b"").hex(), now)
    return SourceChanged(
        task=event.task, id=change, event=event.id, found=as_fields(event), source=event.source
    )


def removals(log: Snapshot, vanished: Iterable[str]) -> Iterator[SourceChanged]:
    for known in sorted(filter(None, map(log.with_id, vanished)), key=lambda record: record.position):
        if source := known.content.get("source"):
            task, event = known.entry["task"], known.entry["id"]
            yield SourceChanged(
                task=task,
                id=event_id(task, "source.changed", event, "removed"),
                event=event,
                change="removed",
                source=Source(path=source["path"], line=source.get("line")),
            )


def damage(task: str, problem: Problem) -> SourceDamaged:
    """A record that cannot be read has no id of its own, so its place must do."""
    return SourceDamaged(
        task=task,
        id=event_id(task, "source.damaged", problem.path.name, problem.line or 0),
        reason=problem.cause,
        source=Source(path=str(problem.path), line=problem.line),
    )
