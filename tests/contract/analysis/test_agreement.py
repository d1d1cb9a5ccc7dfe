"""Every way to ask whether an answer needs a verdict gives the same reply, or differs as stated here."""

from random import Random

import pytest

from ledger import LateResult
from ledger.audit.findings import audit
from ledger.audit.report.figures import measure
from ledger.chain.acceptance import acceptance_state
from ledger.chain.engine import Engine
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger.ingest.hooks.notes import note_on
from ledger.integrity.erasure import erase
from ledger.integrity.selecting import ByText
from ledger.sdk.judging import objection
from ledger.server.pages.dashboard import dashboard
from support.events import answered, append, delegation, event, saw, told
from support.tiers import sampled
from support.worlds import CLOCKS, TO_ERASE, World, disturbed


@pytest.fixture(params=sampled([(seed, clocks) for seed in range(2) for clocks in CLOCKS], 1), ids=str)
def top(request, ledger):
    random = Random(str(request.param))
    world = World(random, request.param[1], steps=200)
    append(ledger, *disturbed(world, random))
    erase(ledger._log, lambda log: ByText(log, TO_ERASE), with_copies=False, reason="Asked.", person=None)
    return ledger.trace(world.agents[0].id)


def test_all_agree_on_which_answers_need_a_verdict(ledger, top):
    tasks = [task for _, task in top.walk()]
    answers = [answer for task in tasks for answer in task.results]
    needing = {answer.position for answer in answers if answer.needs_verdict}
    assert 0 < len(needing) < sum(answer.late is True for answer in answers)

    assert {task.task: (task.late_results, task.unreconciled) for task in ledger.tasks() if task.results} == {
        task.task: (
            sum(answer.late is True for answer in task.results),
            sum(answer.needs_verdict for answer in task.results),
        )
        for task in tasks
        if task.results
    }
    with Warehouse(ledger._log) as warehouse:
        audit(warehouse)
        cases = warehouse.rows("SELECT entries, violated FROM cases WHERE rule = 'late-result'")
        figures = {name: figure.value for name, figure in measure(warehouse)[0].items()}
    assert {each.position for each in dashboard(ledger._log, ledger._engine).waiting} == needing
    judged = [each for each in answers if each.late and each.verdict and not each.reconciliation.outdated]
    assert (figures["needs_verdict"], figures["late_judged"]) == (len(needing), len(judged))
    assert figures["late_judged"] + figures["late_unjudged"] == sum(each.late is True for each in answers)

    by_position = {answer.position: answer for answer in answers}
    violated = {
        position: case["violated"] for case in cases for position in by_position.keys() & case["entries"]
    }
    assert {position for position, is_so in violated.items() if is_so} == needing
    # Without a verdict, the rule passes only what no more than an "ok" can have overtaken.
    for answer in (by_position[position] for position, is_so in violated.items() if is_so is False):
        for link in () if answer.verdict else answer.chain:
            assert link.revision and not link.has_gap and not any(each.substantive for each in link.since)

    assert_accept_is_no_laxer(ledger, answers)
    assert_the_note_agrees(top, answers)


def assert_accept_is_no_laxer(ledger, answers):
    """On purpose it is stricter: an "ok" counts, and so does what was said after the arrival."""
    engine = Engine()
    for answer in answers:
        with ledger._log.snapshot() as log:
            record = log.at(answer.position)
        refusal = objection(acceptance_state(ledger._log, engine, record), as_partial=True)
        if answer.needs_verdict:
            assert isinstance(refusal, LateResult)
        elif answer.late is not False and not answer.verdict:
            assert refusal
    engine.close()


def assert_the_note_agrees(top, answers):
    """On purpose it quotes only the top task, and also warns of what may be a change."""
    for answer in (each for each in answers if len(each.chain) == 2):
        own, link = answer.chain
        note = note_on(answer, top, [], Policy())
        if answer.needs_verdict and not own.late:
            assert note
        elif not any(each.substantive for each in link.since):
            assert note is None


@pytest.mark.parametrize(
    ("between", "reason"),
    [
        ([told("top", TO_ERASE)], "What was said in between is erased"),
        ([told("top", "ok"), event("events.dropped", "top", count=1, revisions=1)], "has a gap in between"),
    ],
)
def test_where_the_record_cannot_say_nobody_says_that_all_is_well(ledger, cli, between, reason):
    append(ledger, told("top"), *delegation("top", "child"), *between, answered("child"), saw("top"))
    erase(ledger._log, lambda log: ByText(log, TO_ERASE), with_copies=False, reason="Asked.", person=None)
    said = " ".join(cli("trace", "child").stdout.split())
    assert f"{reason}, so whether it needs a verdict is unknown." in said
    assert cli.json("query", "SELECT violated FROM cases WHERE rule = 'late-result'") == [{"violated": None}]
