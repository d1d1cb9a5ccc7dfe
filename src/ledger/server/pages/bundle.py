"""A task's bundle as a file, and the page that says what it is and how to verify it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from ledger.api.ledger import Ledger
from ledger.chain.names import find_task
from ledger.integrity.signing import verifier_key
from ledger.render.text import short_id
from ledger.server.pages.origins import origin_at_hand
from ledger.server.pages.request_context import Reader, Reviewer
from ledger.server.pages.review import STYLES
from ledger.server.pages.shell import attachment, harmless_name, page
from ledger.server.service import LONG_WORK, TheService
from ledger.store import Log

router = APIRouter()


@router.get("/bundle/{task:path}")
async def bundle_page(task: str, ctx: Reader, service: TheService) -> Response:
    def render(log: Log) -> Response:
        with log.snapshot() as snapshot:
            found = find_task(snapshot, task)
            below = len(snapshot.subtree(found)) - 1
        return page(
            ctx,
            "bundle.html.jinja",
            styles=STYLES,
            task=found,
            below=below,
            origin=origin_at_hand(log, service.tracing.engine, found),
            file=_file_name(found),
            key=str(verifier_key(log)),
        )

    return await service.tracing.run(render)


@router.post("/bundle/{task:path}")
async def bundle(task: str, ctx: Reviewer, service: TheService) -> Response:
    """Download a task's bundle. That appends a seal to the log, so a read-only token may not."""

    def make(ledger: Ledger) -> Response:
        with TemporaryDirectory() as folder:
            made = ledger.bundle(Path(folder, "bundle.zip"), task, by=ctx.token_name or "")
            return attachment(made.file.read_bytes(), _file_name(made.subjects[0]), "application/zip")

    return await service.tracing.call(make, time_limit=LONG_WORK)


def _file_name(task: str) -> str:
    return harmless_name(f"bundle-{short_id(task)[:64]}.zip")
