"""All that was done under an instruction, and after it."""

from fastapi import APIRouter, Response

from ledger.config.policy import Policy
from ledger.incidents.impact import TITLES, impact
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import page
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter()


@router.get("/impact/{position}")
async def impact_of(position: int, ctx: Reader, service: TheService, full: bool = False) -> Response:
    def render(log: Log) -> Response:
        # Writers name the projects' folders, and must not make the server show what its own disk has there.
        found = impact(log, service.whole_log.engine, Policy.load(log.home), position, in_clones=False)
        styles = ["lists.css", "records.css"]
        return page(ctx, "impact.html.jinja", styles=styles, impact=found, titles=TITLES, full=full)

    return await service.whole_log.run(render)
