"""The report and a task's bundle, as files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from ledger.audit.report.gathering import gather
from ledger.audit.report.rendering import as_html
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger.integrity.bundles.making import make_bundle, task_spec
from ledger.server.api import TheScope
from ledger.server.pages.request_context import Reader, Reviewer
from ledger.server.pages.shell import attachment
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter()


@router.get("/report")
async def report(_: Reader, service: TheService, scope: TheScope, full: bool = False) -> Response:
    def write(log: Log) -> Response:
        with Warehouse(log, scope, Policy.load(log.home)) as warehouse:
            gathered = gather(warehouse)
        document = as_html(gathered, full=full).encode()
        return attachment(document, f"report-{gathered.made_at:%Y-%m-%d}.html", "text/html")

    return await service.whole_log.run(write)


@router.post("/bundle/{task:path}")
async def bundle(task: str, ctx: Reviewer, service: TheService) -> Response:
    """Making one appends its seal to the log, which a token that only reads may not do."""

    def make(log: Log) -> Response:
        order = task_spec(log, task, Policy.load(log.home))
        with TemporaryDirectory() as folder:
            make_bundle(log, order, path := Path(folder, "bundle.zip"), person=ctx.token_name)
            return attachment(path.read_bytes(), f"bundle-{order.subjects[0][:64]}.zip", "application/zip")

    return await service.tracing.run(make)
