"""The queue of late results and findings, and the acknowledgement of a finding."""

from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, Response

from ledger.audit.model import Finding
from ledger.config.policy import SEVERITIES, Severity
from ledger.errors import InvalidEvent, NotFound
from ledger.events import FindingAcknowledged
from ledger.events.parsing import validating
from ledger.server.pages.dashboard import Dashboard, dashboard
from ledger.server.pages.paging import Paged, PageNumber
from ledger.server.pages.request_context import Fields, Form, Reader, RequestContext, Reviewer, signed_reason
from ledger.server.pages.shell import page, see_other
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import Service, TheService
from ledger.store import Log

router = APIRouter(prefix="/review")

_STYLES = ("lists.css", "review.css")
_ENTRIES_QUOTED = 20


@router.get("")
async def queue(
    ctx: Reader,
    service: TheService,
    severity: Severity | Literal[""] = "",
    rule: str = "",
    state: Literal["open", "acknowledged"] = "open",
    results_page: PageNumber = 1,
    findings_page: PageNumber = 1,
) -> Response:
    current = await service.whole_log.run(lambda log: dashboard(log, service.whole_log.engine))
    findings = [each for each in _in_order(current) if _is_open(each) == (state == "open")]
    chosen = [each for each in findings if severity in ("", each.severity) and rule in ("", each.rule)]
    return page(
        ctx,
        "queue.html.jinja",
        styles=_STYLES,
        dashboard=current,
        results=Paged(current.waiting, results_page),
        findings=Paged(chosen, findings_page),
        severity=severity,
        rule=rule,
        state=state,
    )


@router.get("/next")
async def next_in_queue(_: Reader, service: TheService, after: int = -1) -> Response:
    """The waiting result that follows this position, else the first open finding."""
    current = await service.whole_log.run(lambda log: dashboard(log, service.whole_log.engine))
    results = (f"/review/results/{each.position}" for each in current.waiting if each.position > after)
    return see_other(next(results, None) or _first_open(_in_order(current)))


@router.get("/findings/{finding}")
async def finding(finding: str, ctx: Reader, service: TheService) -> Response:
    return await service.whole_log.run(lambda log: _show(log, service, ctx, finding, Fields()))


@router.post("/findings/{finding}")
async def acknowledge(finding: str, form: Form, ctx: Reviewer, service: TheService) -> Response:
    def record(log: Log) -> Response:
        found = _find(dashboard(log, service.whole_log.engine), finding)
        try:
            if not _is_open(found):
                raise Refusal(HTTPStatus.CONFLICT, "this finding was acknowledged while you were reading")
            with validating():
                event = FindingAcknowledged.model_validate(
                    {"task": found.task, "finding": found.finding, "rule": found.rule} | signed_reason(form)
                )
            log.append([event], writer=ctx.writer)
        except (InvalidEvent, Refusal) as error:
            return _show(log, service, ctx, finding, form, refusal_for(error))
        return see_other(f"/review/findings/{found.finding}")

    return await service.whole_log.run(record)


def _show(
    log: Log, service: Service, ctx: RequestContext, name: str, typed: Fields, refusal: Refusal | None = None
) -> Response:
    current = dashboard(log, service.whole_log.engine)
    found, in_order = _find(current, name), _in_order(current)
    with log.snapshot() as snapshot:
        quoted = [snapshot.at(position) for position in found.entries[:_ENTRIES_QUOTED]]
    return page(
        ctx,
        "finding.html.jinja",
        styles=_STYLES,
        status=refusal.status if refusal else HTTPStatus.OK,
        finding=found,
        rule=current.rules[found.rule],
        quoted=quoted,
        waiting=[each for each in current.waiting if each.position in found.entries],
        following=_first_open(in_order[in_order.index(found) + 1 :]),
        typed=typed,
        refusal=refusal,
    )


def _find(current: Dashboard, name: str) -> Finding:
    for each in (*current.audit.findings, *current.audit.acknowledged):
        if each.finding == name:
            return each
    raise NotFound(
        f"there is no finding {name!r:.80}. A verdict closes a finding, and new evidence gives it a new id."
    )


def _in_order(current: Dashboard) -> list[Finding]:
    """All findings, most severe first. An acknowledged one keeps its place, so "next" goes on from it."""
    findings = (*current.audit.findings, *current.audit.acknowledged)
    return sorted(findings, key=lambda each: (-SEVERITIES.index(each.severity), each.entries, each.finding))


def _is_open(finding: Finding) -> bool:
    return finding.acknowledged_position is None


def _first_open(findings: list[Finding]) -> str:
    return next((f"/review/findings/{each.finding}" for each in findings if _is_open(each)), "/review")
