"""The page of the review queue, and the way from one item to the next."""

from collections import Counter
from functools import partial

from fastapi import APIRouter, Response

from ledger.audit.model import Audit
from ledger.readmodel.model import read
from ledger.server.pages.decision_forms import TheNotice
from ledger.server.pages.origins import origins
from ledger.server.pages.paging import Paged, PageNumber
from ledger.server.pages.queue import Queue, TheFilter
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import page, see_other
from ledger.server.pages.waiting import doubtful_results
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter(prefix="/review")

STYLES = ("lists.css", "review.css")


@router.get("")
async def queue_page(
    ctx: Reader,
    service: TheService,
    chosen: TheFilter,
    notice: TheNotice,
    through: int = -1,
    finished: bool = False,
    results_page: PageNumber = 1,
    findings_page: PageNumber = 1,
    past_page: PageNumber = 1,
) -> Response:
    def render(log: Log) -> Response:
        engine = service.whole_log.engine
        queue = Queue(log, engine, chosen)
        findings, past = Paged(queue.findings, findings_page), Paged(queue.past, past_page)
        late, doubtful = Paged(queue.late, results_page), Paged(queue.doubtful, results_page)
        results = late.items
        if chosen.results == "maybe":
            results = read(log, engine, partial(doubtful_results, positions=doubtful.items))
        tasks = [each.task for each in findings.items] + [each.task for each in past.items]
        tasks += [queue.task] if queue.task else []
        return page(
            ctx,
            "queue.html.jinja",
            styles=STYLES,
            queue=queue,
            chosen=chosen,
            results=results,
            results_paged=doubtful if chosen.results == "maybe" else late,
            findings=findings,
            past=past,
            origins=read(log, engine, partial(origins, tasks=tasks)),
            causes=Counter(each.cause for each in queue.dashboard.audit.findings),
            notice=notice,
            through=through,
            just_acknowledged=_acknowledged_in(queue.dashboard.audit, notice.recorded, through),
            finished=finished,
        )

    return await service.whole_log.run(render)


@router.get("/next")
async def next_in_queue(_: Reader, service: TheService, chosen: TheFilter, after: str = "") -> Response:
    engine = service.whole_log.engine
    return see_other(await service.whole_log.run(lambda log: Queue(log, engine, chosen).following(after)))


def _acknowledged_in(audit: Audit, first: int | None, last: int) -> int:
    """How many findings these entries close. It is counted, so that an address cannot claim it."""
    positions = range(0) if first is None else range(first, last + 1)
    closed = (each.acknowledged_position for each in audit.acknowledged)
    return sum(position in positions for position in closed if position is not None)
