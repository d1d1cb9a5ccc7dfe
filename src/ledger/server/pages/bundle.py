"""A task's bundle, as a file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from ledger.api.ledger import Ledger
from ledger.server.pages.request_context import Reviewer
from ledger.server.pages.shell import attachment
from ledger.server.service import TheService

router = APIRouter()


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
