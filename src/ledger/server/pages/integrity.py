"""Verifies the ledger on request, and remembers when. That reads everything, so no page does it unasked."""

from dataclasses import dataclass
from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Response

from ledger.errors import StorageError
from ledger.integrity.verification import Verification
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import page, see_other
from ledger.server.service import LONG_WORK, Service, TheService
from ledger.store import Log

router = APIRouter()


@dataclass(frozen=True)
class LastVerification:
    """The result of the last verification that was started from the page."""

    began_at: datetime
    report: Verification


_verifications: WeakKeyDictionary[Service, LastVerification] = WeakKeyDictionary()


def last_verification(service: Service) -> LastVerification | None:
    """None also if it was clean, and damage has been met since."""
    last = _verifications.get(service)
    return None if last and last.report.intact and service.damage else last


@router.get("/integrity")
async def integrity(ctx: Reader, service: TheService) -> Response:
    size = await service.tracing.run(_size)
    verification = last_verification(service)
    return page(ctx, "integrity.html.jinja", styles=["lists.css"], verification=verification, size=size)


@router.post("/integrity")
async def verify_now(_: Reader, service: TheService) -> Response:
    _verifications.pop(service, None)  # If this attempt fails, an earlier success must not stand for it.
    last = _verifications[service] = await service.whole_log.call(
        lambda ledger: LastVerification(datetime.now(UTC), ledger.verify()), time_limit=LONG_WORK
    )
    service.damage = last.report.first_damage.detail if last.report.first_damage else None
    return see_other("/integrity")


def _size(log: Log) -> int | None:
    """The log's size, or None if it is too damaged to say. The page must work then too."""
    try:
        with log.snapshot() as snapshot:
            return snapshot.frontier().size
    except StorageError:
        return None
