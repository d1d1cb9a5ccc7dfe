"""The first page: what needs attention, and the tasks."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from ledger.chain.scope import Scope
from ledger.chain.waiting_spans import waiting_traces
from ledger.readmodel.listing import list_tasks
from ledger.readmodel.model import read
from ledger.server.pages.activity import activity
from ledger.server.pages.dashboard import dashboard
from ledger.server.pages.integrity import last_verification
from ledger.server.pages.paging import Paged
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import page
from ledger.server.pages.task_list import Filters, task_rows
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter()


@router.get("/")
async def overview(ctx: Reader, service: TheService, filters: Annotated[Filters, Query()]) -> Response:
    def render(log: Log) -> Response:
        current = dashboard(log, service.whole_log.engine)
        with log.snapshot() as snapshot:
            waiting_spans = sum(trace.spans for trace in waiting_traces(snapshot))
            size = snapshot.frontier().size
        if not current.size:
            return page(ctx, "empty.html.jinja", styles=["lists.css"], waiting_spans=waiting_spans)
        tasks = list_tasks(log, service.whole_log.engine, Scope())[::-1]
        return page(
            ctx,
            "overview.html.jinja",
            styles=["lists.css", "overview.css"],
            dashboard=current,
            size=size,
            tasks=tasks,
            activity=read(log, service.whole_log.engine, activity),
            severities=Counter(finding.severity for finding in current.audit.findings),
            verification=last_verification(service),
            waiting_spans=waiting_spans,
            filters=filters,
            runtimes=sorted({filters.runtime, *(task.runtime or "" for task in tasks)} - {""}),
            rows=Paged(task_rows(log, service.whole_log.engine, current, tasks, filters), filters.page),
        )

    return await service.whole_log.run(render)
