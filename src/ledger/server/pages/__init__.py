"""The pages for a browser: rendered here, with no script and nothing from elsewhere."""

from fastapi import APIRouter, Depends

from ledger.server.pages import (
    bulk,
    bundle,
    cost,
    finding,
    impact,
    integrity,
    login,
    overview,
    records,
    report,
    review,
    task,
    verdicts,
)
from ledger.server.pages.errors import refuse
from ledger.server.pages.request_context import refuse_cross_site_posts

__all__ = ["refuse", "router"]

PARTS = (
    overview,
    task,
    impact,
    cost,
    review,
    finding,
    bulk,
    verdicts,
    records,
    integrity,
    report,
    bundle,
    login,
)

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_cross_site_posts)])
for part in PARTS:
    router.include_router(part.router)
