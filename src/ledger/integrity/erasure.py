"""Erases content, and leaves structure, lateness and every proof as they were."""

import json
from collections import Counter, defaultdict
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from ledger.chain import cache
from ledger.config.hook_files import HookFiles
from ledger.errors import InvalidEvent, StorageError
from ledger.events import ContentErased, Event
from ledger.events.originals import OriginalErased, is_archive
from ledger.files import locked, replacing, storage_errors
from ledger.integrity.holds import Hold, holds, require_reason
from ledger.integrity.originals import Choice, OriginalsPlan
from ledger.integrity.remains import Place, fields_revealing, places_revealing
from ledger.integrity.selecting import Select, Selection, traces_of
from ledger.retry import retrying
from ledger.store import ConcurrencyConflict, Log, Record, Snapshot
from ledger.store.erasing import IDS_PER_EVENT, Erasure, ErasureOfOriginals, kept_digest, pseudonyms_of

UNFINISHED = "erasing"
"""This file is in the ledger's folder from before an erasure until its text has left every file.

It says how to tell whether that erasure was recorded.
"""

_OUT_OF_REACH = ("backups", "bundles", "exports such as reports", "the runtimes' own logs")
_OUT_OF_REACH_IN_POSTGRES = ("PostgreSQL's write-ahead log", "other hosts' caches until they next read")
# What shows in an entry that a plan must see whoever's it is: seals, forks, originals, evidence and names.
_MARKS_OF_SHARED = (
    '"last_numbers"',
    '"forked_from"',
    '"original.kept"',
    '"evidence.kept"',
    '"person_id"',
    '"host_id"',
)


@dataclass(frozen=True)
class Copy:
    """An entry that repeats text which is to be erased."""

    position: int
    task: str
    kind: str


@dataclass(frozen=True)
class InStructure(Copy):
    """An entry that has the text in its structure, which is hashed for ever."""

    fields: tuple[str, ...]


@dataclass
class ErasureReceipt:
    """What an erasure does or, before it is done, would do."""

    done: bool = False
    erased: list[int] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)
    tasks: list[str] = field(default_factory=list)
    evidence: int = 0
    originals: int = 0
    """Chunks of the sources' own records."""
    spans: int = 0
    """Spans that wait for an ancestor. They are not in the log, so no entry records their erasure."""
    names: int = 0
    """People and hosts whose pseudonyms no longer lead to a name."""
    recorded_at: list[int] = field(default_factory=list)
    """The `content.erased` entries, and then the `original.erased` ones."""
    held: int = 0
    """Entries that were selected, and that a hold protects."""
    holds: list[Hold] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    """Other entries that repeat some of the content, and stay."""
    in_structure: list[InStructure] = field(default_factory=list)
    """Entries that have the text in an id, a name or a label, which is hashed for ever."""
    bundles: list[int] = field(default_factory=list)
    """The seals of bundles that were made of these tasks."""
    source_files: list[str] = field(default_factory=list)
    """The runtimes' own logs that the content came from."""
    out_of_reach: tuple[str, ...] = ()
    hook_records: int = 0
    """Lines of the hooks' failure log, and their files for sessions. No entry records their erasure."""
    elsewhere: list[Place] = field(default_factory=list)
    """The rows of other tables, and the files in the ledger's folder, in which the text stays."""


def preview(log: Log, select: Select, *, with_copies: bool) -> ErasureReceipt:
    return _plan(log, select, with_copies).receipt


def erase(log: Log, select: Select, *, with_copies: bool, reason: str, person: str | None) -> ErasureReceipt:
    """Erase the selection. On return, its content is in no file of the ledger.

    docs/guides/postgresql.md has the limits of that in PostgreSQL.
    """
    if not log.exists:  # A hook may have failed before there was a log.
        plan = _plan(log, select, with_copies)
        if plan.receipt.hook_records:
            require_reason(reason)
            plan.receipt.hook_records = _erase_from_hooks(log, plan.selection, dry_run=False)
            plan.receipt.done = True
        return plan.receipt

    def attempt() -> ErasureReceipt:
        plan = _plan(log, select, with_copies)
        erasure = plan.erasure(require_reason(reason), person)
        takes_any = erasure.positions or erasure.spans or plan.receipt.originals
        if takes_any:
            log.check_may_erase()
        # First, since a task's words can only be looked for while the log has them.
        plan.receipt.hook_records = _erase_from_hooks(log, plan.selection, dry_run=False)
        plan.receipt.recorded_at = _apply(log, erasure) if takes_any else []
        return plan.receipt

    with no_other_erasure(log):
        # A conflict means that a hold was placed meanwhile, or that a span stopped waiting.
        receipt = retrying(ConcurrencyConflict)(attempt)
        _clean_files(log)
    receipt.done = True
    return receipt


def finish(log: Log) -> bool:
    """Complete an erasure that was cut short. False if there was none. Raises if it was never recorded."""
    if not (log.home / UNFINISHED).exists():
        return False
    log.check_may_erase()
    with no_other_erasure(log):
        was_recorded = _was_recorded(log)
        _clean_files(log)  # In any case, since an earlier erasure may be unfinished too.
    if not was_recorded:
        raise StorageError(
            "the last erasure was cut short before it was recorded, and erased nothing. Run it again."
        )
    return True


def no_other_erasure(log: Log) -> AbstractContextManager[None]:
    """Waits for one that is running on this host, and lets none begin until the block ends."""
    return locked(log.home / "erasing.lock")


def _plan(log: Log, select: Select, with_copies: bool) -> "_Plan":
    with log.snapshot() as snapshot:
        plan = _Plan(snapshot, select(snapshot), with_copies)
        if plan.selection.names_text:
            plan.receipt.elsewhere = list(
                places_revealing(plan.selection, snapshot, log.home, plan.freed_names)
            )
    plan.receipt.hook_records = _erase_from_hooks(log, plan.selection, dry_run=True)
    plan.receipt.out_of_reach = _OUT_OF_REACH + (_OUT_OF_REACH_IN_POSTGRES if log.url else ())
    return plan


def _erase_from_hooks(log: Log, selection: Selection, *, dry_run: bool) -> int:
    with storage_errors(log.home):
        return HookFiles(str(log.home)).erase(selection.takes_from_hooks, dry_run=dry_run)


def _apply(log: Log, erasure: Erasure) -> list[int]:
    with storage_errors(log.home):
        HookFiles(str(log.home)).forget_notes()
    _mark_unfinished(log, erasure)
    # The cache goes first and nobody rebuilds it meanwhile, so no crash can leave it with erased text.
    with cache.emptied(log.home):
        return [appended.position for appended in log.erase(erasure)]


def _mark_unfinished(log: Log, erasure: Erasure) -> None:
    """Write the marker file, with what shows whether this erasure was recorded.

    That takes both the count and an event: another host's erasure raises the count too, and one that takes
    only waiting spans has no event.
    """
    with log.snapshot() as snapshot:
        proof = {"erasures": snapshot.erasures() + 1, "events": [event.id for event in erasure.events[:1]]}
    with replacing(log.home / UNFINISHED) as marker:
        marker.write(json.dumps(proof).encode())


def _was_recorded(log: Log) -> bool:
    try:
        proof = json.loads((log.home / UNFINISHED).read_bytes())
    except FileNotFoundError:  # It was still running, and has ended.
        return True
    except ValueError:  # A marker that does not say must not pass for a yes.
        return False
    with log.snapshot() as snapshot:
        return snapshot.erasures() >= proof["erasures"] and all(map(snapshot.with_id, proof["events"]))


def _clean_files(log: Log) -> None:
    marker = log.home / UNFINISHED
    if marker.exists() and (obstacle := _scrub(log)):
        raise StorageError(
            f"what was erased shows in no command, but may still be in the database's files: {obstacle}."
            " When that is over, run `ledger erase --finish`."
        )
    marker.unlink(missing_ok=True)


def _scrub(log: Log) -> str | None:
    """Scrub the database's files. Returns what prevented that, or None."""
    try:
        return None if log.scrub() else "another program is in the middle of reading them"
    except StorageError as error:
        return str(error)


class _Plan:
    """Plans an erasure in one pass over the log, which decides for each payload whether it goes."""

    def __init__(self, log: Snapshot, selection: Selection, with_copies: bool) -> None:
        self.receipt = ErasureReceipt()
        self.selection, self._with_copies = selection, with_copies
        self._size = log.frontier().size
        self._holds: dict[str, list[Hold]] = defaultdict(list)
        for hold in holds(log):
            for task in log.subtree(hold.task):
                self._holds[task].append(hold)
        self._ids: dict[str, list[str]] = defaultdict(list)
        self._evidence, self._pseudonyms = _SharedValues(), _SharedValues()
        self._applied_holds: dict[Hold, None] = {}
        self._files: dict[str, None] = {}
        self._seals: dict[int, list[str]] = {}
        self._keepers: dict[str, list[Copy]] = defaultdict(list)
        self._originals = OriginalsPlan(log, selection, with_copies=with_copies)
        for record in selection.candidates(log, _MARKS_OF_SHARED):
            self._originals.see(record)
            if selection.names_text and (fields := fields_revealing(selection, record.entry)):
                self.receipt.in_structure.append(
                    InStructure(record.position, record.task, record.kind, fields)
                )
            if record.kind != "original.kept":
                self._classify(record)
        self._spans = self._waiting_spans(log)
        self._chosen = self._choose_originals(log)
        self._sum_up()

    @property
    def freed_names(self) -> set[str]:
        return self._pseudonyms.freed

    def erasure(self, reason: str, person: str | None) -> Erasure:
        if self.selection.is_revealed_by(reason):
            raise InvalidEvent("reason: repeats what is to be erased, and would keep it in the log")
        person = None if self.selection.is_revealed_by(person) else person
        events: list[Event] = [
            (OriginalErased if is_archive(task) else ContentErased)(
                task=task, events=tuple(ids[start : start + IDS_PER_EVENT]), reason=reason, person=person
            )
            for task, ids in self._ids.items()
            for start in range(0, len(ids), IDS_PER_EVENT)
        ]
        archives = [archive.name for archive in self._chosen.going]
        originals = ErasureOfOriginals(archives, self._chosen.families, set(self._holds), reason, person)
        return Erasure(
            self._size,
            self.receipt.erased,
            self._evidence.freed,
            self._pseudonyms.freed,
            events,
            self._spans,
            originals,
        )

    def _classify(self, record: Record) -> None:
        entry = record.entry
        place = Copy(record.position, record.task, record.kind)
        if "last_numbers" in entry:
            self._seals[record.position] = list(entry["last_numbers"])
        if record.content_state != "present":
            return
        goes = self._is_wanted(record, place) and not self._is_held(record)
        if digest := kept_digest(record):
            self._evidence.note({digest}, goes=goes)
            self._keepers[digest] += [] if goes else [place]
        self._pseudonyms.note(pseudonyms_of(record), goes=goes)
        if goes:
            self._originals.see_going(record)
            self.receipt.erased.append(record.position)
            self.receipt.kinds[place.kind] += 1
            self._ids[place.task].append(record.id)
            if "source" in record.content:
                self._files[record.content["source"]["path"]] = None

    def _waiting_spans(self, log: Snapshot) -> set[tuple[str, str]]:
        wanted = {
            (span.trace, span.span)
            for span in log.spans.waiting()
            if span.parsed_content and self.selection.takes_waiting(span)
        }
        protected = traces_of(log, self._holds)
        going = {(trace, span) for trace, span in wanted if trace not in protected}
        self.receipt.spans = len(going)
        self.receipt.held += len(wanted - going)
        return going

    def _choose_originals(self, log: Snapshot) -> Choice:
        chosen = self._originals.choose(
            emptied_traces={trace for trace, _ in self._spans},
            held_tasks=self._holds,
            held_traces=traces_of(log, self._holds),
            listed={place.task for place in self.receipt.copies},
        )
        self.receipt.originals = sum(len(archive.chunks) for archive in chosen.going)
        for archive in chosen.held:
            self.receipt.held += len(archive.chunks)
            self._applied_holds |= dict.fromkeys(
                hold for task in archive.tasks for hold in self._holds.get(task, ())
            )
        for chunk in chosen.copies:
            task = next(iter(chunk.entry["tasks"]), chunk.task)
            self.receipt.copies.append(Copy(chunk.position, task, chunk.kind))
        return chosen

    def _is_wanted(self, record: Record, place: Copy) -> bool:
        if self.selection.takes(record):
            return True
        is_copy = self.selection.finds_copy_in(record)
        if is_copy and not self._with_copies:
            self.receipt.copies.append(place)
        return is_copy and self._with_copies

    def _is_held(self, record: Record) -> bool:
        """Whether a hold protects the record, which includes the parent's record of a held task's spawn."""
        protecting = self._holds.get(record.entry.get("child") or record.task, ())
        self.receipt.held += bool(protecting)
        self._applied_holds |= dict.fromkeys(protecting)
        return bool(protecting)

    def _sum_up(self) -> None:
        receipt = self.receipt
        keeping = (place for digest in self._evidence.going for place in self._keepers[digest])
        receipt.copies = sorted({*receipt.copies, *keeping}, key=lambda place: place.position)
        receipt.tasks, receipt.holds, receipt.source_files = (
            [task for task in self._ids if not is_archive(task)],
            list(self._applied_holds),
            list(self._files),
        )
        receipt.evidence, receipt.names = len(self._evidence.freed), len(self._pseudonyms.freed)
        losing = {*self._ids, *(archive.name for archive in self._chosen.going)}
        receipt.bundles = [seal for seal, tasks in self._seals.items() if not losing.isdisjoint(tasks)]


class _SharedValues:
    """Tracks values that several payloads hold. One is freed when the last of them is erased."""

    def __init__(self) -> None:
        self.going: set[str] = set()
        self._staying: set[str] = set()

    def note(self, things: set[str], *, goes: bool) -> None:
        (self.going if goes else self._staying).update(things)

    @property
    def freed(self) -> set[str]:
        return self.going - self._staying
