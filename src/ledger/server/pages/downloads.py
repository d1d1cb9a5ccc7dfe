"""The report and a task's bundle, as files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from ledger.api.ledger import Ledger
from ledger.server.api import TheScope
from ledger.server.pages.request_context import Reader, Reviewer
from ledger.server.pages.shell import attachment
from ledger.server.service import TheService

router = APIRouter()


@router.get("/report")
async def report(_: Reader, service: TheService, scope: TheScope, full: bool = False) -> Response:
    def write(ledger: Ledger) -> Response:
        made = ledger.report(**vars(scope))
        document = made.as_html(full=full).encode()
        return attachment(document, f"report-{made.made_at:%Y-%m-%d}.html", "text/html")

    return await service.whole_log.call(write)


@router.post("/bundle/{task:path}")
async def bundle(task: str, ctx: Reviewer, service: TheService) -> Response:
    """Download a task's bundle. That appends a seal to the log, so a read-only token may not."""

    def make(ledger: Ledger) -> Response:
        with TemporaryDirectory() as folder:
            made = ledger.bundle(Path(folder, "bundle.zip"), task, by=ctx.token_name or "")
            return attachment(
                made.file.read_bytes(), f"bundle-{made.subjects[0][:64]}.zip", "application/zip"
            )

    return await service.tracing.call(make)
