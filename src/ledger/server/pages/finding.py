"""One finding with its history, and the form to acknowledge it, correct that or reopen it."""

from functools import partial
from http import HTTPStatus

from fastapi import APIRouter, Response

from ledger.audit.acknowledgements import AboutFinding
from ledger.audit.confirmations import RULE, awaiting, confirm
from ledger.chain.engine import Engine
from ledger.chain.model import Answer
from ledger.chain.names import as_position
from ledger.errors import InvalidEvent, NotFound
from ledger.readmodel.decisions import decisions_on
from ledger.readmodel.model import read
from ledger.readmodel.traces import trace
from ledger.server.pages.dashboard import dashboard
from ledger.server.pages.deciding import decide
from ledger.server.pages.decision_forms import Notice, TheNotice, after_recording, signed_reason
from ledger.server.pages.origins import origins
from ledger.server.pages.queue import QueueFilter, TheFilter, place_of
from ledger.server.pages.request_context import Form, Reader, RequestContext, Reviewer
from ledger.server.pages.review import STYLES
from ledger.server.pages.shell import page
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import TheService
from ledger.store import Log

router = APIRouter(prefix="/review/findings")

_ENTRIES_QUOTED = 20


@router.get("/{finding}")
async def finding_page(
    finding: str, ctx: Reader, service: TheService, chosen: TheFilter, notice: TheNotice
) -> Response:
    engine = service.whole_log.engine
    return await service.whole_log.run(lambda log: _show(log, engine, ctx, finding, chosen, notice))


@router.post("/{finding}")
async def decide_on(
    finding: str, form: Form, ctx: Reviewer, service: TheService, chosen: TheFilter
) -> Response:
    def record(log: Log) -> Response:
        engine = service.whole_log.engine
        try:
            done = decide(log, engine, [finding], form.get("action", "acknowledge"), form, ctx.writer)
        except (InvalidEvent, Refusal) as error:
            return _show(log, engine, ctx, finding, chosen, Notice(), refusal_for(error))
        here = chosen.link(f"/review/findings/{finding}", recorded=done.first, again=done.again)
        return after_recording(ctx, service, here)

    return await service.whole_log.run(record)


@router.post("/{finding}/confirmation")
async def confirm_entries(
    finding: str, form: Form, ctx: Reviewer, service: TheService, chosen: TheFilter
) -> Response:
    """Confirm the entries that the form names, so that none joins which the reviewer was not shown."""

    def record(log: Log) -> Response:
        try:
            reason, person = signed_reason(form)
            positions = [as_position(each) for each in form.get("entries", "").split()]
            if not positions or None in positions:
                raise InvalidEvent("the form is not as its page gave it. Send it again from here")
            with log.snapshot() as snapshot:
                entries = awaiting(snapshot, (each for each in positions if each is not None))
            recorded = confirm(log, entries, reason=reason, person=person, writer=ctx.writer)
        except InvalidEvent as error:
            return _show(log, service.whole_log.engine, ctx, finding, chosen, Notice(), refusal_for(error))
        return after_recording(ctx, service, f"/entries/{(recorded or positions)[0]}")

    return await service.whole_log.run(record)


def _show(
    log: Log,
    engine: Engine,
    ctx: RequestContext,
    name: str,
    chosen: QueueFilter,
    notice: Notice,
    refusal: Refusal | None = None,
) -> Response:
    current = dashboard(log, engine)
    audit, history = current.audit, read(log, engine, partial(decisions_on, findings=[name]))
    found = next((each for each in (*audit.findings, *audit.acknowledged) if each.finding == name), None)
    if not (found or history):
        raise NotFound(
            f"there is no finding {name!r:.80}."
            " A verdict closes a finding, and new evidence gives it a new id."
        )
    subject: AboutFinding = found or history[-1]
    entries = found.entries if found else []
    with log.snapshot() as snapshot:
        quoted = [snapshot.at(position) for position in entries[:_ENTRIES_QUOTED]]
    return page(
        ctx,
        "finding.html.jinja",
        styles=STYLES,
        status=refusal.status if refusal else HTTPStatus.OK,
        subject=subject,
        finding=found,
        rule=current.rules.get(subject.rule),
        origin=read(log, engine, partial(origins, tasks=[subject.task])).get(subject.task),
        quoted=quoted,
        is_foreign=found is not None and found.rule == RULE,
        history=history,
        waiting=[each for each in current.waiting if each.position in entries],
        same_cause=[each for each in audit.findings if found and each.cause == found.cause],
        same_rule=[each for each in audit.findings if (each.task, each.rule) == (subject.task, subject.rule)],
        judged=[] if found else _judged(log, engine, subject.task),
        place=place_of(found) if found else None,
        seen=current.size,
        chosen=chosen,
        notice=notice,
        refusal=refusal,
    )


def _judged(log: Log, engine: Engine, task: str) -> list[Answer]:
    return [answer for answer in trace(log, engine, task).results if answer.reconciliation]
