"""The JSON API. Its answers have the shapes that the commands print with --json."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from ledger.api.ledger import Ledger
from ledger.audit.model import Audit
from ledger.chain.model import Trace
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.config.unattended import TypedSeverity
from ledger.events.fields import Time
from ledger.events.parsing import read_batch
from ledger.ingest.batches import append_placed
from ledger.integrity.signing import SignedCheckpoint
from ledger.readmodel.listing import list_tasks
from ledger.readmodel.new_findings import PolledAudit, poll
from ledger.render.json_text import dumps, trace_pieces
from ledger.server.access import Writer, may_read
from ledger.server.body_limits import check_field_count
from ledger.server.service import TheService
from ledger.store import Log

EVENT_SCHEMA = "Event"


@dataclass(frozen=True)
class Error:
    """Why a request failed."""

    error: str


router = APIRouter(
    prefix="/api/v1",
    responses={
        "4XX": {"model": Error, "description": "The request is at fault. Nothing was stored."},
        503: {"model": Error, "description": "Busy, or the log is out of reach. Retry after Retry-After."},
    },
)


@dataclass(frozen=True)
class Stored:
    """Where an event is in the log."""

    id: str
    position: int
    new: bool
    """False if the log already had an event with this id."""


_EVENT = {"$ref": f"#/components/schemas/{EVENT_SCHEMA}"}
_EVENTS = {
    "application/json": {"schema": {"type": "array", "items": _EVENT}},
    "application/x-ndjson": {"schema": _EVENT},
}


@router.post(
    "/events",
    response_model=list[Stored],
    openapi_extra={"requestBody": {"required": True, "content": _EVENTS}},
)
async def append(request: Request, service: TheService, caller: Writer) -> Response:
    """Store events, given as a JSON array or as JSON Lines: all of them durably, or none.

    Give each event an `id`, and a retry is harmless.
    """
    async with service.bodies.held(request) as body:

        def store(log: Log) -> list[Stored]:
            check_field_count(body, service.bodies.limit)
            placed = list(read_batch(body))
            caller.check_may_send(event for _, event in placed)
            appended = append_placed(log, placed, writer=caller.writer("append"))
            return [Stored(event.id, *outcome) for (_, event), outcome in zip(placed, appended, strict=True)]

        return as_json(await service.writing.run(store))


async def _scope(
    task: Annotated[str | None, Query(description="Only this task and those below it.")] = None,
    since: Time | None = None,
    until: Time | None = None,
    runtime: str | None = None,
    agent: str | None = None,
    project: Annotated[str | None, Query(description="Only projects whose path has this text.")] = None,
    person: str | None = None,
) -> Scope:
    return Scope(
        task=task, since=since, until=until, runtime=runtime, agent=agent, project=project, person=person
    )


TheScope = Annotated[Scope, Depends(_scope)]


@router.get("/tasks", response_model=list[TaskSummary], dependencies=[may_read])
async def tasks(
    service: TheService,
    scope: TheScope,
    late: Annotated[bool, Query(description="Only tasks with a late result.")] = False,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=1, description="By default, all.")] = None,
) -> Response:
    """List tasks, children included, oldest first. The header X-Total-Count has their number."""

    def listed(log: Log) -> Response:
        found = list_tasks(log, service.whole_log.engine, scope, late=late)
        return as_json(found[offset:][:limit], headers={"X-Total-Count": str(len(found))})

    return await service.whole_log.run(listed)


@router.get("/trace/{task:path}", response_model=Trace, dependencies=[may_read], name="trace")
async def trace_(task: str, service: TheService) -> Response:
    """A task's evidence chain. Name the task by its id, the runtime's, or the beginning of either."""
    body = await service.tracing.call(
        lambda ledger: "".join(trace_pieces(ledger.trace(task), indented=False))
    )
    return Response(body, media_type="application/json")


@router.get("/findings", response_model=Audit | PolledAudit, dependencies=[may_read])
async def findings(
    service: TheService,
    scope: TheScope,
    severity: Annotated[TypedSeverity, Query(description="Only findings at least this severe.")] = "info",
    cursor: Annotated[
        str | None, Query(description="Only new findings: 0 at first, then the last answer's `cursor`.")
    ] = None,
) -> Response:
    """What the rules find under the ledger's policy, and what they cannot check."""
    engine = service.whole_log.engine
    return await service.whole_log.run(lambda log: as_json(poll(log, engine, scope, severity, cursor)))


@router.get("/checkpoint", response_model=SignedCheckpoint, dependencies=[may_read])
async def checkpoint(service: TheService) -> Response:
    """Sign the log as it stands. Keep `note` byte for byte, for `ledger verify --checkpoint`."""
    return as_json(await service.tracing.call(Ledger.checkpoint))


def as_json(value: object, **options: Any) -> Response:
    """A JSON response. The framework's own encoder refuses lone surrogates."""
    return Response(dumps(value, indented=False), media_type="application/json", **options)
