"""Works out what to append so that a log's record equals the reading of a later edition of its reader.

Only what an earlier edition recorded is corrected. A record that was edited or removed meanwhile is no
misreading, and is recorded as `source.changed` all the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.entry_fields import ADDED_BY_LEDGER, Fields, format_time
from ledger.events import Event, EventRetracted, SourceReread, event_id
from ledger.events.serialization import as_fields
from ledger.ids import correction_id
from ledger.ingest.corrections.source_records import SourceRecords, Virtual, name_of
from ledger.ingest.logs import changes
from ledger.redaction.comparing import same_but_for_secrets
from ledger.redaction.filter import ContentFilter
from ledger.redaction.fingerprints import is_of_redacted
from ledger.store import Record, Snapshot
from ledger.store.retractions import retractions

# These depend on where and when a log was imported, and not on how it was read.
_IMPORT_SPECIFIC = ADDED_BY_LEDGER | {"id", "corrects", "edition", "source", "host", "person"}
# Where a runtime rewrites its log, only these are compared: a later import may know less of the others.
_STABLE_FIELDS = {"author", "instructions"}


@dataclass(frozen=True)
class Rereading:
    """The result of reading a log again with the current edition of its reader."""

    events: Sequence[Event]
    edition: int
    files: frozenset[Path]
    tasks: frozenset[str]
    """The tasks that earlier imports of the log recorded, as far as that is known."""
    append_only: bool
    is_decided: bool
    """Whether nothing in the log was left out or still waits for more."""
    lacks_files: bool = False
    """Whether a file that those imports had is known to be gone."""
    altered: frozenset[str] | None = None
    """If it is read from the originals: the events whose records were redacted or shortened there."""
    superseded: frozenset[str] = frozenset()
    """For spans: the ids that their earlier reading may have used. Any that is not read now is retracted."""
    virtual: Virtual = lambda file: None
    """How its reader presents those of the files that are no JSON Lines on the disk."""


@dataclass
class Step:
    """Events that are appended together or not at all."""

    events: list[Event]
    content_of: Record | None = None
    """The entry whose content the last one keeps, where its own is poorer or may repeat what was erased."""
    structure_only: bool = False
    """Whether the last one belongs to what was recorded without content."""


@dataclass
class Plan:
    """The events that correct one log's record."""

    steps: list[Step] = field(default_factory=list)
    changes: list[Event] = field(default_factory=list)
    additions: list[Step] = field(default_factory=list)
    erased_at: str | None = None
    """When something of this log was last erased. What it held by then may repeat that."""
    known: int = 0


class Corrector:
    """Compares a new reading of a log with the stored entries, and makes a `Plan`."""

    def __init__(self, log: Snapshot, content_filter: ContentFilter, reading: Rereading) -> None:
        self._log, self._content_filter, self._reading = log, content_filter, reading
        self._now = {event.id: event for event in reversed(reading.events)}
        self._names = set(map(name_of, reading.files))
        tasks = {event.task for event in reading.events} | reading.tasks
        records = [record for task in sorted(tasks) for record in log.of_task(task)]
        self._retracted = retractions(records)
        self._latest = {record.event_id: record for record in records}
        self._standing = [each for each in self._latest.values() if each.id not in self._retracted]
        self._older = [record for record in self._standing if self._is_older_reading(record)]
        self._withheld_until = max(
            (record.recorded for record in records if record.is_structure_only), default=""
        )
        erasures = (record.recorded for record in records if record.kind == "content.erased")
        self._plan = Plan(erased_at=max(erasures, default=None))

    def _is_older_reading(self, record: Record) -> bool:
        is_read = record.writer.startswith("import:") or record.is_from_span
        is_older = record.edition < self._reading.edition
        return is_read and is_older and record.kind in changes.READ_KINDS | {"source.changed"}

    def plan(self) -> Plan:
        plan = self._plan
        claims = [record for record in self._standing if record.kind == "source.changed"]
        older = [record for record in self._older if record.kind != "source.changed"]
        vanished = [record for record in older if record.event_id not in self._now]
        edited = [record for record in older if self._edit_of(record)]
        self._source_records = SourceRecords(
            self._reading.files, self._to_look_for([*vanished, *edited], claims), self._reading.virtual
        )
        misread = {record.position for record in edited if self._was_read_otherwise(record)}
        plan.changes = [*self._edits(misread), *self._removals(vanished)]
        false_claims = [
            claim for claim in claims if self._is_older_reading(claim) and self._is_false_claim(claim)
        ]
        tampering = [*map(as_fields, plan.changes), *(c.fields for c in claims if c not in false_claims)]
        if self._reading.altered is not None:  # Only the source itself can show that it was changed.
            plan.changes = []
        # Events without a fingerprint are derived from others, so correct them only if the log is unchanged.
        is_sound = self._has_all_files(older) and not tampering
        disputed = {claim["event"] for claim in tampering}
        self._shortened = {claim["task"] for claim in tampering if claim["change"] == "removed"}
        retracted = [
            record
            for record in vanished
            if record.event_id not in disputed and self._was_misread(record, is_sound=is_sound)
        ]
        # These come first: a task can get another parent only once the link to the former is gone.
        plan.steps += [Step([self._retraction(record)]) for record in (*retracted, *false_claims)]
        for record in older:
            if (event := self._now.get(record.event_id)) and event.id not in disputed:
                is_comparable = is_sound or changes.fingerprint_of(record) or record.is_from_span
                if record.position in misread or (is_comparable and self._differs(event, record)):
                    plan.steps.append(self._correction(event, record))
        self._add_new_events()
        plan.steps[:0] = [Step([notice]) for notice in self._notices()]
        return plan

    def _has_all_files(self, older: list[Record]) -> bool:
        reading = self._reading
        read = (record for record in older if changes.fingerprint_of(record) and reading.append_only)
        return reading.is_decided and not reading.lacks_files and all(map(self._should_be_in_file, read))

    def _to_look_for(self, records: list[Record], claims: list[Record]) -> Iterator[Fields]:
        subjects = (self._latest.get(claim.entry["event"]) for claim in claims)
        versions = [
            *(self._fields_with_source(record) for record in (*records, *subjects) if record),
            *(claim.content.get("found") for claim in claims),
        ]
        return (each for each in versions if isinstance(each, dict) and "source" in each)

    def _fields_with_source(self, record: Record) -> Fields:
        """A record's fields with a source path. An erased one borrows the path of another in its task."""
        if "source" in record.fields:
            return record.fields
        task = record.task
        beside = (each.source.path for each in self._reading.events if each.task == task and each.source)
        return record.fields | ({"source": {"path": path}} if (path := next(beside, None)) else {})

    def _edit_of(self, record: Record) -> Event | None:
        event = self._now.get(record.event_id)
        return changes.edit(self._log, event, record, self._content_filter) if event else None

    def _edits(self, misread: set[int]) -> Iterator[Event]:
        for event in self._now.values():
            record = self._latest.get(event.id)
            if record and record.position not in misread and (edit := self._edit_of(record)):
                yield edit.model_copy(update={"edition": self._reading.edition})

    def _was_read_otherwise(self, record: Record) -> bool:
        """Whether a record that seems edited is not. One with a secret is known only by its words."""
        if is_of_redacted(changes.fingerprint_of(record)):
            return self._source_records.has(record.fields)
        return self._was_read_from_another_line(record)

    def _was_read_from_another_line(self, record: Record) -> bool:
        """Whether the record is unedited, and the new edition only reads the event from another line.

        That happens when the earlier edition could not read one of a reply's lines.
        """
        source = self._now[record.event_id].source
        has_moved = source and source.line != record.content["source"].get("line")
        return (
            bool(has_moved)
            and self._source_records.has_in_place(record.fields)
            and self._source_records.has(record.fields)
        )

    def _should_be_in_file(self, record: Record) -> bool:
        """Whether the record's file is still there and append-only, so that it should hold the record."""
        path = self._fields_with_source(record).get("source", {}).get("path")
        return self._reading.append_only and bool(path) and name_of(path) in self._names

    def _removals(self, vanished: list[Record]) -> Iterator[Event]:
        for record in vanished:
            if (
                changes.fingerprint_of(record)
                and self._should_be_in_file(record)
                and not self._source_records.has(record.fields)
            ):
                yield changes.removal(record).model_copy(update={"edition": self._reading.edition})

    def _was_misread(self, record: Record, *, is_sound: bool) -> bool:
        if record.event_id in self._reading.superseded:
            return True
        if not (self._reading.is_decided and self._should_be_in_file(record)):
            return False
        if changes.fingerprint_of(record):
            return self._source_records.has(record.fields)
        if "title" in record.content:  # It may come from an index that is no part of the log.
            return False
        return is_sound and (
            record.content_state != "erased" or self._source_records.has(self._fields_with_source(record))
        )

    def _is_false_claim(self, claim: Record) -> bool:
        """Whether an earlier edition took something for tampering that is none.

        A record that was edited and then put back, or removed and then put back, was changed all the same.
        """
        subject = self._latest.get(claim.entry["event"])
        if not (subject and changes.fingerprint_of(subject) and self._should_be_in_file(subject)):
            return False
        now = self._now.get(claim.entry["event"])
        if now and not (now.source and now.source.fingerprint):  # A redacted original proves nothing.
            return False
        if self._edit_of(subject) or not (now or self._source_records.has(subject.fields)):
            return False
        if claim.entry["change"] == "edited":
            found = claim.content.get("found")
            return isinstance(found, dict) and "source" in found and self._source_records.has(found)
        has_moved = now and now.source and now.source.path != subject.content["source"]["path"]
        return not now or bool(has_moved) or changes.is_rewritten(now, subject)

    def _differs(self, event: Event, record: Record) -> bool:
        if record.entry.get("after_the_fact"):  # The file may have been edited since.
            return False
        structure, content = self._content_filter.divide(event)
        names = {*structure, *record.entry, *content, *record.content} - _IMPORT_SPECIFIC
        names -= content.keys() | record.content.keys() if self._is_altered(event) else set()
        names &= names if self._is_whole(event) else _STABLE_FIELDS
        if "withheld" in structure or record.is_structure_only or record.content_state == "erased":
            return any(
                structure.get(name) != record.entry.get(name) for name in names - {"instructions_state"}
            )
        now, before, redactor = (
            (structure, content),
            (record.entry, record.content),
            self._content_filter.redactor,
        )
        return not all(
            same_but_for_secrets(new.get(name), old.get(name), redactor)
            for new, old in zip(now, before, strict=True)
            for name in names
        )

    def _is_whole(self, event: Event) -> bool:
        """Whether the event's log has lost no record. Otherwise its order and links may have shifted."""
        return self._reading.append_only and event.task not in self._shortened

    def _is_altered(self, event: Event) -> bool:
        """Whether its call's input or output is poorer in the originals than the ledger already has it."""
        return event.kind.startswith("tool.") and event.id in (self._reading.altered or ())

    def _retraction(self, record: Record) -> EventRetracted:
        task, event, edition = record.task, record.event_id, self._reading.edition
        return EventRetracted(
            task=task,
            id=event_id(task, "event.retracted", event, edition),
            time=None,  # Every device that corrects this log then records the same.
            edition=edition,
            event=event,
            reason=f"The reader's edition {record.edition} read this. Edition {edition} does not.",
        )

    def _correction(self, event: Event, record: Record) -> Step:
        stated: Fields = {name: record.content[name] for name in ("host", "person") if name in record.content}
        if event.task in self._shortened and "order" in record.entry:
            stated["order"] = tuple(record.entry["order"])
        if event.source and not event.source.fingerprint:  # Without one, no later edit would show.
            stated["source"] = event.source.model_copy(update={"fingerprint": changes.fingerprint_of(record)})
        id = correction_id(event.task, event.id, self._reading.edition)
        corrected = event.model_copy(update={"id": id, "corrects": event.id, **stated})
        is_guarded = self._is_altered(event) or (
            self._plan.erased_at and not self._repeats_only(event, record)
        )
        events = [corrected] if record.id in self._retracted else [self._retraction(record), corrected]
        return Step(events, record if is_guarded else None, record.is_structure_only)

    def _repeats_only(self, event: Event, record: Record) -> bool:
        """Whether a correction has no text that the entry it replaces does not have."""
        _, content = self._content_filter.divide(event)
        return record.content_state == "present" and all(
            value == (was := record.content.get(name)) or (isinstance(was, str) and str(value) in was)
            for name, value in content.items()
            if name != "source"
        )

    def _add_new_events(self) -> None:
        for event in reversed(self._now.values()):
            record = self._latest.get(event.id)
            later = self._retracted.get(record.id) if record else None
            if not record:
                time = format_time(event.time) if event.time else ""
                self._plan.additions.append(Step([event], structure_only=time < self._withheld_until))
            elif later and later.edition and later.edition < self._reading.edition:  # One edition lost it.
                self._plan.steps.append(self._correction(event, record))
            else:
                self._plan.known += 1
        self._plan.known -= sum(bool(step.events[-1].corrects) for step in self._plan.steps)

    def _notices(self) -> Iterable[SourceReread]:
        """A `source.reread` for each task that is corrected, or gains an event that was missed."""
        ends: dict[str, list[int]] = {}
        for entry in (record.entry for record in self._older if "order" in record.entry):
            ends[entry["task"]] = max(ends.get(entry["task"], []), entry["order"])
        additions = (step.events[0] for step in self._plan.additions)
        missed = (each.task for each in additions if list(each.order or ()) < ends.get(each.task, []))
        edition = self._reading.edition
        for task in dict.fromkeys([*(step.events[0].task for step in self._plan.steps), *missed]):
            yield SourceReread(
                task=task, id=event_id(task, "source.reread", edition), time=None, edition=edition
            )
