"""Notices that a source was edited after its import. What was imported stays as it was."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.events import Event, Source, SourceChanged, event_id
from ledger.events.division import as_fields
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
    """A whole file that is gone was cleaned up, which runtimes do. A record gone from a file was removed."""
    for known in sorted(filter(None, map(log.with_id, vanished)), key=lambda record: record.position):
        source = known.content.get("source")
        if source and Path(source["path"]).exists():
            task, event = known.entry["task"], known.entry["id"]
            yield SourceChanged(
                task=task,
                id=event_id(task, "source.changed", event, "removed"),
                event=event,
                change="removed",
                source=Source(path=source["path"], line=source.get("line")),
            )
