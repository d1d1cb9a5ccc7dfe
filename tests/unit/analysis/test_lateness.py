import pytest

from support.events import answered, append, at, delegation, event, saw, told


def only_answer(ledger, task="child"):
    (answer,) = ledger.trace(task).results
    return answer


def asked():
    return [told("top", "Commas.", time=at(1)), *delegation("top", "child")]


def test_a_revision_after_the_delivery_does_not_make_it_late(ledger):
    append(ledger, *asked(), answered("child"), saw("top"), told("top"))
    answer = only_answer(ledger)
    assert (answer.delivered, answer.late, answer.late_basis) == (True, False, "observed")


def test_the_recipients_order_beats_the_clock(ledger):
    append(ledger, *asked(), answered("child"), told("top", "Tabs.", time=at(50)), saw("top", time=at(2)))
    answer = only_answer(ledger)
    assert (answer.late, answer.late_basis) == (True, "observed")
    assert [revision.instructions for revision in answer.chain[1].since] == ["Tabs."]


def test_an_undelivered_result_turns_late_with_the_next_revision(ledger):
    append(ledger, *asked(), answered("child"))
    assert (only_answer(ledger).delivered, only_answer(ledger).late) == (False, False)
    append(ledger, told("top"))
    assert only_answer(ledger).late is True


@pytest.mark.parametrize(("revised_at", "late"), [(None, False), (5, True), (20, None), (10, None)])
def test_where_the_source_cannot_say_only_a_revision_before_the_return_is_certain(ledger, revised_at, late):
    revised = [told("top", time=at(revised_at))] if revised_at else []
    append(ledger, *asked(), answered("child", time=at(10), delivery_tracked=False), *revised)
    assert (only_answer(ledger).delivered, only_answer(ledger).late) == (None, late)


@pytest.mark.parametrize(("compacted_at", "delivered"), [(5, False), (20, None)])
def test_a_delivery_may_have_been_lost_with_the_parents_history(ledger, compacted_at, delivered):
    compaction = event("task.rewound", "top", cause="compaction", time=at(compacted_at))
    append(ledger, *asked(), answered("child", time=at(10)), compaction)
    assert only_answer(ledger).delivered is delivered


def test_lateness_above_the_recipient_is_marked_as_inferred_from_clocks(ledger):
    nested = [*asked(), *delegation("child", "grandchild"), answered("grandchild")]
    append(ledger, *nested, told("top", time=at(5)), saw("child", time=at(9)))
    answer = only_answer(ledger, "grandchild")
    assert (answer.late, answer.late_basis) == (True, "inferred")


def test_a_result_can_reach_a_task_further_up(ledger):
    append(
        ledger, *asked(), *delegation("child", "grandchild"), answered("grandchild"), told("top"), saw("top")
    )
    answer = only_answer(ledger, "grandchild")
    assert (answer.recipient, answer.late, answer.late_basis) == ("top", True, "observed")


def test_showing_a_result_to_a_sibling_is_no_delivery_to_the_parent(ledger):
    append(ledger, *asked(), *delegation("top", "sibling"), answered("child"), saw("sibling"))
    assert ledger.trace("top").children[0].results[0].delivered is False


def test_whoever_accepts_a_result_has_seen_it(ledger):
    append(ledger, *asked(), answered("child"), event("result.accepted", "top", result="r"), told("top"))
    assert (only_answer(ledger).delivered, only_answer(ledger).late) == (True, False)


def test_an_orphan_is_not_taken_for_a_top_task(ledger):
    append(ledger, event("task.started", "child", parent="gone"), told("child"), answered("child"))
    answer = only_answer(ledger)
    assert (answer.delivered, answer.late, answer.late_basis) == (None, None, "unknown")
    assert [(link.task, link.revision) for link in answer.chain] == [("child", 1), ("gone", None)]
    assert "spawn is not in the ledger" in ledger.trace("child").warnings[0]


def test_a_follow_up_without_a_link_has_an_unknown_parent_revision(ledger):
    append(ledger, *asked(), told("top"), told("child", author="agent"), answered("child"), saw("top"))
    assert (only_answer(ledger).chain[1].revision, only_answer(ledger).late) == (None, None)


def test_a_human_who_writes_to_the_child_leaves_the_parents_last_word_standing(ledger):
    append(ledger, *asked(), told("top"), told("child", author="human"), answered("child"), saw("top"))
    assert [(link.revision, link.in_force) for link in only_answer(ledger).chain] == [(2, 2), (1, 2)]


def test_a_verdict_covers_only_the_revision_that_it_names(ledger):
    append(ledger, *asked(), told("top"), answered("child"))
    assert ledger.reconcile("child", "applicable", reason="Still fine.").reconciliation.outdated is False
    assert ledger.tasks(late=True)[0].unreconciled == 0
    append(ledger, told("top"))
    assert only_answer(ledger).reconciliation.outdated is True
    assert ledger.tasks(late=True)[0].unreconciled == 1


def test_a_retracted_revision_is_left_out_and_the_trace_says_so(ledger):
    append(ledger, *asked(), told("top", id="wrong"), answered("child"), saw("top"))
    assert only_answer(ledger).late is True
    append(ledger, event("event.retracted", "top", event="wrong", reason="A bug."))
    assert only_answer(ledger).late is False
    assert "retracted" in ledger.trace("top").warnings[0]
