"""Records that a source is damaged, or was edited after its import. What was imported stays as it was."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from ledger.entry_fields import FIRST_EDITION, Fields
from ledger.events import Event, Source, SourceChanged, SourceDamaged, event_id
from ledger.events.serialization import as_fields
from ledger.ids import correction_id, retraction_id
from ledger.ingest.pipeline import PendingEvent, SourceRules
from ledger.redaction.comparing import same_but_for_secrets
from ledger.redaction.filter import ContentFilter
from ledger.redaction.fingerprints import is_of_redacted, layout_of
from ledger.redaction.redactor import Redactor
from ledger.sources.reader import Problem
from ledger.store import Record, Snapshot

READ_KINDS = {
    *("task.started", "task.spawned", "task.described", "task.revised", "task.rewound", "task.ended"),
    *(
        "tool.called",
        "tool.returned",
        "usage.recorded",
        "result.returned",
        "result.delivered",
        "source.damaged",
    ),
}
"""The kinds of event that a reader finds in a log."""
_TEXT_FIELDS = ("text", "arguments", "output")
_SETTLED_FIELDS = (*_TEXT_FIELDS, "instructions", "error", "definition", "time", "tool", "outcome", "status")


class LogRules(SourceRules):
    """The pipeline's rules for a runtime's log: a record is edited if its fingerprint differs."""

    def __init__(self, edition: int, content_filter: ContentFilter) -> None:
        self._edition, self._content_filter = edition, content_filter

    def change(self, log: Snapshot, item: PendingEvent, known: Record) -> PendingEvent | None:
        found = edit(log, item.event, _as_corrected(log, known, self._edition), self._content_filter)
        return (
            PendingEvent(found.model_copy(update={"edition": item.event.edition}), item.writer)
            if found
            else None
        )

    def marker(self, item: PendingEvent, cause: str) -> PendingEvent | None:
        lost = item.event
        if not lost.source:
            return None
        gap = damage(lost.task, Problem(Path(lost.source.path), lost.source.line, cause))
        return PendingEvent(gap.model_copy(update={"edition": lost.edition}), item.writer)


def edit(log: Snapshot, event: Event, known: Record, content_filter: ContentFilter) -> SourceChanged | None:
    """The change, if the record was edited. An erased event has no fingerprint, so its text stays out."""
    before = fingerprint_of(known)
    now = event.source and event.source.fingerprint
    if not before or not now or before == now:
        return None
    redactor = content_filter.redactor
    structure, content = ContentFilter(redactor, structure_only=False).divide(event)
    if is_rewritten(event, known):
        if _has_same_text(content, known.content, redactor):
            return None
    elif is_of_redacted(before) and _says_the_same(structure | content, known.fields, redactor):
        return None
    # With the erasable salt in it, this id does not let anyone test a guess at the text once that is erased.
    id_with = partial(event_id, event.task, "source.changed", event.id, (known.salt or b"").hex())
    change = id_with(now)
    if is_of_redacted(content["source"]["fingerprint"]) and not log.with_id(change):
        # Until then, it would confirm a guess at a secret. So such edits are numbered.
        ids = (id_with(number) for number in count())
        change = next(id for id in ids if _is_free_or_same(log.with_id(id), structure | content, redactor))
    return SourceChanged(
        task=event.task, id=change, event=event.id, found=as_fields(event), source=event.source
    )


def _is_free_or_same(change: Record | None, edited: Fields, redactor: Redactor) -> bool:
    found = change.content.get("found") if change else None
    return not found or _says_the_same(edited, found, redactor)


def _says_the_same(now: Fields, before: Fields, redactor: Redactor) -> bool:
    """Compares what a fingerprint would, for a record that has none because of a secret."""
    return all(same_but_for_secrets(now.get(name), before.get(name), redactor) for name in _SETTLED_FIELDS)


def _has_same_text(now: Fields, before: Fields, redactor: Redactor) -> bool:
    """Whether a rewritten record has the same text. The stored instructions may have had a preamble."""
    stored, read = before.get("instructions", ""), now.get("instructions", "")
    last_lines = "\n".join(stored.split("\n")[-read.count("\n") - 1 :])
    return (stored.endswith(read) or same_but_for_secrets(last_lines, read, redactor)) and all(
        same_but_for_secrets(now.get(name), before.get(name), redactor) for name in _TEXT_FIELDS
    )


def fingerprint_of(known: Record) -> str | None:
    fingerprint: str | None = known.content.get("source", {}).get("fingerprint")
    return fingerprint


def is_rewritten(event: Event, known: Record) -> bool:
    """Whether the runtime has rewritten the log between the two readings."""
    now = event.source and event.source.fingerprint
    return layout_of(fingerprint_of(known) or "") != layout_of(now or "")


def removals(log: Snapshot, vanished: Iterable[str], edition: int) -> Iterator[SourceChanged]:
    """A `source.changed` for each vanished event that came from a file and was not retracted."""
    found = (latest_version(log, event, edition) for event in vanished)
    for known in sorted(filter(None, found), key=lambda record: record.position):
        if "source" in known.content and not log.with_id(retraction_id(known.task, known.event_id)):
            yield removal(known, edition)


def removal(known: Record, edition: int = FIRST_EDITION) -> SourceChanged:
    """The `source.changed` for a removed record.

    Its id depends on the edition, since an earlier one may have made the same claim falsely.
    """
    task, event, source = known.task, known.event_id, known.content["source"]
    return SourceChanged(
        task=task,
        id=event_id(task, "source.changed", event, "removed", *[edition] * (edition > FIRST_EDITION)),
        event=event,
        change="removed",
        source=Source(path=source["path"], line=source.get("line")),
    )


def latest_version(log: Snapshot, event: str, edition: int) -> Record | None:
    """The entry for an event, as the editions of its reader up to this one have corrected it."""
    first = log.with_id(event)
    return first and _as_corrected(log, first, edition)


def _as_corrected(log: Snapshot, first: Record, edition: int) -> Record:
    later = range(edition, first.edition, -1)
    corrections = (log.with_id(correction_id(first.task, first.id, each)) for each in later)
    return next(filter(None, corrections), first)


def damage(task: str, problem: Problem) -> SourceDamaged:
    """The `source.damaged` for an unreadable record. It has no id, so its file and line identify it."""
    return SourceDamaged(
        task=task,
        id=event_id(task, "source.damaged", problem.path.name, problem.line or 0),
        reason=problem.cause,
        source=Source(path=str(problem.path), line=problem.line),
    )
