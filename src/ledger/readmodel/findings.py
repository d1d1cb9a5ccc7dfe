"""Runs the rules over the families that have changed, and stores their findings and counts.

Three things reach from one family into another: a reference to its events or a fork of it, evidence that it
keeps, and a file that both wrote. The first makes them run together, the second is looked at on each read,
and for the third concurrent-writes runs apart, over the stored writes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from ledger.readmodel.database import AMONG, among
from ledger.readmodel.model import ReadModel
from ledger.readmodel.passages import folded, places_with

_ENTRIES_AT_ONCE = 100_000
_FORKS = """
    SELECT fork.top, original.top
    FROM tasks AS fork JOIN tasks AS original ON original.task = fork.forked_from
"""
_EARLIER_WRITERS = """
    SELECT DISTINCT top FROM writes JOIN families USING (top)
    WHERE NOT audited AND file IN (SELECT file FROM writes WHERE top = ? AND file != '')
"""


def refresh_findings(model: ReadModel, top: str | None = None) -> None:
    """Bring all findings up to date, or those of one family. The chains must be current."""
    with model.unconfined():
        _refresh(model, top)


def _refresh(model: ReadModel, top: str | None) -> None:
    _notice_changed_evidence(model, top)
    stale = set(model.column("SELECT top FROM families WHERE NOT audited"))
    if stale and top is None:
        _audit(model, _clusters(model, stale))
    elif stale and top:
        _audit(model, (each for each in _clusters(model, stale) if top in each))
        writers = _possible_writers(model, top)
        _audit(model, _clusters(model, writers))
    if model.column("SELECT 1 FROM changed_files LIMIT 1"):
        from ledger.readmodel.rules import compare_writes

        compare_writes(model)


def _notice_changed_evidence(model: ReadModel, top: str | None) -> None:
    cited = model.rows("SELECT top, digest, state FROM citations WHERE top = coalesce(?, top)", top)
    with model.log.snapshot() as log:
        states = {digest: log.evidence_state(digest) for digest in {row["digest"] for row in cited}}
    if changed := [row["top"] for row in cited if row["state"] != states[row["digest"]]]:
        with model.transaction():
            model.execute(f"UPDATE families SET audited = false WHERE top IN {AMONG}", among(changed))


def _clusters(model: ReadModel, tops: Collection[str]) -> Iterator[set[str]]:
    """These families, each with those that it names or is named by, however indirectly."""
    neighbours, done = _neighbours(model) if tops else {}, set[str]()
    for top in sorted(tops):
        cluster, waiting = set[str](), {top} - done
        while waiting:
            cluster |= waiting
            waiting = {other for each in waiting for other in neighbours.get(each, ())} - cluster
        done |= cluster
        yield from [cluster] if cluster else []


def _neighbours(model: ReadModel) -> dict[str, set[str]]:
    pairs = list(map(tuple, model.rows(_FORKS)))
    with model.log.snapshot() as log:
        for top, event in model.rows("SELECT top, event FROM mentions"):
            if named := log.with_id(event):
                pairs += (
                    (top, other) for other in model.column("SELECT top FROM parts WHERE task = ?", named.task)
                )
    neighbours = defaultdict(set)
    for top, other in pairs:
        neighbours[top].add(other)
        neighbours[other].add(top)
    return neighbours


def _possible_writers(model: ReadModel, top: str) -> set[str]:
    """The families that are not audited yet, and may have written a file that this one wrote."""
    files = model.column("SELECT DISTINCT file FROM writes WHERE top = ? AND file != ''", top)
    names = {PurePosixPath(file).name or file for file in files}
    unaudited = "(SELECT task, top, project FROM tasks JOIN families USING (top) WHERE NOT audited)"
    tasks = {place.task for place in places_with(model, names, unaudited)} if names else set()
    return {
        other
        for task, other, project in model.rows(f"SELECT * FROM {unaudited}")
        # A target such as "." has its name from the project.
        if task in tasks or any(folded(name) in folded(project or "") for name in names)
    } | set(model.column(_EARLIER_WRITERS, top))


def _audit(model: ReadModel, clusters: Iterable[set[str]]) -> None:
    for batch in _batches(model, clusters):
        from ledger.readmodel.rules import store_findings

        store_findings(model, batch)


def _batches(model: ReadModel, clusters: Iterable[set[str]]) -> Iterator[set[str]]:
    batch, entries = set[str](), 0
    for cluster in clusters:
        batch |= cluster
        entries += model.column(f"SELECT total(events) FROM coverage WHERE top IN {AMONG}", among(cluster))[0]
        if entries >= _ENTRIES_AT_ONCE:
            yield batch
            batch, entries = set(), 0
    yield from [batch] if batch else []
