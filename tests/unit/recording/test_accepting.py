import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger import Envelope, LateResult, Ledger, ResultRefused
from ledger.sdk import backend


@pytest.fixture
def lead(ledger):
    return ledger.task("lead", "The input is comma-separated.")


@pytest.fixture
def child(lead):
    return lead.spawn("reviewer", "Check the comma handling.", context="fresh")


def answer_of(ledger, task):
    return ledger.trace(task).results[-1]


def test_a_timely_result_is_accepted_with_what_was_checked(ledger, lead, child):
    cited = child.evidence("line 1\nline 2", locator="line 2")
    lead.accept(
        child.finish(Envelope(assessment="Fine.", evidence=[cited])), checked=[cited], artifact_revision="abc"
    )
    answer = answer_of(ledger, child)
    assert (answer.delivered, answer.late, answer.verdict) == (True, False, None)
    accepted = ledger.entry(answer.accepted_position)["payload"]
    assert (accepted["checked"][0]["locator"], accepted["artifact_revision"]) == ("line 2", "abc")
    assert ledger.evidence(answer.envelope.evidence[0]) == b"line 1\nline 2"


def test_accepting_a_late_result_raises_and_shows_both_revisions(ledger, lead, child):
    lead.revise("Change: it is semicolon-separated.")
    with pytest.raises(
        LateResult, match=r"(?s)revision 1: .*comma-separated.*revision 2: .*semicolon-separated"
    ):
        lead.accept(child.finish("Commas are handled."))
    answer = answer_of(ledger, child)
    assert (answer.delivered, answer.late, answer.accepted_position) == (True, True, None)


def test_an_applicable_verdict_allows_acceptance_until_the_next_revision(ledger, lead, child):
    lead.revise("Also tabs.")
    result = child.finish("Commas are handled.")
    lead.reconcile(result, "applicable", reason="Commas still count.")
    lead.accept(result)
    assert (answer_of(ledger, child).late, answer_of(ledger, child).verdict) == (True, "applicable")
    lead.revise("Only tabs.")
    with pytest.raises(LateResult):
        lead.accept(result)


@pytest.mark.parametrize("verdict", ["superseded", "needs_revision"])
def test_other_verdicts_forbid_acceptance(lead, child, verdict):
    lead.revise("Tabs.")
    result = child.finish("Commas are handled.")
    lead.reconcile(result, verdict, reason="The separator changed.")
    with pytest.raises(ResultRefused, match=verdict):
        lead.accept(result)


def test_a_revision_between_receiving_and_accepting_is_caught(ledger, lead, child):
    result = child.finish("Commas are handled.")
    lead.receive(result)
    lead.revise("Tabs.")
    with pytest.raises(LateResult):
        lead.accept(result)
    assert answer_of(ledger, child).late is False


def test_a_change_two_levels_up_is_caught_and_observed(ledger, lead, child):
    grandchild = child.spawn("helper", "Help.", context="fresh")
    lead.revise("Tabs.")
    with pytest.raises(LateResult, match="lead's revision 1"):
        child.accept(grandchild.finish("Done."))
    assert answer_of(ledger, grandchild).late_basis == "observed"


def test_a_follow_up_under_the_new_revision_gives_a_timely_result(ledger, lead, child):
    child.finish("Commas are handled.")
    lead.revise("Tabs.")
    child.revise("Check again for tabs.")
    lead.accept(child.finish("Tabs are not handled."))
    assert [link.revision for link in answer_of(ledger, child).chain] == [2, 2]


def test_a_follow_up_that_never_reached_the_worker_makes_its_result_late(ledger, lead, child):
    worker = ledger.resume(child.handover())
    child.revise("Tabs instead.")
    with pytest.raises(LateResult, match="reviewer's revision 1"):
        lead.accept(worker.finish("Commas are handled."))
    assert (worker.refresh(), worker.revision) == ("Tabs instead.", 2)
    lead.accept(worker.finish("Tabs are not handled."))


def test_a_verdict_does_not_cover_a_revision_that_its_giver_has_not_seen(ledger, lead, child):
    ledger.resume(lead.handover()).revise("Tabs.")
    result = child.finish("Commas are handled.")
    lead.reconcile(result, "applicable", reason="Looks fine.")
    with pytest.raises(LateResult):
        lead.accept(result)
    assert lead.instructions == "Tabs."


def test_a_verdict_from_higher_up_overrules(ledger, lead, child):
    result = child.spawn("helper", "Help.", context="fresh").finish("Done.")
    lead.reconcile(result, "superseded", reason="No longer needed.")
    child.reconcile(result, "applicable", reason="Looks fine.")
    with pytest.raises(ResultRefused, match="superseded"):
        lead.accept(result)
    assert ledger.reconcile(result, "needs_revision", reason="A person decides.").verdict == "needs_revision"


def test_an_envelope_that_reports_an_older_revision_needs_a_verdict(lead, child):
    lead.revise("Tabs.", label="v2")
    child.revise("Check again.")
    with pytest.raises(LateResult, match="lead's revision 1"):
        lead.accept(child.finish(Envelope(assessment="Fine.", revision=1)))
    lead.accept(child.finish(Envelope(assessment="Fine.", revision="v2")))


def test_a_partial_result_is_accepted_only_as_such(ledger, lead, child):
    result = child.finish("Half done.", complete=False)
    with pytest.raises(ResultRefused, match="partial"):
        lead.accept(result)
    lead.accept(result.id, as_partial=True)
    assert ledger.entry(answer_of(ledger, child).accepted_position)["entry"]["as_partial"] is True


def test_only_a_task_above_a_result_can_accept_it(lead, child):
    with pytest.raises(ResultRefused, match="not below"):
        lead.spawn("sibling", "Wait.", context="fresh").accept(child.finish("Done."))


def test_a_revision_between_the_check_and_the_append_is_caught(ledger, lead, child, monkeypatch):
    read = backend.acceptance_state

    def read_and_lose_the_race(*arguments):
        monkeypatch.setattr(backend, "acceptance_state", read)
        now = read(*arguments)
        Ledger.open(ledger.home).resume(lead.handover()).revise("Tabs.")
        return now

    monkeypatch.setattr(backend, "acceptance_state", read_and_lose_the_race)
    with pytest.raises(LateResult):
        lead.accept(child.finish("Commas are handled."))
    assert answer_of(ledger, child).accepted_position is None


def test_a_stream_of_tool_calls_does_not_starve_an_acceptance(ledger, lead, child):
    done = threading.Event()

    def keep_busy():
        while not done.wait(0.005):
            with lead.tool("tick"):
                pass

    with ThreadPoolExecutor() as threads:
        threads.submit(keep_busy)
        try:
            threads.submit(lead.accept, child.finish("Done.")).result(timeout=60)
        finally:
            done.set()
    assert answer_of(ledger, child).accepted_position is not None
