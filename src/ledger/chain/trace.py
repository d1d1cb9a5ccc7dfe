"""Rebuilds one task's evidence chain. SQL has decided what belongs together; the text comes from the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from ledger.chain.model import Ancestor, Boundaries, Call, Correction, Moment, Revision, Spawn, Trace
from ledger.chain.part_reader import Lineage, Part, PartReader, from_row, stated_model
from ledger.entry_fields import Fields, from_microseconds
from ledger.events import Authority, Context, Contract, Definition, Restatement
from ledger.store.entries import Records

_BOUNDARIES = ("declared", "effective", "delegable")
_UNKNOWN_AUTHORITY = Authority.model_construct(basis="unknown")
_UNKNOWN_CONTEXT = Context.model_construct(choice="unknown", basis="unknown")


def build_trace(log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> Trace:
    return _TraceBuilder(log, lineage, parts).tree()


def active_at(trace: Trace) -> datetime | None:
    """When the task, or one below it, was last at work by the source's clock."""
    return max((each.time for _, task in trace.walk() for each in task._moments if each.time), default=None)


def instructed_under(trace: Trace) -> list[tuple[str, Revision]]:
    """The revisions above that the task was instructed under, each with its task, from the top down."""
    found: list[tuple[str, Revision]] = []
    numbers = {each.parent_revision for each in trace.revisions} | {
        trace.spawn and trace.spawn.parent_revision
    }
    for task, revisions in trace.revisions_above.items():
        above = [each for each in revisions if each.number in numbers]
        found += ((task, each) for each in reversed(above))
        numbers = {each.parent_revision for each in above}
    return found[::-1]


class _TraceBuilder(PartReader):
    """Builds a `Trace` from the parts of its tasks and the entries that they name."""

    def __init__(self, log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> None:
        super().__init__(log, lineage, parts)
        self.load(self._positions())
        self._moments: defaultdict[str, list[tuple[int, str, Moment]]] = defaultdict(list)
        self._note_moments()

    def tree(self) -> Trace:
        """Build from the leaves up, so that depth costs no recursion."""
        children: dict[str | None, list[Trace]] = defaultdict(list)
        for member in reversed(self.lineage.below):
            built = self._task(self.row(member), sorted(children[member], key=self._spawn_order))
            children[built.parent].append(built)
        above = self.lineage.above
        return replace(
            built,
            warnings=(*built.warnings, *self.warnings_from_above()),
            revisions_above={task: self.revisions(task) for task in above},
            _ancestors=tuple(map(self._ancestor, above)),
        )

    def _positions(self) -> Iterator[int | None]:
        """The entries to read, except those of calls, which are many and large."""
        for task, outline in self.outlines.items():
            yield from (self.row(task)[f"{name}_position"] for name in (*_BOUNDARIES, "end"))
            yield from (row["position"] for row in filter(None, (outline["spawn"], *outline["revisions"])))
        for work in self.work.values():
            yield from (row[name] for row in work["results"] for name in ("position", "verdict_position"))

    def _note_moments(self) -> None:
        """Note all moments but those of calls, which `_noted_calls` adds."""
        for task, outline in self.outlines.items():
            for row in outline["revisions"]:
                self._note(task, row["step"], row["position"], row["time"])
            if row := outline["spawn"]:
                self._note(row["parent"], row["step"], row["position"], row["time"], child=task)
        for task, work in self.work.items():
            if (row := self.row(task))["end_position"] is not None:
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

    def _ancestor(self, task: str) -> Ancestor:
        row, spawn = self.row(task).copy(), self.outlines[task]["spawn"]
        for name in _BOUNDARIES:  # Without its paths, which a bundle leaves behind, it would look wider.
            if (position := row[f"{name}_position"]) is not None and self.record(position).withheld:
                row[name] = None
        return from_row(
            Ancestor,
            row,
            spawn_position=spawn and spawn["position"],
            authority=self._boundaries(row),
            moments=self._moments_of(task),
        )

    def _spawn_order(self, child: Trace) -> tuple[float, str]:
        return self.outlines[child.task]["spawn"]["step"] if child.spawn else float("inf"), child.task

    def _task(self, row: Fields, children: list[Trace]) -> Trace:
        task = row["task"]
        spawn, work, calls = self.outlines[task]["spawn"], self.work[task], self._noted_calls(task)
        return from_row(
            Trace,
            row,
            started_at=from_microseconds(row["started_at"]),
            end_reason=self.fields_at(row["end_position"]).get("reason"),
            spawn=spawn and self._spawn(spawn),
            definition=stated_model(Definition, row["definition"]),
            context=stated_model(Context, row["context"]) or _UNKNOWN_CONTEXT,
            authority=self._boundaries(row),
            revisions=self.revisions(task),
            tool_calls=calls,
            results=tuple(map(self.answer, work["results"])),
            corrected_by=work["corrected_by"],
            corrections=tuple(Correction(**each) for each in work["corrections"]),
            warnings=tuple(self.warnings(task)),
            revisions_above={},
            _ancestors=(),
            _moments=self._moments_of(task),
            children=tuple(children),
        )

    def _spawn(self, row: Fields) -> Spawn:
        contract, restatement = (
            stated_model(Contract, row["contract"]),
            stated_model(Restatement, row["restatement"]),
        )
        withheld = self.record(row["position"]).is_structure_only
        return from_row(Spawn, row, contract=contract, restatement=restatement, withheld=withheld)

    def _boundaries(self, row: Fields) -> Boundaries:
        return from_row(
            Boundaries,
            row,
            **{name: stated_model(Authority, row[name]) or _UNKNOWN_AUTHORITY for name in _BOUNDARIES},
            declared_after_the_fact=self.fields_at(row["declared_position"]).get("after_the_fact", False),
        )

    def _noted_calls(self, task: str) -> tuple[Call, ...]:
        rows = self.work[task]["calls"]
        calls = tuple(self.calls(rows))
        for (*_, step), call in zip(rows, calls, strict=True):
            self._moments[task].append((step, "", Moment(position=call.position, time=call.time)))
        return calls
