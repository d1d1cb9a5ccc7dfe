"""`PartReader`: joins the rows of queries/trace/ with the texts in the log, for traces and for turns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar, cast

from ledger.chain.entry import restored_output
from ledger.chain.model import Answer, Call, Link, Reconciliation, Revision, Withdrawal
from ledger.chain.names import find_task
from ledger.chain.span_gaps import SpanGap
from ledger.entry_fields import Fields, from_microseconds, time_in, token_of
from ledger.errors import InvalidEvent
from ledger.events import Envelope, Evidence
from ledger.events.fields import Model
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store import Record, Snapshot
from ledger.store.entries import Records

M = TypeVar("M", bound=Model)
T = TypeVar("T")

_CALLS_AT_ONCE = 500


class Lineage(NamedTuple):
    """The tasks that a trace covers."""

    above: list[str]
    """From the parent to the top."""
    below: list[str]
    """The task itself and all below it, each parent before its children."""

    @classmethod
    def of(cls, log: Records, name: str) -> Self:
        task = find_task(log, name)
        above, below = log.ancestors(task), log.subtree(task)
        # Spawns that arrive from the bottom up can join into a deeper chain than any append saw.
        if len(log.ancestors(below[-1])) > MAX_DELEGATION_DEPTH:
            raise InvalidEvent(
                f"the delegations around task {task} nest more than {MAX_DELEGATION_DEPTH} deep"
            )
        return cls(above, below)

    @property
    def top(self) -> str:
        return self.above[-1] if self.above else self.below[0]


class Part(NamedTuple):
    """What queries/trace/ says of one task. `chain.parts` makes it."""

    outline: Fields
    """Its terms and revisions, which the tasks below it need too."""
    work: Fields
    """Its calls and results. It may be empty for a task above the traced one."""


Builder = Callable[[Records, Lineage, Mapping[str, Part]], T]
"""Makes a trace, or turns, of a task's parts."""


