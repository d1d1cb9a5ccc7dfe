"""Traces and turns, from the stored parts where those are at hand."""

import json
from functools import partial

from ledger.chain.engine import Engine
from ledger.chain.model import Trace
from ledger.chain.part_reader import Builder, Lineage, Part, T
from ledger.chain.trace import build_trace
from ledger.chain.turns import Session, TracedSession, build_session, build_traced_session
from ledger.errors import StorageError
from ledger.readmodel.database import AMONG, among, unpacker
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

# From this many entries on, tracing a child alone is much quicker than refreshing its family.
_LARGE_FAMILY = 5000


def trace(log: Log, engine: Engine, name: str) -> Trace:
    return _built(log, engine, name, build_trace)


def session(
    log: Log, engine: Engine, name: str, first: int | None = None, last: int | None = None
) -> Session:
    """A task with its turns from `first` to `last`."""
    return _built(log, engine, name, partial(build_session, first=first, last=last))


def traced_session(log: Log, engine: Engine, name: str) -> TracedSession:
    return _built(log, engine, name, build_traced_session)


def _built(log: Log, engine: Engine, name: str, build: Builder[T]) -> T:
    """Build from a task's parts. It never waits for another reader, who may be refreshing the whole log."""
    try:
        stored = read(log, engine, partial(_from_stored, name=name, build=build), wait=False)
    except (BlockingIOError, StorageError):  # The damage may be in a part of the family that is not needed.
        stored = None
    if stored:
        return stored

    from ledger.chain.parts import parts_in
    from ledger.config.policy import Policy

    with log.snapshot() as snapshot:
        return build(snapshot, *parts_in(snapshot, engine, name, Policy.load(log.home)))


def _from_stored(model: ReadModel, name: str, build: Builder[T]) -> T | None:
    with model.log.snapshot() as log:
        lineage = Lineage.of(log, name)
        if family := model.stale(log, lineage.top):
            if lineage.above and family.entries >= _LARGE_FAMILY:
                return None
            model.rebuild(log, family)
        return build(log, lineage, _parts(model, lineage))


def _parts(model: ReadModel, lineage: Lineage) -> dict[str, Part]:
    unpack = unpacker()
    rows = model.rows(f"SELECT task, outline, work FROM parts WHERE task IN {AMONG}", among(lineage.below))
    rows += model.rows(f"SELECT task, outline, NULL FROM parts WHERE task IN {AMONG}", among(lineage.above))
    return {
        task: Part(json.loads(unpack(outline)), json.loads(unpack(work)) if work else {})
        for task, outline, work in rows
    }
