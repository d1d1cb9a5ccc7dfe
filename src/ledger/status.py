"""The data of `ledger status`: what the ledger covers, and whether its sources still deliver."""

from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.chain.waiting_spans import WaitingTrace, waiting_traces
from ledger.config.settings import Settings
from ledger.entry_fields import from_microseconds
from ledger.ingest.hooks.health import Failure, HookHealth, failures, hook_health
from ledger.ingest.logs.finding import find_logs, usual_places
from ledger.ingest.logs.importing import is_admitted
from ledger.ingest.logs.watching import WatchHealth, watch_health
from ledger.integrity.erasure import UNFINISHED
from ledger.integrity.signing import Signed, last_signed
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.replication.cursors import PushHealth, push_health
from ledger.sources import readers
from ledger.sources.records import SHAPE_ERRORS, Unreadable
from ledger.store import Log, Snapshot
from ledger.store.tokens import Token, devices
from ledger.unattended.health import JobStatus, job_statuses

_COVERAGE = """
    SELECT source, host, count(DISTINCT task), sum(events), min(oldest), max(newest), sum(changed)
    FROM coverage GROUP BY source, host ORDER BY source NULLS LAST, host NULLS LAST
"""
_SPAN_GAPS = """
    SELECT coalesce(project, runtime), missing, remedy, count(*), max(active_at)
    FROM span_gaps JOIN tasks USING (task) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
"""


@dataclass(frozen=True)
class Coverage:
    """The records of one source on one host."""

    source: str | None
    host: str | None
    tasks: int
    events: int
    oldest: datetime | None
    newest: datetime | None
    changed: int
    """Records that changed in the source after their import."""


@dataclass(frozen=True)
class ServiceGap:
    """Something that a service's spans lack."""

    service: str | None
    """Its project, which is its `service.name` unless it sets another."""
    missing: str
    remedy: str
    tasks: int
    newest: datetime | None
    """When the last of those was at work, which shows whether a changed setting has helped."""


@dataclass
class UnreadSpans:
    """A service's spans in traces that gave no event."""

    service: str | None
    scope: str
    spans: int = 0
    newest: datetime | None = None


@dataclass
class LocalLogs:
    """One runtime's logs in their usual places."""

    runtime: str
    places: list[Path]
    logs: int = 0
    waiting: int = 0
    """New or changed since their last import."""
    excluded: int = 0
    troubled: int = 0
    """Imported, but with records that were not understood."""


@dataclass(frozen=True)
class OriginalsKept:
    """How much of the sources' own records the ledger keeps."""

    enabled: bool
    """Whether the settings let more be kept."""
    chunks: int
    bytes: int
    """As stored, which is compressed."""


@dataclass(frozen=True)
class Status:
    """All that `ledger status` shows."""

    home: Path
    database: str | None
    """Where the log is, if not in the folder."""
    entries: int
    bytes: int
    originals: OriginalsKept
    sources: list[Coverage]
    spans: dict[str, int]
    """How many were resolved, by what they stand for."""
    span_gaps: list[ServiceGap]
    unread_spans: list[UnreadSpans]
    waiting: list[WaitingTrace]
    local_logs: list[LocalLogs]
    hooks: list[HookHealth]
    hook_failures: list[Failure]
    watch: WatchHealth
    pushes: list[PushHealth]
    """The servers that this ledger is pushed to."""
    devices: list[Token]
    """The tokens that write to this ledger through a server."""
    last_checkpoint: Signed | None
    erasure_unfinished: bool
    retention_days: int | None
    jobs: list[JobStatus]


def status(log: Log) -> Status:
    with closing(Engine()) as engine:
        sources, gaps = read_under_any_policy(
            log, engine, lambda model: (_coverage(model), _span_gaps(model))
        )
    with log.snapshot() as snapshot:
        spans, waiting = snapshot.spans.count_by_role(), waiting_traces(snapshot)
        unread = _unread_spans(snapshot)
        entries, originals = snapshot.frontier().size, snapshot.originals.totals()
    settings = Settings.load(log.home)
    return Status(
        home=log.home,
        database=log.name if log.url else None,
        entries=entries,
        bytes=_size(log.home) + log.bytes_elsewhere(),
        originals=OriginalsKept(settings.keeps_originals, *originals),
        sources=sources,
        spans=spans,
        span_gaps=gaps,
        unread_spans=unread,
        waiting=waiting,
        local_logs=_local_logs(log),
        hooks=[hook_health(log.home, reader.runtime, reader.hooks) for reader in readers() if reader.hooks],
        hook_failures=failures(log.home),
        watch=watch_health(log.home),
        pushes=push_health(log),
        devices=devices(log.home, log.url),
        last_checkpoint=last_signed(log.home),
        erasure_unfinished=(log.home / UNFINISHED).exists(),
        retention_days=settings.retention.days if settings.retention else None,
        jobs=job_statuses(log.home, settings),
    )


def _coverage(model: ReadModel) -> list[Coverage]:
    model.refresh()
    return [
        Coverage(source, host, tasks, events, from_microseconds(oldest), from_microseconds(newest), changed)
        for source, host, tasks, events, oldest, newest, changed in model.rows(_COVERAGE)
    ]


def _span_gaps(model: ReadModel) -> list[ServiceGap]:
    return [
        ServiceGap(service, missing, remedy, tasks, from_microseconds(newest))
        for service, missing, remedy, tasks, newest in model.rows(_SPAN_GAPS)
    ]


def _unread_spans(log: Snapshot) -> list[UnreadSpans]:
    found: dict[tuple[str, str], UnreadSpans] = {}
    for root, end, spans in sorted(log.spans.traces_without_work(), key=lambda trace: trace[1]):
        service, scope = root.get("service"), root["scope"]
        unread = found.setdefault((service or "", scope), UnreadSpans(service, scope))
        unread.spans, unread.newest = unread.spans + spans, from_microseconds(end or None)
    return [found[key] for key in sorted(found)]


def _size(home: Path) -> int:
    size = 0
    for path in home.rglob("*"):
        with suppress(OSError):  # Side files come and go.
            size += path.stat().st_size if path.is_file() else 0
    return size


def _local_logs(log: Log) -> list[LocalLogs]:
    projects = Settings.load(log.home).projects
    counts = {reader.runtime: LocalLogs(reader.runtime, usual_places(reader)) for reader in readers()}
    for source in find_logs([]).logs:
        count = counts[source.reader.runtime]
        count.logs += 1
        with log.snapshot() as snapshot:
            cursor = snapshot.cursor(source.key)
        try:
            if cursor and cursor.stamp == source.stamp()[0]:
                count.troubled += bool(cursor.error_count)
            elif is_admitted(source, projects):
                count.waiting += 1
            else:
                count.excluded += 1
        except (OSError, Unreadable, *SHAPE_ERRORS):
            count.waiting += 1
    return [count for count in counts.values() if count.places]
