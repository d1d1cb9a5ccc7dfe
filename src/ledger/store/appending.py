"""One append: numbers the events, seals them as entries and grows the tree, inside one transaction."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ledger.entry_fields import ADDED_BY_LEDGER, Fields, format_time, token_of
from ledger.errors import InvalidEvent
from ledger.events import EntryConfirmed, Event, EventRetracted
from ledger.events.administration import DECISION_KINDS
from ledger.events.originals import ORIGINAL_KINDS, is_archive
from ledger.proofs.merkle import hash_leaf
from ledger.redaction.filter import ContentFilter
from ledger.store import lineage, projects
from ledger.store.connections import Connection
from ledger.store.entries import Record, canonical
from ledger.store.foreign import Owners
from ledger.store.format import ENTRY_FORMAT, LOWEST_STORED_LEVEL
from ledger.store.outcomes import Appended, ConcurrencyConflict, ExpectedVersions, Rejected
from ledger.store.payloads import Sealed, seal
from ledger.store.snapshot import Snapshot
from ledger.store.tokens import Token, token_named

_ADD_ENTRY = "INSERT INTO entry (position, id, task, number, kind, leaf, canonical) VALUES (?,?,?,?,?,?,?)"
_ADD_PAYLOAD = "INSERT INTO payload (position, salt, compressed, data) VALUES (?, ?, ?, ?)"
_ADD_SUBTREE = 'INSERT INTO subtree (level, "offset", hash) VALUES (?, ?, ?)'
_ADD_PSEUDONYM = "INSERT INTO pseudonym (id, kind, name) VALUES (?, ?, ?)"
_MOVE_HEAD = "UPDATE head SET size = ?, frontier = ?"
_PSEUDONYM = "SELECT id FROM pseudonym WHERE kind = ? AND name = ?"

_PSEUDONYMOUS = ("person", "host")


class Draft(NamedTuple):
    """An event that is redacted and sealed, which can be done before the write lock is taken."""

    event: Event
    structure: Fields
    content: Fields
    payload: Sealed | None

    def erased(self) -> "Draft":
        """The draft as an erasure would leave it: no content, and a commitment that matches nothing."""
        return self._replace(content={}, payload=Sealed(secrets.token_hex(32), b"", False, b""))


def draft(events: Sequence[Event], content_filter: ContentFilter) -> list[Draft]:
    """Redact and seal events. Raises `Rejected` for the first whose content is over the limit."""
    drafts: list[Draft] = []
    for event in events:
        structure, content = content_filter.divide(event)
        if "source_id" in structure:  # The index of tasks takes it from the event.
            event = event.model_copy(update={"source_id": structure["source_id"]})
        try:
            drafts.append(Draft(event, structure, content, seal(content) if content else None))
        except InvalidEvent as error:
            raise Rejected(len(drafts), str(error)) from None
    return drafts


class Appender:
    """Adds entries inside one write transaction. `flush` completes them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._log = Snapshot(connection)
        self._tasks = lineage.TaskIndex(connection)
        self._tree = self._log.frontier()
        self._stored_size = self._tree.size
        self._common_fields = {"v": ENTRY_FORMAT, "recorded": format_time(datetime.now(UTC))}
        self._last_numbers: dict[str, int] = {}
        self._positions: dict[str, int | None] = {}
        self._owners = Owners(self._log, self._flushed_view)
        self._tokens: dict[str, Token | None] = {}
        # Rows are sent together, since each statement costs a round trip while other writers wait.
        self._unsent: dict[str, list[Sequence[Any]]] = {_ADD_PAYLOAD: [], _ADD_ENTRY: [], _ADD_SUBTREE: []}

    def require(self, condition: ExpectedVersions) -> None:
        """Raise ConcurrencyConflict unless the condition still holds."""
        for task, number in condition.last_numbers.items():
            if not self._log.kinds_after(task, number).isdisjoint(condition.kinds):
                raise ConcurrencyConflict(task)

    def add_all(self, drafts: Sequence[Draft], writer: str, *, compare_known: bool = False) -> list[Appended]:
        """Add and flush. Raises `Rejected` for the first draft that cannot be stored."""
        outcomes: list[Appended] = []
        self.look_up([each.event.id for each in drafts])
        for each in drafts:
            try:
                appended = self.add(each, writer)
                if (
                    compare_known
                    and not appended.new
                    and (known := self._flushed_view().with_id(each.event.id))
                ):
                    _check_same(each, known)
            except InvalidEvent as error:
                raise Rejected(len(outcomes), str(error)) from None
            outcomes.append(appended)
        self.flush()
        return outcomes

    def look_up(self, ids: list[str]) -> None:
        """Find out in one query which ids the log has, which spares `add` a query for each."""
        self._positions = dict.fromkeys(ids) | self._log.positions_of(ids) | self._positions

    def add(self, new: Draft, writer: str) -> Appended:
        """Add one entry, unless the log has its id. If this raises InvalidEvent, nothing was changed."""
        if new.event.id not in self._positions:
            self._positions |= {new.event.id: None} | self._log.positions_of([new.event.id])
        if (known := self._positions[new.event.id]) is not None:
            self.check_may_repeat(new.event.id, writer)
            return Appended(known, new=False)
        position = self._positions[new.event.id] = self._add(new, writer)
        return Appended(position, new=True)

    def check_may_repeat(self, event: str, writer: str) -> None:
        if (token := self._token_of(writer)) and token.projects:
            projects.check_may_repeat(self._flushed_view(), token, event)

    def flush(self) -> None:
        if self._tree.size > self._stored_size:
            self._send()
            self._connection.execute(_MOVE_HEAD, (self._tree.size, b"".join(self._tree.hashes)))
            self._stored_size = self._tree.size

    def _flushed_view(self) -> Snapshot:
        """The log with what this append has added."""
        self._send()
        return self._log

    def _send(self) -> None:
        for statement, rows in self._unsent.items():
            if rows:
                self._connection.executemany(statement, rows)
                rows.clear()

    def _add(self, new: Draft, writer: str) -> int:
        event, position = new.event, self._tree.size
        if event.corrects:
            _check_corrects(event, self._flushed_view().with_id(event.corrects))
        is_original = event.kind in ORIGINAL_KINDS
        if is_archive(event.task) != is_original:
            raise InvalidEvent(f"task: {event.task} is reserved for the originals that the ledger keeps")
        number = (self._last_numbers.get(event.task) or self._log.last_number(event.task)) + 1
        entry = {**new.structure, **self._common_fields, "writer": writer, "number": number}
        if token_of(writer):
            entry |= self._standing_of(event, entry, self._token_of(writer))
        self._link(event, entry)
        if number == 1 and not is_original:
            self._tasks.add(event.task)
            self._owners.note_first(event.task, writer)

        self._last_numbers[event.task] = number
        for kind in _PSEUDONYMOUS:
            if kind in new.content:
                entry[f"{kind}_id"] = self._pseudonym(kind, new.content[kind])
        if new.payload:
            entry["commitment"], *stored = new.payload
            self._unsent[_ADD_PAYLOAD].append((position, *stored))

        encoded = canonical(entry)
        leaf = hash_leaf(encoded)
        self._unsent[_ADD_ENTRY].append((position, event.id, event.task, number, event.kind, leaf, encoded))
        for subtree in self._tree.add(leaf):
            if subtree.level >= LOWEST_STORED_LEVEL:
                self._unsent[_ADD_SUBTREE].append(subtree)
        return position

    def _link(self, event: Event, entry: Fields) -> None:
        """Index a start or a spawn once it counts."""
        if entry.get("needs_confirmation"):
            return
        if isinstance(event, EntryConfirmed):
            event = _confirmed(event, self._flushed_view().with_id(event.event))
        if event.kind in lineage.LINKING_KINDS:
            self._tasks.link(event, self._flushed_view)

    def _standing_of(self, event: Event, entry: Fields, token: Token | None) -> Fields:
        """The fields that say how far an entry with this token is trusted. Raises if it may not be sent."""
        if token and token.right == "review":
            return {"authenticated": True}
        if token and token.projects:
            projects.check_may_write(self._flushed_view(), token, event)
        if isinstance(event, EventRetracted):
            _check_token_may_retract(self._flushed_view().with_id(event.event))
        return {"needs_confirmation": True} if self._owners.is_foreign(entry) else {}

    def _token_of(self, writer: str) -> Token | None:
        if writer not in self._tokens:
            name = token_of(writer)
            self._tokens[writer] = token_named(self._connection, name) if name else None
        return self._tokens[writer]

    def _pseudonym(self, kind: str, name: str) -> str:
        if known := self._connection.execute(_PSEUDONYM, (kind, name)).fetchone():
            return str(known[0])
        pseudonym = secrets.token_hex(8)
        self._connection.execute(_ADD_PSEUDONYM, (pseudonym, kind, name))
        return pseudonym


