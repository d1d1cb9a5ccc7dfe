"""One result beside what was said since it was asked for, and the verdict on it."""

from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import get_args

from fastapi import APIRouter, Response

from ledger.chain.acceptance import AcceptanceState, acceptance_state
from ledger.chain.engine import Engine
from ledger.chain.model import Answer, Link, Revision, Trace
from ledger.chain.names import find_result
from ledger.errors import InvalidEvent, NotFound
from ledger.events import ResultReconciled, Verdict
from ledger.readmodel.traces import trace
from ledger.retry import retrying
from ledger.server.pages.decision_forms import Notice, TheNotice, after_recording, signed_reason
from ledger.server.pages.origins import origin_at_hand
from ledger.server.pages.queue import QueueFilter, TheFilter
from ledger.server.pages.request_context import Fields, Form, Reader, RequestContext, Reviewer
from ledger.server.pages.review import STYLES
from ledger.server.pages.shell import page
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import TheService
from ledger.store import Appended, ConcurrencyConflict, Log, Record
from ledger.store.repeats import repeats

router = APIRouter()


@dataclass(frozen=True)
class Thread:
    """The revisions of one task in a result's chain."""

    link: Link
    revisions: tuple[Revision, ...]
    judged: int | None
    """The revision that the verdict names."""

    @property
    def later(self) -> list[Revision]:
        """The revisions after the result's, even those after it arrived, since a verdict covers them all."""
        return [each for each in self.revisions if each.number > (self.link.revision or 0)]

    @property
    def after_verdict(self) -> list[Revision]:
        """The revisions that the reviewer had not seen, whether or not they call for another verdict."""
        return [each for each in self.later if self.judged and each.number > self.judged]


@dataclass(frozen=True)
class Case:
    """A result under review, with the instructions of each task in its chain."""

    task: Trace
    answer: Answer
    threads: list[Thread]
    """From the top down."""

    @property
    def newest(self) -> list[str]:
        return [thread.revisions[-1].id for thread in self.threads if thread.revisions]


@router.get("/review/results/{position}")
async def result(
    position: int, ctx: Reader, service: TheService, chosen: TheFilter, notice: TheNotice, after: str = ""
) -> Response:
    """`after` is the place in the queue to go on from, if that is a finding which led here."""
    engine = service.tracing.engine
    return await service.tracing.run(lambda log: _show(log, engine, ctx, position, chosen, after, notice))


@router.post("/review/results/{position}")
async def judge(
    position: int, form: Form, ctx: Reviewer, service: TheService, chosen: TheFilter, after: str = ""
) -> Response:
    def record(log: Log) -> Response:
        engine = service.tracing.engine
        try:
            appended, is_current = _record(log, engine, position, form, ctx.writer)
        except (InvalidEvent, Refusal) as error:
            return _show(log, engine, ctx, position, chosen, after, Notice(), refusal_for(error))
        here = chosen.link(
            f"/review/results/{position}",
            after=after or None,
            recorded=appended.position,
            again=not appended.new,
        )
        return after_recording(ctx, service, form.get("back") if is_current else None, otherwise=here)

    return await service.tracing.run(record)


def _show(
    log: Log,
    engine: Engine,
    ctx: RequestContext,
    position: int,
    chosen: QueueFilter,
    after: str,
    notice: Notice,
    refusal: Refusal | None = None,
) -> Response:
    case = _case(log, engine, position)
    return page(
        ctx,
        "result.html.jinja",
        styles=STYLES,
        status=refusal.status if refusal else HTTPStatus.OK,
        case=case,
        origin=origin_at_hand(log, engine, case.task.task),
        chosen=chosen,
        after=after or None,
        notice=notice,
        refusal=refusal,
    )


def _result_at(log: Log, position: int) -> Record:
    with log.snapshot() as snapshot:
        return find_result(snapshot, f"#{snapshot.at(position).position}")


def _case(log: Log, engine: Engine, position: int) -> Case:
    result = _result_at(log, position)
    task = trace(log, engine, result.task)
    answer = next((each for each in task.results if each.position == position), None)
    if answer is None:
        raise NotFound(f"the result in entry {position} was retracted, or needs confirmation")
    named = set()
    if answer.reconciliation:
        with log.snapshot() as snapshot:
            verdict = snapshot.at(answer.reconciliation.position).fields
        named = {verdict.get("revision"), *verdict.get("in_force", {}).values()}
    threads = []
    for link in reversed(answer.chain):
        revisions = task.revisions_above.get(link.task, task.revisions)
        threads.append(Thread(link, revisions, next((r.number for r in revisions if r.id in named), None)))
    return Case(task, answer, threads)


def _record(log: Log, engine: Engine, position: int, form: Fields, writer: str) -> tuple[Appended, bool]:
    """Store the verdict, unless it stands already. Also returns whether it covers the newest revisions."""
    if form.get("verdict") not in get_args(Verdict):
        raise InvalidEvent("choose a verdict: applicable, needs revision or superseded")
    reason, person = signed_reason(form)
    judgement = {"verdict": form["verdict"], "author": "human", "reason": reason, "person": person}

    def attempt() -> tuple[Appended, bool]:
        now = acceptance_state(log, engine, _result_at(log, position))
        case = _case(log, engine, position)
        seen = _as_seen(now, case, form.getlist("seen"))
        verdict = ResultReconciled.model_validate(seen.judged_by(now.judge) | judgement)
        is_current = seen.newest_revisions() == now.newest_revisions()
        standing = case.answer.reconciliation
        if form.get("replaces", "") == (str(standing.position) if standing else ""):
            return log.append([verdict], writer=writer, only_if=now.holds_while)[0], is_current
        with log.snapshot() as snapshot:
            stored = snapshot.at(standing.position) if standing else None
        if stored and repeats(verdict, writer, stored, log.content_filter()):
            return Appended(stored.position, new=False), is_current
        cause = "the verdict changed while you were reading. Send yours again to replace it"
        raise Refusal(HTTPStatus.CONFLICT, cause)

    return retrying(ConcurrencyConflict)(attempt)


def _as_seen(now: AcceptanceState, case: Case, ids: list[str]) -> AcceptanceState:
    """The state with the revisions that the reviewer's page showed. Refuses if a task has none there.

    A verdict that names no revision of a task would cover even those that the reviewer never saw.
    """
    seen = {
        thread.link.task: each.id for thread in case.threads for each in thread.revisions if each.id in ids
    }
    if now.newest_revisions().keys() - seen.keys():
        cause = "there are instructions that your page did not show. Read them, and send your verdict again"
        raise Refusal(HTTPStatus.CONFLICT, cause)
    return replace(now, links=[replace(link, newest_id=seen.get(link.task)) for link in now.links])
