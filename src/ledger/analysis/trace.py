"""Rebuilds one task's evidence chain. SQL decides what belongs together; the text comes from the log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, TypeVar

from ledger.analysis.duck import Row
from ledger.analysis.engine import Engine, Views
from ledger.analysis.entry import restored_output
from ledger.analysis.model import Answer, Boundaries, Call, Link, Reconciliation, Revision, Spawn, Trace
from ledger.analysis.names import find_task
from ledger.errors import InvalidEvent
from ledger.events import Authority, Context, Contract, Definition, Envelope, Evidence, Restatement
from ledger.events.fields import Model
from ledger.events.limits import MAX_DELEGATION_DEPTH
from ledger.events.lines import KINDS
from ledger.store import Log, Record

M = TypeVar("M", bound=Model)
T = TypeVar("T")

_UNKNOWN_AUTHORITY = Authority(basis="unknown")
_UNKNOWN_CONTEXT = Context(choice="unknown", basis="unknown")


def trace(log: Log, engine: Engine, name: str) -> Trace:
    with log.snapshot() as snapshot:
        task = find_task(snapshot, name)
        below = snapshot.subtree(task)
        # Spawns that arrive from the bottom up can join into a deeper chain than any append saw.
        if len(snapshot.ancestors(below[-1])) > MAX_DELEGATION_DEPTH:
            raise InvalidEvent(
                f"the delegations around task {task} nest more than {MAX_DELEGATION_DEPTH} deep"
            )
        records = snapshot.outline(snapshot.ancestors(task), in_full=below)
        outputs = {
            record.position: restored_output(snapshot, record) for record in records if _is_return(record)
        }
    with engine.over(records) as views:
        return _Assembly(views, records, outputs).tree(below)


class _Assembly:
    def __init__(self, views: Views, records: list[Record], outputs: dict[int, Any]) -> None:
        self._records = {record.position: record for record in records}
        self._outputs = outputs
        self._entries = _grouped((record.entry for record in records), "task")
        self._tasks = {row["task"]: row for row in views.rows("FROM tasks")}
        self._spawns = {row["child"]: row for row in views.rows("FROM spawns")}
        self._verdicts = {row["result"]: row for row in views.rows("FROM verdicts")}
        self._calls = _grouped(views.rows("FROM tool_calls ORDER BY step"), "task")
        self._results = _grouped(views.rows("FROM results ORDER BY step"), "task")
        self._chains = _grouped(views.rows("FROM chains ORDER BY depth"), "result")
        self._revisions = {
            task: tuple(_build(Revision, row, number=row["revision"]) for row in rows)
            for task, rows in _grouped(views.rows("FROM revisions ORDER BY revision"), "task").items()
        }

    def tree(self, members: list[str]) -> Trace:
        """Build from the leaves up, so that depth costs no recursion."""
        children: dict[str | None, list[Trace]] = defaultdict(list)
        # A task is missing from the views if all that mentions it is retracted or of an unknown kind.
        for member in reversed(members):
            row = self._tasks.get(member) or defaultdict(lambda: None, task=member, status="unknown")
            built = self._task(row, sorted(children[member], key=self._spawn_order))
            children[built.parent].append(built)
        return built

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
            warnings=tuple(self._warnings(row)),
            children=tuple(children),
        )

    def _spawn(self, row: Row) -> Spawn:
        contract, restatement = _model(Contract, row["contract"]), _model(Restatement, row["restatement"])
        return _build(Spawn, row, contract=contract, restatement=restatement)

    def _boundaries(self, row: Row) -> Boundaries:
        return _build(
            Boundaries,
            row,
            **{
                name: _model(Authority, row[name]) or _UNKNOWN_AUTHORITY
                for name in ("declared", "effective", "delegable")
            },
            declared_after_the_fact=self._at(row["declared_position"]).get("after_the_fact", False),
        )

    def _call(self, row: Row) -> Call:
        called, returned = self._at(row["position"]), self._at(row["returned_position"])
        return _build(
            Call,
            row,
            targets=tuple(called["targets"]) if "targets" in called else None,
            arguments=called.get("arguments"),
            output=self._outputs.get(row["returned_position"]),
            output_evidence=_model(Evidence, returned.get("output_evidence")),
            error=returned.get("error"),
        )

    def _answer(self, row: Row) -> Answer:
        event = self._at(row["position"])
        envelope = _model(Envelope, event.get("envelope"))
        verdict = self._verdicts.get(row["result"])
        return _build(
            Answer,
            row,
            envelope=envelope,
            erased=self._records[row["position"]].content_state == "erased",
            reconciliation=self._reconciliation(verdict, row) if verdict else None,
            chain=tuple(map(self._link, self._chains[row["result"]])),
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
            position=asked and asked.position,
            since=revisions[row["revision"] : row["in_force_to"]] if asked else (),
        )

    def _warnings(self, row: Row) -> Iterator[str]:
        entries = self._entries[row["task"]]
        kinds = Counter(entry["kind"] for entry in entries)
        for kind in sorted(kinds.keys() - KINDS.keys()):
            yield f"Skipped {kinds[kind]} of the unknown kind {kind}. A later version may read it."
        if row["parent"] and row["task"] not in self._spawns:
            yield "The parent's record of this spawn is not in the ledger."
        if not entries:
            yield "The task's own record is not in the ledger."
        if dropped := sum(entry["count"] for entry in entries if entry["kind"] == "events.dropped"):
            yield f"Events dropped by the recorder: {dropped}."
        if kinds["source.changed"]:
            yield f"Records that changed in the source after their import: {kinds['source.changed']}."
        if kinds["event.retracted"]:
            yield f"Events that were retracted, and are left out: {kinds['event.retracted']}."
        if rewinds := [entry for entry in entries if entry.get("cause") == "rewind"]:
            lost = any(entry["records_lost"] for entry in rewinds)
            yield "The conversation was rewound." + " What was not imported before that is gone." * lost

    def _at(self, position: int | None) -> Row:
        return {} if position is None else self._records[position].fields


def _is_return(record: Record) -> bool:
    return bool(record.entry["kind"] == "tool.returned")


def _build(shape: type[T], row: Row, **given: Any) -> T:
    """Fill a dataclass with what is given, and the rest from the row's columns of the same names."""
    names = (field.name for field in fields(shape))  # type: ignore[arg-type]
    return shape(**{name: row[name] for name in names if name not in given}, **given)


def _model(shape: type[M], values: Row | None) -> M | None:
    stated = {name: value for name, value in (values or {}).items() if value is not None}
    return shape.model_validate(stated) if stated else None


def _grouped(rows: Iterable[Row], key: str) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups
