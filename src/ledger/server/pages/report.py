"""The report, as a file."""

from fastapi import APIRouter, Response

from ledger.api.ledger import Ledger
from ledger.server.api import TheScope
from ledger.server.pages.request_context import Reader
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
