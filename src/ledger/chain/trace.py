"""Rebuilds one task's evidence chain. SQL decides what belongs together; the text comes from the log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from operator import itemgetter
from typing import Any, TypeVar

from ledger.chain.duck import Row
from ledger.chain.engine import Engine
from ledger.chain.entry import restored_output
from ledger.chain.gaps import gaps_in, unresolved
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
from ledger.config.policy import Policy
from ledger.errors import InvalidEvent
from ledger.events import Authority, Context, Contract, Definition, Envelope, Evidence, Restatement
from ledger.events.fields import Model
from ledger.events.ids import correction_id
from ledger.events.limits import MAX_DELEGATION_DEPTH
from ledger.store import Log, Record, Snapshot
from ledger.store.entries import Records
from ledger.store.retractions import withdrawals

M = TypeVar("M", bound=Model)
T = TypeVar("T")

_UNFILTERED_VIEWS = ("tasks", "spawns", "revisions", "tool_calls", "results", "chains", "verdicts")
_VIEWS = {view: f"FROM {view}" for view in _UNFILTERED_VIEWS} | {
    "timeline": "SELECT task, position, step, time FROM timeline",
    "unjudged": "SELECT result, task, list(revision) AS revisions FROM unjudged WHERE certain GROUP BY ALL",
}
_BOUNDARIES = ("declared", "effective", "delegable")
_UNKNOWN_AUTHORITY = Authority(basis="unknown")
_UNKNOWN_CONTEXT = Context(choice="unknown", basis="unknown")


def trace(log: Log, engine: Engine, name: str) -> Trace:
    with log.snapshot() as snapshot:
        return trace_in(snapshot, engine, name, Policy.load(log.home))


def trace_in(records: Records, engine: Engine, name: str, policy: Policy) -> Trace:
    family = _Family(records, find_task(records, name))
    views = dict(zip(_VIEWS, engine.ask(tuple(_VIEWS.values()), family.records.values()), strict=True))
    return _TraceBuilder(views, family, policy).tree()


class _Family:
    """What the log has of a task, of all below it, and of those above."""

    def __init__(self, log: Records, task: str) -> None:
        self.above, self.below = log.ancestors(task), log.subtree(task)
        # Spawns that arrive from the bottom up can join into a deeper chain than any append saw.
        if len(log.ancestors(self.below[-1])) > MAX_DELEGATION_DEPTH:
            raise InvalidEvent(
                f"the delegations around task {task} nest more than {MAX_DELEGATION_DEPTH} deep"
            )
        records = log.outline(self.above, in_full=self.below)
        self.records = {record.position: record for record in records}
        self.by_task: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            self.by_task[record.task].append(record)
        returns = (record for record in records if record.kind == "tool.returned")
        self.outputs = {record.position: restored_output(log, record) for record in returns}
        self._positions = ids = {record.id: record.position for record in records}
        traces = {record.entry["trace_id"] for record in records if "trace_id" in record.entry}
        self.waiting = (
            sum(len(log.spans.waiting_outlines(each)) for each in traces) if isinstance(log, Snapshot) else 0
        )
        self.unresolved = {
            member: unresolved(self.by_task[member], lambda event: event in ids or bool(log.with_id(event)))
            for member in self.below
        }

    def corrections_of(self, task: str) -> tuple[Correction, ...]:
        withdrawn = withdrawals(self.by_task[task])
        return tuple(
            Correction(
                kind=record.kind,
                position=record.position,
                corrected_position=self._positions.get(correction_id(task, record.event_id, later.edition)),
                edition=later.edition,
            )
            for record in self.by_task[task]
            if (later := withdrawn.get(record.id)) and later.edition
        )


class _TraceBuilder:
    """Builds a `Trace` from the rows of the views and the records of a task's family."""

    def __init__(self, views: dict[str, list[Row]], family: _Family, policy: Policy) -> None:
        self._family = family
        self._tasks = {row["task"]: row for row in views["tasks"]}
        self._spawns = {row["child"]: row for row in views["spawns"]}
        self._verdicts = {row["result"]: row for row in views["verdicts"]}
        self._calls = _grouped(sorted(views["tool_calls"], key=itemgetter("step")), "task")
        self._results = _grouped(sorted(views["results"], key=itemgetter("step")), "task")
        self._chains = _grouped(sorted(views["chains"], key=itemgetter("depth")), "result")
        self._revisions = {
            task: tuple(_revision(row, policy) for row in rows)
            for task, rows in _grouped(sorted(views["revisions"], key=itemgetter("revision")), "task").items()
        }
        self._needing_verdicts = {
            row["result"]
            for row in views["unjudged"]
            if any(self._revisions[row["task"]][number - 1].substantive for number in row["revisions"])
        }
        self._moments = self._moments_by_task(views["timeline"])

    def _moments_by_task(self, timeline: list[Row]) -> defaultdict[str, list[Row]]:
        """Each task's moments. A spawn takes the step and the time of the call that made it."""
        below = self._family.below
        shown = {each.position for revisions in self._revisions.values() for each in revisions}
        for task in below:
            shown.add(self._row(task)["end_position"])
            shown.update(row["position"] for row in self._calls[task] + self._results[task])
            shown.update(row["delivered_position"] for row in self._results[task])
        times = {(row["task"], row["step"]): row["time"] for row in timeline}
        rows = [row for row in timeline if row["position"] in shown]
        for spawn in filter(None, map(self._spawns.get, (*self._family.above, *below))):
            time = times[spawn["parent"], spawn["step"]] or spawn["time"]
            rows.append(spawn | {"task": spawn["parent"], "time": time})
        return _grouped(sorted(rows, key=lambda row: (row["step"], row.get("child", ""))), "task")

    def tree(self) -> Trace:
        """Build from the leaves up, so that depth costs no recursion."""
        children: dict[str | None, list[Trace]] = defaultdict(list)
        for member in reversed(self._family.below):
            built = self._task(self._row(member), sorted(children[member], key=self._spawn_order))
            children[built.parent].append(built)
        above = self._family.above
        inherited = [
            f"Above it, task {task}: {gap}" for task in above for gap in gaps_in(self._family.by_task[task])
        ]
        if waiting := self._family.waiting:
            inherited.append(f"Spans of its traces that wait for an ancestor, and are not shown: {waiting}.")
        return replace(
            built,
            warnings=(*built.warnings, *inherited),
            revisions_above={task: self._revisions.get(task, ()) for task in above},
            _ancestors=tuple(map(self._ancestor, above)),
        )

    def _row(self, task: str) -> Row:
        # A task is missing from the views if all that mentions it is retracted or of an unknown kind.
        return self._tasks.get(task) or defaultdict(lambda: None, task=task, status="unknown")

    def _ancestor(self, task: str) -> Ancestor:
        row = self._row(task).copy()
        for name in _BOUNDARIES:  # Without its paths, which a bundle leaves behind, it would look wider.
            if (position := row[f"{name}_position"]) is not None and self._family.records[position].withheld:
                row[name] = None
        return _build(
            Ancestor,
            row,
            spawn_position=self._spawns.get(task, {}).get("position"),
            authority=self._boundaries(row),
            moments=self._moments_of(task),
        )

    def _moments_of(self, task: str) -> tuple[Moment, ...]:
        return tuple(Moment(position=row["position"], time=row["time"]) for row in self._moments[task])

    def _spawn_order(self, child: Trace) -> tuple[float, str]:
        return self._spawns[child.task]["step"] if child.spawn else float("inf"), child.task

    def _task(self, row: Row, children: list[Trace]) -> Trace:
        task = row["task"]
        return _build(
            Trace,
            row,
            end_reason=self._at(row["end_position"]).get("reason"),
            spawn=self._spawn(self._spawns[task]) if task in self._spawns else None,
            definition=_model(Definition, row["definition"]),
            context=_model(Context, row["context"]) or _UNKNOWN_CONTEXT,
            authority=self._boundaries(row),
            revisions=self._revisions.get(task, ()),
            tool_calls=tuple(map(self._call, self._calls[task])),
            results=tuple(map(self._answer, self._results[task])),
            corrected_by=max(
                (each.edition for each in self._family.by_task[task] if each.kind == "source.reread"),
                default=None,
            ),
            corrections=self._family.corrections_of(task),
            warnings=tuple(self._warnings(row)),
            revisions_above={},
            _ancestors=(),
            _moments=self._moments_of(task),
            children=tuple(children),
        )

    def _spawn(self, row: Row) -> Spawn:
        contract, restatement = _model(Contract, row["contract"]), _model(Restatement, row["restatement"])
        withheld = "withheld" in self._at(row["position"])
        return _build(Spawn, row, contract=contract, restatement=restatement, withheld=withheld)

    def _boundaries(self, row: Row) -> Boundaries:
        return _build(
            Boundaries,
            row,
            **{name: _model(Authority, row[name]) or _UNKNOWN_AUTHORITY for name in _BOUNDARIES},
            declared_after_the_fact=self._at(row["declared_position"]).get("after_the_fact", False),
        )

    def _call(self, row: Row) -> Call:
        called, returned = self._at(row["position"]), self._at(row["returned_position"])
        return _build(
            Call,
            row,
            targets=tuple(called["targets"]) if "targets" in called else None,
            arguments=called.get("arguments"),
            output=self._family.outputs.get(row["returned_position"]),
            output_evidence=_model(Evidence, returned.get("output_evidence")),
            error=returned.get("error"),
            withheld="withheld" in called or "withheld" in returned,
        )

    def _answer(self, row: Row) -> Answer:
        event = self._at(row["position"])
        envelope = _model(Envelope, event.get("envelope"))
        verdict = self._verdicts.get(row["result"])
        return _build(
            Answer,
            row,
            envelope=envelope,
            erased=self._family.records[row["position"]].content_state == "erased",
            reconciliation=self._reconciliation(verdict, row) if verdict else None,
            chain=tuple(map(self._link, self._chains[row["result"]])),
            needs_verdict=row["result"] in self._needing_verdicts,
        )

    def _reconciliation(self, row: Row, result: Row) -> Reconciliation:
        reason = self._at(row["position"]).get("reason")
        return _build(Reconciliation, row, reason=reason, outdated=result["verdict_outdated"])

    def _link(self, row: Row) -> Link:
        revisions = self._revisions.get(row["task"], ())
        asked = revisions[row["revision"] - 1] if row["revision"] else None
        return _build(
            Link,
            row,
            agent=self._tasks[row["task"]]["agent"],
            instructions=asked and asked.instructions,
            instructions_state=asked and asked.instructions_state,
            label=asked and asked.label,
            position=asked and asked.position,
            since=revisions[row["revision"] : row["in_force_to"]] if asked else (),
        )

    def _warnings(self, row: Row) -> Iterator[str]:
        if row["parent"] and row["task"] not in self._spawns:
            yield "The parent's record of this spawn is not in the ledger."
        yield from gaps_in(self._family.by_task[row["task"]])
        if missing := self._family.unresolved[row["task"]]:
            yield f"It refers to events not in the ledger: {len(missing)}, such as {min(missing)}."

    def _at(self, position: int | None) -> Row:
        return {} if position is None else self._family.records[position].fields


def _revision(row: Row, policy: Policy) -> Revision:
    return _build(
        Revision, row, number=row["revision"], substantive=policy.is_substantive(row["instructions"])
    )


def _build(cls: type[T], row: Row, **given: Any) -> T:
    """Fill a dataclass with what is given, and the rest from the row's columns of the same names."""
    names = (field.name for field in fields(cls))  # type: ignore[arg-type]
    return cls(**{name: row[name] for name in names if name not in given}, **given)


def _model(cls: type[M], values: Row | None) -> M | None:
    stated = {name: value for name, value in (values or {}).items() if value is not None}
    return cls.model_validate(stated) if stated else None


def _grouped(rows: Iterable[Row], key: str) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups
