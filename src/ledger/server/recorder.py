"""The routes behind a recorder that was opened with this server's URL. They are not for other clients.

A token that may write gets back the structure that `accept` needs, and only the content that it wrote itself.
"""

from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import TypeAdapter

from ledger.errors import InvalidEvent, NotFound
from ledger.events.fields import ID_PATTERN
from ledger.events.parsing import parse_event, parse_json, validating
from ledger.sdk.backend import LocalBackend, Origin, TaskRevision
from ledger.server.access import Caller, Writer
from ledger.server.api import as_json
from ledger.server.body_limits import check_field_count
from ledger.server.refusals import Refusal
from ledger.server.service import Service, TheService
from ledger.store import ConcurrencyConflict, ExpectedVersions, Log

router = APIRouter(prefix="/api/v1/recorder", include_in_schema=False)

Id = Annotated[str, Query(alias="id", pattern=ID_PATTERN, max_length=256)]

_CONDITION: TypeAdapter[ExpectedVersions | None] = TypeAdapter(ExpectedVersions | None)
_INSTRUCTING_KINDS = ("task.started", "task.spawned", "task.revised")


@router.post("/events")
async def events(request: Request, service: TheService, caller: Writer) -> Response:
    async with service.bodies.held(request) as body:

        def store(log: Log) -> None:
            check_field_count(body, service.bodies.limit)
            batch = parse_json(body.decode(errors="replace"))
            if not isinstance(batch, dict) or not isinstance(batch.get("events"), list):
                raise InvalidEvent("events: should be a list")
            with validating():
                only_if = _CONDITION.validate_python(batch.get("only_if"))
            caller.check_may_send(sent := list(map(parse_event, batch["events"])))
            try:
                _backend(log, service, caller).append(sent, only_if)
            except ConcurrencyConflict:
                raise Refusal(HTTPStatus.PRECONDITION_FAILED, "a task has changed meanwhile") from None

        await service.writing.run(store)
    return as_json({})


@router.post("/evidence")
async def evidence(task: Id, request: Request, service: TheService, caller: Writer) -> Response:
    async with service.bodies.held(request) as body:
        kept = await service.writing.run(lambda log: _backend(log, service, caller).keep(task, bytes(body)))
    return as_json({"digest": kept.digest, "size": kept.size})


@router.get("/origin")
async def origin(task: Id, service: TheService, caller: Writer) -> Response:
    def answer(log: Log, backend: LocalBackend) -> object:
        began = backend.origin(task)
        return began if _wrote_all(caller, log, task) else Origin(began.agent, began.parent, {}, None)

    return await _answered(answer, service, caller)


@router.get("/progress")
async def progress(task: Id, service: TheService, caller: Writer) -> Response:
    def answer(log: Log, backend: LocalBackend) -> object:
        now = backend.progress(task)
        bare = [TaskRevision(each.id, parent_revision=each.parent_revision) for each in now.revisions]
        return now if _wrote_all(caller, log, task) else replace(now, revisions=bare)

    return await _answered(answer, service, caller)


@router.get("/standing")
async def standing(result: Id, service: TheService, caller: Writer) -> Response:
    def answer(log: Log, backend: LocalBackend) -> object:
        with log.snapshot() as snapshot:
            if not snapshot.with_id(result):  # A prefix or a position would let a token browse.
                raise NotFound(f"no result has the id {result}")
        now = backend.acceptance_state(result)
        bare = [replace(link, instructions=None, newest_instructions=None) for link in now.links]
        return now if _wrote_all(caller, log, now.links[0].task) else replace(now, links=bare)

    return await _answered(answer, service, caller)


async def _answered(
    answer: Callable[[Log, LocalBackend], object], service: Service, caller: Caller
) -> Response:
    return as_json(await service.tracing.run(lambda log: answer(log, _backend(log, service, caller))))


def _backend(log: Log, service: Service, caller: Caller) -> LocalBackend:
    return LocalBackend(lambda: log, service.tracing.engine, caller.writer("recorder"))


def _wrote_all(caller: Caller, log: Log, task: str) -> bool:
    """Whether every start, spawn and revision of this task and those above came with the caller's token."""
    if not caller.token:
        return True
    with log.snapshot() as snapshot:
        records = snapshot.standing([task, *snapshot.ancestors(task)], *_INSTRUCTING_KINDS)
    return {each.writer for each in records} <= {caller.writer("recorder")}
