"""What a task cost, with each task below it."""

from fastapi import APIRouter, Response

from ledger.analytics.costs import task_costs
from ledger.chain.scope import Scope
from ledger.readmodel.listing import list_tasks
from ledger.server.pages import shell
from ledger.server.pages.paging import Paged, PageNumber
from ledger.server.pages.request_context import Reader
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter()


@router.get("/cost/{task:path}")
async def cost(task: str, ctx: Reader, service: TheService, page: PageNumber = 1) -> Response:
    def render(log: Log) -> Response:
        from ledger.analytics.prices import PRICE_LIST

        total, costs = task_costs(log, service.whole_log.engine, task)
        top = next(iter(costs))
        return shell.page(
            ctx,
            "cost.html.jinja",
            styles=["lists.css", "records.css"],
            task=top,
            total=total,
            costs=Paged(sorted(costs.items(), key=lambda each: -(each[1].usd or 0)), page),
            summaries={
                each.task: each for each in list_tasks(log, service.whole_log.engine, Scope(task=top))
            },
            price_list=PRICE_LIST,
        )

    return await service.whole_log.run(render)
