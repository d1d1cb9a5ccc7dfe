"""The task view."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ledger.readmodel.traces import traced_session
from ledger.server.pages import shell
from ledger.server.pages.paging import PageNumber
from ledger.server.pages.request_context import Reader
from ledger.server.service import TheService
from ledger.store import Log
from ledger.task_view.findings import findings_of
from ledger.task_view.view import STYLES, TaskView

router = APIRouter()


@router.get("/tasks/{task:path}")
async def task_view(
    task: str,
    ctx: Reader,
    service: TheService,
    page: PageNumber = 1,
    part: Annotated[int | None, Query(ge=1)] = None,
    at: int | None = None,
    full: bool = False,
) -> Response:
    traced = await service.tracing.run(lambda log: traced_session(log, service.tracing.engine, task))

    def render(log: Log) -> Response:
        findings = findings_of(log, service.whole_log.engine, traced.trace.task)
        values = TaskView(traced, findings, served=True, sheet=part, page=page, at=at).values(full=full)
        return shell.page(
            ctx, "task.html.jinja", styles=STYLES, status=200, may_judge=ctx.may_judge, **values
        )

    return await service.whole_log.run(render)
