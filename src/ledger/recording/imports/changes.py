"""Records that a source is damaged, or was edited after its import. What was imported stays as it was."""

from collections.abc import Iterable, Iterator

from ledger.events import Event, Source, SourceChanged, SourceDamaged, event_id
from ledger.events.division import as_fields
from ledger.events.ids import retraction_id
from ledger.events.screening import Screen
from ledger.sources.reader import Problem
from ledger.store import Record, Snapshot

_WORDS = ("text", "arguments", "output")


def edit(event: Event, known: Record, screen: Screen) -> SourceChanged | None:
    """An erased event has lost its fingerprint, so its text never comes back this way."""
    before = known.content.get("source", {}).get("fingerprint")
    now = event.source and event.source.fingerprint
    if not before or not now or before == now:
        return None
    if layout_of(before) != layout_of(now) and _says_the_same(event, known, screen):
        return None
    # With the erasable salt in it, this id does not let anyone test a guess at the text.
    change = event_id(event.task, "source.changed", event.id, (known.salt or b"").hex(), now)
    return SourceChanged(
        task=event.task, id=change, event=event.id, found=as_fields(event), source=event.source
    )


def layout_of(fingerprint: str) -> str:
    """The name of the runtime's rewriting that a record has been through. Empty if there was none."""
    return fingerprint.rpartition(":")[0]


def _says_the_same(event: Event, known: Record, screen: Screen) -> bool:
    """A rewriting spells a record anew, so only its words can be compared. They may have had a preamble."""
    _, content = screen.divide(event)
    instructions = known.content.get("instructions", "").endswith(content.get("instructions", ""))
    return instructions and all(known.content.get(name) == content.get(name) for name in _WORDS)


def removals(log: Snapshot, vanished: Iterable[str]) -> Iterator[SourceChanged]:
    for known in sorted(filter(None, map(log.with_id, vanished)), key=lambda record: record.position):
        task, event = known.entry["task"], known.entry["id"]
        if (source := known.content.get("source")) and not log.with_id(retraction_id(task, event)):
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
