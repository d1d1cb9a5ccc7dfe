"""The task view."""

from fastapi import APIRouter, Response

from ledger.api.ledger import Ledger
from ledger.render.task_view.view import view_of
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import page
from ledger.server.service import TheService

router = APIRouter()


@router.get("/tasks/{task:path}")
async def task_view(task: str, ctx: Reader, service: TheService, full: bool = False) -> Response:
    def drawn(ledger: Ledger) -> Response:
        view = view_of(ledger.trace(task)) | {"served": True, "full": full}
        return page(ctx, "task.html.jinja", styles=("task.css", "task-picture.css"), status=200, **view)

    return await service.tracing.call(drawn)