class PartReader:
    """Makes revisions, calls and answers from rows. It reads only the entries that those name."""

    def __init__(self, log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> None:
        self._log, self.lineage = log, lineage
        self.outlines = {task: part.outline for task, part in parts.items()}
        self.work = {task: parts[task].work for task in lineage.below}
        self._records: dict[int, Record] = {}
        self._revisions: dict[str, list[Revision | None]] = {
            task: [None] * len(outline["revisions"]) for task, outline in self.outlines.items()
        }

    def load(self, positions: Iterable[int | None]) -> None:
        """Read these entries at once, which is quicker than one by one."""
        self._records |= self._log.at_each(
            position for position in positions if position is not None and position not in self._records
        )

    def record(self, position: int) -> Record:
        if position not in self._records:
            self.load([position])
        return self._records[position]

    def fields_at(self, position: int | None) -> Fields:
        return {} if position is None else self.record(position).fields

    def row(self, task: str) -> Fields:
        """The task's row of the view `tasks`."""
        return self.outlines[task]["task"] or defaultdict(lambda: None, task=task, status="unknown")

    def revisions(self, task: str, after: int = 0, up_to: int | None = None) -> tuple[Revision, ...]:
        """The task's revisions with a number greater than `after`, and at most `up_to`."""
        known = self._revisions[task]
        if not all(known[after:up_to]):
            rows = [
                row for row in self.outlines[task]["revisions"][after:up_to] if not known[row["number"] - 1]
            ]
            self.load(row["position"] for row in rows)
            for row in rows:
                known[row["number"] - 1] = self._revision(row)
        return cast(tuple[Revision, ...], tuple(known[after:up_to]))

    def calls(self, rows: Sequence[list[Any]]) -> Iterator[Call]:
        """Their entries are many and large, so they are not kept."""
        for start in range(0, len(rows), _CALLS_AT_ONCE):
            some = rows[start : start + _CALLS_AT_ONCE]
            records = self._log.at_each(
                position for row in some for position in row[:2] if position is not None
            )
            for position, returned_position, revision, _ in some:
                yield self._call(records[position], records.get(returned_position), revision)

    def answer(self, row: Fields) -> Answer:
        record, disregarded = self.record(row["position"]), row["disregarded"]
        return from_row(
            Answer,
            row,
            time=from_microseconds(row["time"]),
            text=record.answer,
            envelope=stated_model(Envelope, record.content.get("envelope")),
            erased=record.content_state == "erased",
            reconciliation=row["verdict"]
            and self._reconciliation(
                row["verdict_position"], row["verdict_revision"], row["verdict_outdated"]
            ),
            disregarded_verdict=disregarded and self._reconciliation(**disregarded, outdated=False),
            chain=tuple(map(self._link, row["chain"])),
            needs_verdict=row["change"] is not None,
        )

    def warnings(self, task: str) -> Iterator[str]:
        """What makes a task's own record less than whole."""
        work = self.work[task]
        if self.row(task)["parent"] and not self.outlines[task]["spawn"]:
            yield "The parent's record of this spawn is not in the ledger."
        if isinstance(self._log, Snapshot) and (hidden := self._log.hidden_children(task)):
            yield f"Children that are not in this token's projects, and are left out: {hidden}."
        yield from work["gaps"]
        yield from self._span_gaps(task)
        if missing := [event for event in work["foreign_events"] if not self._log.with_id(event)]:
            yield f"It refers to events not in the ledger: {len(missing)}, such as {min(missing)}."

    def warnings_from_above(self) -> Iterator[str]:
        """The gaps in the tasks above, and in the spans of the whole lineage."""
        for task in self.lineage.above:
            for gap in (*self.outlines[task]["gaps"], *self._span_gaps(task)):
                yield f"Above it, task {task}: {gap}"
        if waiting := self._waiting_spans():
            yield f"Spans of its traces that wait for an ancestor, and are not shown: {waiting}."

    def _revision(self, row: Fields) -> Revision:
        return from_row(
            Revision,
            row,
            instructions=self.record(row["position"]).instructions,
            time=from_microseconds(row["time"]),
            withdrawn=self._withdrawal(row["withdrawn_position"]),
        )

    def _withdrawal(self, position: int | None) -> Withdrawal | None:
        if position is None:
            return None
        event = self.fields_at(position)
        return Withdrawal(
            person=event.get("person"), reason=event.get("reason"), time=time_in(event), position=position
        )

    def _call(self, called: Record, returned: Record | None, revision: int | None) -> Call:
        entry, content = called.entry, called.content
        ending, output = (returned.entry, returned.content) if returned else ({}, {})
        return Call(
            id=called.event_id,
            tool=entry["tool"],
            effect=entry["effect"],
            connector=entry.get("connector"),
            outcome=ending.get("outcome"),
            decided_by=ending.get("decided_by"),
            revision=revision,
            within=entry.get("within"),
            targets=tuple(content["targets"]) if "targets" in content else None,
            arguments=content.get("arguments"),
            output=returned and restored_output(self._log, returned),
            output_evidence=stated_model(Evidence, output.get("output_evidence")),
            error=output.get("error"),
            withheld="withheld" in entry or "withheld" in ending,
            arguments_erased=called.content_state == "erased",
            output_erased=returned is not None and returned.content_state == "erased",
            time=time_in(entry),
            position=called.position,
            returned_position=returned.position if returned else None,
        )

    def _reconciliation(self, position: int, revision: int | None, outdated: bool) -> Reconciliation:
        event = self.fields_at(position)
        return Reconciliation(
            verdict=event["verdict"],
            reason=event.get("reason"),
            author=event.get("author"),
            person=event.get("person"),
            authenticated="authenticated" in event,
            reviewer=token_of(event["writer"]) if "authenticated" in event else None,
            revision=revision,
            outdated=outdated,
            time=time_in(event),
            position=position,
        )

    def _link(self, row: Fields) -> Link:
        task, number = row["task"], row["revision"]
        asked = self.revisions(task, number - 1, number)[0] if number else None
        return from_row(
            Link,
            row,
            agent=self.row(task)["agent"],
            instructions=asked and asked.instructions,
            instructions_state=asked and asked.instructions_state,
            label=asked and asked.label,
            position=asked and asked.position,
            withdrawn=asked and asked.withdrawn,
            since=self.revisions(task, number, row["in_force_to"]) if asked else (),
        )

    def _span_gaps(self, task: str) -> Iterator[str]:
        return (str(SpanGap(*gap)) for gap in self.outlines[task]["span_gaps"])

    def _waiting_spans(self) -> int:
        if not isinstance(self._log, Snapshot):
            return 0
        traces = {trace for outline in self.outlines.values() for trace in outline["traces"]}
        return sum(len(self._log.spans.waiting_outlines(trace)) for trace in traces)


def from_row(cls: type[T], row: Fields, **given: Any) -> T:
    """Fill a dataclass with what is given, and the rest from the row's columns of the same names."""
    return cls(**{name: row[name] for name in _field_names(cls) if name not in given}, **given)  # type: ignore[arg-type]


@cache
def _field_names(cls: type) -> list[str]:
    return [field.name for field in fields(cls)]


def stated_model(cls: type[M], values: Fields | None) -> M | None:
    stated = {name: value for name, value in (values or {}).items() if value is not None}
    return cls.model_validate(stated) if stated else None
