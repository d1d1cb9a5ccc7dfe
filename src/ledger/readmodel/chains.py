"""Runs the views over some families, and stores what the reads need of them."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ledger.chain.engine import Engine
from ledger.chain.part_reader import Part
from ledger.chain.parts import parts_of
from ledger.chain.queries import query
from ledger.config.policy import Policy
from ledger.events.parsing import KINDS
from ledger.limits import MAX_PATH_BYTES
from ledger.readmodel import passages
from ledger.readmodel.database import AMONG, Database, Family, among, packer
from ledger.store import Record, Snapshot
from ledger.store.position import LogPosition
from ledger.text import escape_surrogates

Row = dict[str, Any]

_ASKED = ("coverage", "moments", "acknowledgements")
_OF_TASK = (
    *("task", "parent", "agent", "role", "runtime", "source_id", "status", "project", "person", "title"),
    *("started_at", "recorded_at", "active_from", "active_at", "forked_from"),
)


class Chains(NamedTuple):
    """The rows of some families, by table, and the view of the log that they were made from."""

    families: list[Family]
    end: LogPosition
    tables: dict[str, list[Row]]


def compute_chains(log: Snapshot, engine: Engine, policy: Policy, families: list[Family]) -> Chains:
    tops = {task: family.top for family in families for task in family.members}
    records = {record.position: record for task in tops for record in log.of_task(task, outputs=False)}
    questions = [query(f"readmodel/{table}") for table in _ASKED]
    parts, answers = parts_of(engine, tops, records.values(), policy, questions)
    tables = dict(zip(_ASKED, answers, strict=True)) | {
        "parts": list(_packed(parts)),
        "passages": list(_passages(parts, records)),
        "search_texts": [],  # The next search stores them again.
        "tasks": [_summary(part, records) for part in parts.values() if part.outline["task"]],
        "waiting": list(_waiting(parts)),
        "span_gaps": list(_span_gaps(parts)),
        "unknown_kinds": list(_unknown_kinds(records)),
    }
    own = {
        table: [row | {"top": tops[row["task"]]} for row in rows if row["task"] in tops]
        for table, rows in tables.items()
    }
    return Chains(families, LogPosition.end_of(log), own | {"mentions": list(_mentions(records, tops))})


def store_chains(model: Database, chains: Chains) -> None:
    with model.transaction():
        model.note(chains.end)
        _make_room(model, chains.families)
        for table, rows in chains.tables.items():
            model.execute(
                f"DELETE FROM {table} WHERE top IN {AMONG}", among(each.top for each in chains.families)
            )
            model.insert(table, rows)


def _make_room(model: Database, families: list[Family]) -> None:
    """Stamp the families, and delete all rows of those that their members were in before."""
    for family in families:
        earlier = f"SELECT DISTINCT top FROM parts WHERE task IN {AMONG} AND top != ?"
        for top in model.column(earlier, among(family.members), family.top):
            model.execute("DELETE FROM families WHERE top = ?", top)
            model.execute("INSERT INTO families (top, audited) VALUES (?, false)", top)
    for family in families:
        below = among(family.members.keys() - {family.top})
        model.execute(f"DELETE FROM families WHERE top IN {AMONG}", below)
        model.execute(
            "INSERT INTO families VALUES (?, ?, false) ON CONFLICT DO UPDATE"
            " SET stamp = excluded.stamp, audited = false",
            family.top,
            family.stamp,
        )


def _packed(parts: Mapping[str, Part]) -> Iterator[Row]:
    pack = packer()
    for task, part in parts.items():
        outline, work = (pack(json.dumps(half, separators=(",", ":")).encode()) for half in part)
        yield {"task": task, "outline": outline, "work": work}


def _passages(parts: Mapping[str, Part], records: Mapping[int, Record]) -> Iterator[Row]:
    pack = packer()
    for task, part in parts.items():
        calls = part.work["calls"]
        texts, places = passages.encoded((records[position], step) for position, _, _, step in calls)
        yield {"task": task, "texts": pack(texts), "places": pack(places)}


def _summary(part: Part, records: Mapping[int, Record]) -> Row:
    (outline, work), results = part, part.work["results"]
    first = next(iter(outline["revisions"]), None)
    return {name: outline["task"][name] for name in _OF_TASK} | {
        "purpose": outline["spawn"] and outline["spawn"]["purpose"],
        "instructions": first and records[first["position"]].instructions,
        "instructions_state": first and first["instructions_state"],
        "revisions": len(outline["revisions"]),
        "withdrawn_revisions": sum(row["withdrawn_position"] is not None for row in outline["revisions"]),
        "results": len(results),
        "late_results": sum(row["late"] is True for row in results),
        "maybe_late_results": sum(row["late"] is None for row in results),
        "unreconciled": sum(row["change"] is not None for row in results),
        "unplaced_writes": sum(
            _is_unplaced(records[call[0]], records.get(call[1])) for call in work["calls"]
        ),
    }


def _is_unplaced(called: Record, returned: Record | None) -> bool:
    """Whether it is a write that may have gone to any file."""
    has_failed = returned and returned.entry.get("outcome") in ("denied", "error")
    if called.entry["effect"] != "write" or has_failed:
        return False
    targets = called.content.get("targets")
    return targets is None or any(len(escape_surrogates(each).encode()) > MAX_PATH_BYTES for each in targets)


def _waiting(parts: Mapping[str, Part]) -> Iterator[Row]:
    results = (row for part in parts.values() for row in part.work["results"] if row["change"] is not None)
    return ({name: row[name] for name in ("task", "position", "delivered", "change")} for row in results)


def _span_gaps(parts: Mapping[str, Part]) -> Iterator[Row]:
    for task, part in parts.items():
        yield from ({"task": task, "missing": what, "remedy": how} for what, how in part.outline["span_gaps"])


def _unknown_kinds(records: Mapping[int, Record]) -> Iterator[Row]:
    counts = Counter((record.task, record.kind) for record in records.values() if record.kind not in KINDS)
    return ({"task": task, "kind": kind, "entries": entries} for (task, kind), entries in counts.items())


def _mentions(records: Mapping[int, Record], tops: Mapping[str, str]) -> Iterator[Row]:
    entries = [record.entry for record in records.values()]
    own = {(tops[entry["task"]], entry["id"]) for entry in entries}
    named = {
        (tops[entry["task"]], entry[field])
        for entry in entries
        for field in ("result", "event")
        if field in entry and entry["kind"] in KINDS
    }
    return ({"top": top, "event": event} for top, event in sorted(named - own))
