"""The ingest pipeline's rules for a push: what counts as a conflict, and what a refusal leaves behind."""

import re
from collections.abc import Iterator

from ledger.entry_fields import ADDED_BY_LEDGER, FIRST_EDITION, Fields, token_of, unite
from ledger.errors import InvalidEvent
from ledger.events import Event, EventsDropped, SourceChanged, event_id
from ledger.events.fields import ID_PATTERN
from ledger.events.originals import is_archive
from ledger.ingest.pipeline import PendingEvent, SourceRules
from ledger.redaction.comparing import same_but_for_secrets
from ledger.redaction.fingerprints import is_of_redacted
from ledger.replication.protocol import short_cause
from ledger.replication.validation import PushedEvent
from ledger.store import Record, Snapshot
from ledger.store.entries import events_of
from ledger.store.transaction import Transaction

# Two devices that import one log differ in these. So does one that records only structure.
_DEVICE_SPECIFIC = ADDED_BY_LEDGER | {"source", "host", "person", "instructions_state", "edition"}
# A longer copy of a log can add to the reading of a record, but not change these. Another device could send
# anything under a true record's fingerprint.
_SETTLED_BY_RECORD = {
    *("kind", "task", "order", "revision", "result"),
    *("outcome", "tool", "arguments", "instructions"),
}
_FINGERPRINTED = {"time", "text", "output", "error", "status", "definition"}


class PushRules(SourceRules):
    """The pipeline's rules for a push: the first version of an entry stands, and another is kept beside it.

    Nothing that was erased comes back.
    """

    def __init__(self, log: Transaction, writer: str) -> None:
        """`writer` is the writer of the events that the server itself adds for this push."""
        self._log, self._writer = log, writer
        self._erased_changes: dict[str, set[str]] = {}

    def change(self, log: Snapshot, item: PendingEvent, known: Record) -> PendingEvent | None:
        if not isinstance(item, PushedEvent):  # A marker that an earlier push has left already.
            return None
        differing = self._differences(item, known)
        if not differing or self._was_erased(known.id):
            return None
        change_id = event_id(known.task, "source.changed", known.id, self._writer)
        about: Fields = {"task": known.task, "id": change_id, "event": known.id}
        try:
            found = unite(item.draft.structure, item.draft.content)
            change, kept = PendingEvent(SourceChanged(**about, found=found), self._writer), "both versions"
            change.sealed(self._log.content_filter)
        except (InvalidEvent, ValueError):  # Wrapped in another event, it is over a limit.
            change, kept = PendingEvent(SourceChanged(**about), self._writer), "its own"
        item.conflict = f"the server has this id with another {', '.join(differing)}, and keeps {kept}"
        return change

    def marker(self, item: PendingEvent, cause: str) -> PendingEvent | None:
        return self.dropped(item.event.id, item.event.task, item.event.kind, cause)

    def dropped(self, event: str, task: str, kind: str, cause: str) -> PendingEvent | None:
        """The `events.dropped` that shows a refused entry as a gap in its task's trace."""
        if is_archive(task):
            return None
        marker = EventsDropped(
            task=task,
            id=event_id(task, "events.dropped", event),
            time=None,
            count=1,
            revisions=1 if kind == "task.revised" else None,
            reason=f"The push of {event} was refused: {short_cause(cause)}",
        )
        return PendingEvent(marker, self._writer)

    def repeats_erased(self, event: Event) -> bool:
        """Whether the event holds another version of one that was erased here."""
        return any(map(self._was_erased, _versions_in(event)))

    def _differences(self, item: PushedEvent, known: Record) -> list[str]:
        if known.content_state == "erased":
            return []
        new, old = item.draft.structure, known.entry
        if not (item.erased_because or "withheld" in new or known.is_structure_only):
            new, old = unite(new, _placeless(item.draft.content)), unite(old, _placeless(known.content))
        # What an import notices has the time of that import.
        ignored = _DEVICE_SPECIFIC | ({"time", "reason"} if known.kind.startswith("source.") else set())
        names = _must_agree(item, known, {*new, *old} - ignored)
        redactor = self._log.content_filter.redactor
        return sorted(
            name for name in names if not same_but_for_secrets(new.get(name), old.get(name), redactor)
        )

    def _was_erased(self, event: str) -> bool:
        """Whether any version of the event was erased. Each device gives one edit's version another id."""
        if not (first := self._log.with_id(event)):
            return False
        if first.task not in self._erased_changes:
            erased = (each for each in self._log.outline([first.task]) if each.content_state == "erased")
            self._erased_changes[first.task] = {each.event for each in events_of(SourceChanged, erased)}
        return first.content_state == "erased" or event in self._erased_changes[first.task]


def _must_agree(item: PushedEvent, known: Record, names: set[str]) -> set[str]:
    """Those of the fields in which a difference is a conflict."""
    if known.needs_confirmation:  # Agreement may confirm it.
        return names
    if known.kind == "usage.recorded" and known.channel.startswith("import:"):
        return names & {"kind", "task"}  # A copy that ends within a reply has its tokens only so far.
    new, old = fingerprints = _fingerprint(item.draft.content), _fingerprint(known.content)
    is_same_edition = (item.event.edition or FIRST_EDITION) == known.edition
    if new and new == old:
        is_from_another = token_of(known.writer) != token_of(item.writer)
        return names & _SETTLED_BY_RECORD if is_same_edition and is_from_another else set()
    # The fingerprint of a record with a secret depends on the patterns, so its words are compared.
    has_secret = any(map(is_of_redacted, fingerprints))
    # Two editions of a reader differ for no fault of the source. The later one's corrections follow.
    if (has_secret or not all(fingerprints)) and not is_same_edition:
        return set()
    return names & (_SETTLED_BY_RECORD | _FINGERPRINTED) if has_secret else names


def _placeless(content: Fields) -> Fields:
    """The content without the path of an agent's file, which each device has elsewhere."""
    return (
        content | {"definition": content["definition"] | {"path": None}}
        if "definition" in content
        else content
    )


def _fingerprint(content: Fields) -> str | None:
    fingerprint: str | None = content.get("source", {}).get("fingerprint")
    return fingerprint


def _versions_in(event: Event) -> Iterator[str]:
    """The events of which this one holds another version. A span's change can hold several."""
    if isinstance(event, SourceChanged):
        yield event.event
        for version in event.found if isinstance(event.found, list) else ():
            if isinstance(version, dict) and re.fullmatch(ID_PATTERN, named := str(version.get("id"))):
                yield named