def _check_corrects(correction: Event, first: Record | None) -> None:
    if first and (first.task, first.kind) != (correction.task, correction.kind):
        raise InvalidEvent(f"corrects: {correction.corrects} is an event of another task or kind")


def _confirmed(confirmation: EntryConfirmed, subject: Record | None) -> Event:
    """The event that counts from now on."""
    if not (subject and subject.needs_confirmation and subject.task == confirmation.task):
        raise InvalidEvent(f"event: {confirmation.event} is no event of this task that needs confirmation")
    return subject.event


def _check_token_may_retract(subject: Record | None) -> None:
    """Refuse what would let a device reopen a finding, or close one again."""
    if subject and subject.kind in (*DECISION_KINDS, "entry.confirmed"):
        raise InvalidEvent(f"event: a token that may write cannot retract a {subject.kind}")


def _check_same(repeated: Draft, known: Record) -> None:
    """Refuse an event that reuses a stored id with other fields. An identical retry passes."""
    # A time that was left out defaults to now, and so differs on a retry.
    ignored = ADDED_BY_LEDGER if "time" in repeated.event.model_fields_set else ADDED_BY_LEDGER | {"time"}
    pairs = [(repeated.structure, known.entry)]
    if known.content_state != "erased":
        pairs.append((repeated.content, known.content))
    differing = {
        name for new, old in pairs for name in {*new, *old} - ignored if new.get(name) != old.get(name)
    }
    if differing:
        raise InvalidEvent(
            f"id: {repeated.event.id} is taken by an event that differs in {', '.join(sorted(differing))}"
        )
