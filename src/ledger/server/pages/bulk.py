"""Acknowledges many findings at once. The page lists them, and its form names each, so no later one joins."""

from collections import Counter
from functools import partial
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Response

from ledger.audit.model import Finding
from ledger.chain.engine import Engine
from ledger.errors import InvalidEvent
from ledger.readmodel.model import read
from ledger.server.pages.deciding import decide
from ledger.server.pages.decision_forms import after_recording
from ledger.server.pages.origins import origins
from ledger.server.pages.paging import Paged, PageNumber
from ledger.server.pages.queue import Queue, TheFilter
from ledger.server.pages.request_context import Form, Reader, RequestContext, Reviewer
from ledger.server.pages.review import STYLES
from ledger.server.pages.shell import page
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter(prefix="/review/acknowledge")

_MOST_AT_ONCE = 50_000  # So that their ids fit in a form.


@router.get("")
async def confirm(
    ctx: Reader,
    service: TheService,
    chosen: TheFilter,
    selected: Annotated[list[str], Query(alias="finding", default_factory=list)],
    cause: int | None = None,
    everything: Annotated[bool, Query(alias="all")] = False,
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    """List all that the filter leaves, or the findings with one cause, or those that were selected."""

    def render(log: Log) -> Response:
        queue = Queue(log, service.whole_log.engine, chosen)
        if everything:
            findings = [each for each in queue.findings if each.acknowledged_position is None]
        elif cause is not None:
            findings = [each for each in queue.dashboard.audit.findings if each.cause == cause]
        else:
            findings = _still_open(queue, selected)
        closed = 0 if everything or cause is not None else len(set(selected)) - len(findings)
        return _show(log, service.whole_log.engine, ctx, queue, findings, closed, number)

    return await service.whole_log.run(render)


@router.post("")
async def acknowledge_many(form: Form, ctx: Reviewer, service: TheService, chosen: TheFilter) -> Response:
    def record(log: Log) -> Response:
        engine, named = service.whole_log.engine, list(dict.fromkeys(form.get("findings", "").split()))
        try:
            if not named:
                raise InvalidEvent("select at least one finding")
            done = decide(log, engine, named, "acknowledge", form, ctx.writer)
        except (InvalidEvent, Refusal) as error:
            queue = Queue(log, engine, chosen)
            findings = _still_open(queue, named)
            return _show(log, engine, ctx, queue, findings, len(named) - len(findings), 1, refusal_for(error))
        back = chosen.link("/review", recorded=done.first, through=done.last, again=done.again)
        return after_recording(ctx, service, back)

    return await service.whole_log.run(record)


def _still_open(queue: Queue, names: list[str]) -> list[Finding]:
    wanted = set(names)
    return [each for each in queue.dashboard.audit.findings if each.finding in wanted]


def _show(
    log: Log,
    engine: Engine,
    ctx: RequestContext,
    queue: Queue,
    findings: list[Finding],
    closed: int,
    number: int,
    refusal: Refusal | None = None,
) -> Response:
    """`closed` counts those that were asked for, and are no longer open."""
    taken = findings[:_MOST_AT_ONCE]
    paged, cited = Paged(taken, number), {position for each in taken for position in each.entries}
    return page(
        ctx,
        "bulk.html.jinja",
        styles=STYLES,
        status=refusal.status if refusal else HTTPStatus.OK,
        chosen=queue.filter,
        findings=taken,
        paged=paged,
        origins=read(log, engine, partial(origins, tasks=[each.task for each in paged.items])),
        by_rule=Counter((each.severity, each.rule) for each in taken),
        closed=closed,
        left_over=len(findings) - len(taken),
        unjudged=sum(each.position in cited for each in queue.dashboard.waiting),
        seen=queue.dashboard.size,
        refusal=refusal,
    )
