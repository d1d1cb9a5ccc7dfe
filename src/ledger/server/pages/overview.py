"""The first page: what needs attention, and the sessions."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from ledger.chain.waiting_spans import waiting_traces
from ledger.readmodel.model import read
from ledger.readmodel.sessions import sessions_in
from ledger.render.statuses import status
from ledger.server.pages.activity import activity
from ledger.server.pages.dashboard import dashboard
from ledger.server.pages.integrity import last_verification
from ledger.server.pages.paging import Paged
from ledger.server.pages.request_context import Reader
from ledger.server.pages.session_list import Filters, session_rows
from ledger.server.pages.shell import page
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter()


@router.get("/")
async def overview(ctx: Reader, service: TheService, filters: Annotated[Filters, Query()]) -> Response:
    engine = service.whole_log.engine

    def render(log: Log) -> Response:
        current = dashboard(log, engine)
        with log.snapshot() as snapshot:
            waiting_spans = sum(trace.spans for trace in waiting_traces(snapshot))
            size = snapshot.frontier().size
        if not current.size:
            return page(
                ctx,
                "empty.html.jinja",
                styles=["lists.css"],
                waiting_spans=waiting_spans,
                ledger=log.name,
                is_in_database=bool(log.url),
            )
        sessions = read(log, engine, sessions_in)
        tasks = [task for session in sessions for task in session.tasks]
        return page(
            ctx,
            "overview.html.jinja",
            styles=["lists.css", "overview.css"],
            dashboard=current,
            size=size,
            activity=read(log, engine, activity),
            severities=Counter(finding.severity for finding in current.audit.findings),
            verification=last_verification(service),
            waiting_spans=waiting_spans,
            filters=filters,
            sessions=sessions,
            status_in_words=status,
            runtimes=sorted({filters.runtime, *(task.runtime or "" for task in tasks)} - {""}),
            projects=sorted({session.top.project or "" for session in sessions} - {""}),
            rows=Paged(session_rows(log, engine, sessions, current.audit, filters), filters.page),
        )

    return await service.whole_log.run(render)
