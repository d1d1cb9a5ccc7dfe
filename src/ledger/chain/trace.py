"""Rebuilds one task's evidence chain. SQL has decided what belongs together; the text comes from the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar

from ledger.chain.entry import restored_output
from ledger.chain.model import (
    Ancestor,
    Answer,
    Boundaries,
    Call,
    Correction,
    Link,
    Moment,
    Reconciliation,
    Revision,
    Spawn,
    Trace,
)
from ledger.chain.names import find_task
from ledger.chain.span_gaps import SpanGap
from ledger.entry_fields import Fields, from_microseconds, time_in
from ledger.errors import InvalidEvent
from ledger.events import Authority, Context, Contract, Definition, Envelope, Evidence, Restatement
from ledger.events.fields import Model
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store import Record, Snapshot
from ledger.store.entries import Records

M = TypeVar("M", bound=Model)
T = TypeVar("T")

_BOUNDARIES = ("declared", "effective", "delegable")
_UNKNOWN_AUTHORITY = Authority.model_construct(basis="unknown")
_UNKNOWN_CONTEXT = Context.model_construct(choice="unknown", basis="unknown")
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


def build_trace(log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> Trace:
    return _TraceBuilder(log, lineage, parts).tree()


class _TraceBuilder:
    """Builds a `Trace` from the parts of its tasks and the entries that they name."""

    def __init__(self, log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> None:
        self._log, self._lineage = log, lineage
        self._outlines = {task: part.outline for task, part in parts.items()}
        self._work = {task: parts[task].work for task in lineage.below}
        self._records = log.at_each(position for position in self._positions() if position is not None)
        self._revisions = {
            task: tuple(map(self._revision, outline["revisions"])) for task, outline in self._outlines.items()
        }
        self._moments: defaultdict[str, list[tuple[int, str, Moment]]] = defaultdict(list)
        self._note_moments()

    def tree(self) -> Trace:
        """Build from the leaves up, so that depth costs no recursion."""
        children: dict[str | None, list[Trace]] = defaultdict(list)
        for member in reversed(self._lineage.below):
            built = self._task(self._row(member), sorted(children[member], key=self._spawn_order))
            children[built.parent].append(built)
        above = self._lineage.above
        inherited = [
            f"Above it, task {task}: {gap}"
            for task in above
            for gap in (*self._outlines[task]["gaps"], *self._span_gaps(task))
        ]
        if waiting := self._waiting_spans():
            inherited.append(f"Spans of its traces that wait for an ancestor, and are not shown: {waiting}.")
        return replace(
            built,
            warnings=(*built.warnings, *inherited),
            revisions_above={task: self._revisions[task] for task in above},
            _ancestors=tuple(map(self._ancestor, above)),
        )

    def _positions(self) -> Iterator[int | None]:
        """The entries to read, except those of calls, which are many and large."""
        for task, outline in self._outlines.items():
            yield from (self._row(task)[f"{name}_position"] for name in (*_BOUNDARIES, "end"))
            yield from (row["position"] for row in filter(None, (outline["spawn"], *outline["revisions"])))
        for work in self._work.values():
            yield from (row[name] for row in work["results"] for name in ("position", "verdict_position"))

    def _note_moments(self) -> None:
        """Note all moments but those of calls, which `_calls` adds."""
        for task, outline in self._outlines.items():
            for row in outline["revisions"]:
                self._note(task, row["step"], row["position"], row["time"])
            if row := outline["spawn"]:
                self._note(row["parent"], row["step"], row["position"], row["time"], child=task)
        for task, work in self._work.items():
            if (row := self._row(task))["end_position"] is not None:
                self._note(task, row["end_step"], row["end_position"], row["end_time"])
            for row in work["results"]:
                self._note(task, row["step"], row["position"], row["time"])
                if recipient := row["recipient"]:
                    self._note(
                        recipient, row["delivered_step"], row["delivered_position"], row["delivered_time"]
                    )

    def _note(self, task: str, step: int, position: int, time: int | None, child: str = "") -> None:
        self._moments[task].append((step, child, Moment(position=position, time=from_microseconds(time))))

    def _moments_of(self, task: str) -> tuple[Moment, ...]:
        return tuple(moment for *_, moment in sorted(self._moments[task], key=lambda noted: noted[:2]))

    def _waiting_spans(self) -> int:
        if not isinstance(self._log, Snapshot):
            return 0
        traces = {trace for outline in self._outlines.values() for trace in outline["traces"]}
        return sum(len(self._log.spans.waiting_outlines(trace)) for trace in traces)

    def _row(self, task: str) -> Fields:
        return self._outlines[task]["task"] or defaultdict(lambda: None, task=task, status="unknown")

    def _ancestor(self, task: str) -> Ancestor:
        row, spawn = self._row(task).copy(), self._outlines[task]["spawn"]
        for name in _BOUNDARIES:  # Without its paths, which a bundle leaves behind, it would look wider.
            if (position := row[f"{name}_position"]) is not None and self._records[position].withheld:
                row[name] = None
        return _build(
            Ancestor,
            row,
            spawn_position=spawn and spawn["position"],
            authority=self._boundaries(row),
            moments=self._moments_of(task),
        )

    def _spawn_order(self, child: Trace) -> tuple[float, str]:
        return self._outlines[child.task]["spawn"]["step"] if child.spawn else float("inf"), child.task

    def _task(self, row: Fields, children: list[Trace]) -> Trace:
        task = row["task"]
        spawn, work, calls = self._outlines[task]["spawn"], self._work[task], tuple(self._calls(task))
        return _build(
            Trace,
            row,
            started_at=from_microseconds(row["started_at"]),
            end_reason=self._at(row["end_position"]).get("reason"),
            spawn=spawn and self._spawn(spawn),
            definition=_model(Definition, row["definition"]),
            context=_model(Context, row["context"]) or _UNKNOWN_CONTEXT,
            authority=self._boundaries(row),
            revisions=self._revisions[task],
            tool_calls=calls,
            results=tuple(map(self._answer, work["results"])),
            corrected_by=work["corrected_by"],
            corrections=tuple(Correction(**each) for each in work["corrections"]),
            warnings=tuple(self._warnings(row)),
            revisions_above={},
            _ancestors=(),
            _moments=self._moments_of(task),
            children=tuple(children),
        )

    def _spawn(self, row: Fields) -> Spawn:
        contract, restatement = _model(Contract, row["contract"]), _model(Restatement, row["restatement"])
        withheld = self._records[row["position"]].is_structure_only
        return _build(Spawn, row, contract=contract, restatement=restatement, withheld=withheld)

    def _boundaries(self, row: Fields) -> Boundaries:
        return _build(
            Boundaries,
            row,
            **{name: _model(Authority, row[name]) or _UNKNOWN_AUTHORITY for name in _BOUNDARIES},
            declared_after_the_fact=self._at(row["declared_position"]).get("after_the_fact", False),
        )

    def _revision(self, row: Fields) -> Revision:
        instructions = self._records[row["position"]].instructions
        return _build(Revision, row, instructions=instructions, time=from_microseconds(row["time"]))

    def _calls(self, task: str) -> Iterator[Call]:
        rows = self._work[task]["calls"]
        for start in range(0, len(rows), _CALLS_AT_ONCE):
            some = rows[start : start + _CALLS_AT_ONCE]
            records = self._log.at_each(
                position for row in some for position in row[:2] if position is not None
            )
            for position, returned_position, revision, step in some:
                call = self._call(records[position], records.get(returned_position), revision)
                self._moments[task].append((step, "", Moment(position=position, time=call.time)))
                yield call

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
            output_evidence=_model(Evidence, output.get("output_evidence")),
            error=output.get("error"),
            withheld="withheld" in entry or "withheld" in ending,
            time=time_in(entry),
            position=called.position,
            returned_position=returned.position if returned else None,
        )

    def _answer(self, row: Fields) -> Answer:
        record = self._records[row["position"]]
        return _build(
            Answer,
            row,
            time=from_microseconds(row["time"]),
            text=record.answer,
            envelope=_model(Envelope, record.content.get("envelope")),
            erased=record.content_state == "erased",
            reconciliation=self._reconciliation(row) if row["verdict"] else None,
            chain=tuple(map(self._link, row["chain"])),
            needs_verdict=row["change"] is not None,
        )

    def _reconciliation(self, result: Fields) -> Reconciliation:
        event = self._at(result["verdict_position"])
        return Reconciliation(
            verdict=result["verdict"],
            reason=event.get("reason"),
            author=event.get("author"),
            person=event.get("person"),
            revision=result["verdict_revision"],
            outdated=result["verdict_outdated"],
            time=time_in(event),
            position=result["verdict_position"],
        )

    def _link(self, row: Fields) -> Link:
        revisions = self._revisions[row["task"]]
        asked = revisions[row["revision"] - 1] if row["revision"] else None
        return _build(
            Link,
            row,
            agent=self._row(row["task"])["agent"],
            instructions=asked and asked.instructions,
            instructions_state=asked and asked.instructions_state,
            label=asked and asked.label,
            position=asked and asked.position,
            since=revisions[row["revision"] : row["in_force_to"]] if asked else (),
        )

    def _warnings(self, row: Fields) -> Iterator[str]:
        work = self._work[row["task"]]
        if row["parent"] and not self._outlines[row["task"]]["spawn"]:
            yield "The parent's record of this spawn is not in the ledger."
        yield from work["gaps"]
        yield from self._span_gaps(row["task"])
        if missing := [event for event in work["foreign_events"] if not self._log.with_id(event)]:
            yield f"It refers to events not in the ledger: {len(missing)}, such as {min(missing)}."

    def _span_gaps(self, task: str) -> Iterator[str]:
        return (str(SpanGap(*gap)) for gap in self._outlines[task]["span_gaps"])

    def _at(self, position: int | None) -> Fields:
        return {} if position is None else self._records[position].fields


def _build(cls: type[T], row: Fields, **given: Any) -> T:
    """Fill a dataclass with what is given, and the rest from the row's columns of the same names."""
    return cls(**{name: row[name] for name in _field_names(cls) if name not in given}, **given)  # type: ignore[arg-type]


@cache
def _field_names(cls: type) -> list[str]:
    return [field.name for field in fields(cls)]


def _model(cls: type[M], values: Fields | None) -> M | None:
    stated = {name: value for name, value in (values or {}).items() if value is not None}
    return cls.model_validate(stated) if stated else None
