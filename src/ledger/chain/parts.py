"""Runs the views for a trace, and keeps their rows by task, as the JSON values that the read model stores."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ledger.chain.duck import Row
from ledger.chain.engine import Engine
from ledger.chain.gaps import gaps_in, references
from ledger.chain.model import Trace
from ledger.chain.part_reader import Lineage, Part
from ledger.chain.queries import queries_in
from ledger.chain.span_gaps import span_gaps
from ledger.chain.trace import build_trace
from ledger.config.policy import Policy
from ledger.ids import correction_id
from ledger.store import Log, Record, Snapshot
from ledger.store.entries import Records
from ledger.store.retractions import retractions, standing

RowsByTask = defaultdict[str, list[Row]]


def parts_in(log: Records, engine: Engine, name: str, policy: Policy) -> tuple[Lineage, dict[str, Part]]:
    """The tasks that a trace covers and their parts, from the records alone."""
    lineage = Lineage.of(log, name)
    records = log.outline(lineage.above, in_full=lineage.below)
    parts, _ = parts_of(engine, [*lineage.above, *lineage.below], records, policy)
    return lineage, parts


def trace_towards(
    log: Log,
    snapshot: Snapshot,
    engine: Engine,
    task: str,
    descendants: Iterable[str],
    call: str | None,
    policy: Policy,
) -> Trace:
    """A task's trace with only the way to some descendants, and only `call` and the calls that made them.

    Its cost does not grow with the task's calls or its other children. A top task's own results are left out.
    """
    above = snapshot.ancestors(task)
    below = list(
        dict.fromkeys([task, *(each for end in descendants for each in _way_down(snapshot, task, end))])
    )
    _top, *others = tasks = [*reversed(above), *below]
    records = {each.position: each for each in log.outlines.excerpt(snapshot, tasks, answering=others)}
    if called := call and snapshot.with_id(call):
        records[called.position] = called
    parts, _ = parts_of(engine, tasks, records.values(), policy)
    return build_trace(snapshot, Lineage(above, below), parts)


def parts_of(
    engine: Engine,
    tasks: Iterable[str],
    records: Collection[Record],
    policy: Policy,
    more_questions: Sequence[str] = (),
) -> tuple[dict[str, Part], list[list[Row]]]:
    """Each task's part of a trace, and the rows of further queries over the same records."""
    questions = queries_in("trace")
    chatter = [
        record.position
        for record in records
        if record.kind == "task.revised" and not policy.is_substantive(record.instructions)
    ]
    answers = engine.ask(
        (*questions.values(), *more_questions),
        records,
        {"chatter": chatter},
        require_human_verdict=policy.require_human_verdict,
    )
    views = {name: _by_task(rows) for name, rows in zip(questions, answers, strict=False)}
    records_by_task = defaultdict(list)
    for record in records:
        records_by_task[record.task].append(record)
    parts = {task: _part(task, views, records_by_task[task]) for task in tasks}
    return parts, answers[len(questions) :]


def _way_down(log: Snapshot, task: str, descendant: str) -> list[str]:
    """The tasks from a child of `task` to its descendant."""
    upward = [descendant, *log.ancestors(descendant)]
    return upward[: upward.index(task)][::-1]


def _part(task: str, views: dict[str, RowsByTask], records: list[Record]) -> Part:
    outline, work = _outline(task, views, records), _work(task, views, records)
    is_top = not (outline["task"] and outline["task"]["parent"])
    outline["span_gaps"] = list(map(list, span_gaps(standing(records), is_top=is_top)))
    return Part(outline, work)


def _outline(task: str, views: dict[str, RowsByTask], records: list[Record]) -> Row:
    return {
        # A task is missing from the views if all that mentions it is retracted or of an unknown kind.
        "task": next(iter(views["tasks"][task]), None),
        "spawn": next(iter(views["spawns"][task]), None),
        "revisions": views["revisions"][task],
        "gaps": list(gaps_in([record for record in records if not record.kind.startswith("tool.")])),
        "traces": sorted({record.entry["trace_id"] for record in records if "trace_id" in record.entry}),
    }


def _work(task: str, views: dict[str, RowsByTask], records: list[Record]) -> Row:
    positions, retracted = {record.id: record.position for record in records}, retractions(records)
    return {
        "calls": [call for row in views["calls"][task] for call in row["calls"]],
        "results": views["results"][task],
        "gaps": list(gaps_in(records)),
        "foreign_events": sorted(references(records) - positions.keys()),
        "corrected_by": max((each.edition for each in records if each.kind == "source.reread"), default=None),
        "corrections": [
            {
                "kind": record.kind,
                "position": record.position,
                "corrected_position": positions.get(correction_id(task, record.event_id, later.edition)),
                "edition": later.edition,
            }
            for record in records
            # A trace shows no tokens, and their corrections would bury all others.
            if (later := retracted.get(record.id)) and later.edition and record.kind != "usage.recorded"
        ],
    }


def _by_task(rows: Iterable[Row]) -> RowsByTask:
    groups: RowsByTask = defaultdict(list)
    for row in rows:
        groups[row["task"]].append(row)
    return groups
