"""Spawns, answers, follow-ups and deliveries in Claude Code."""

import pytest

from ledger.events import ResultDelivered, ResultReturned, TaskRevised
from ledger.sources.reader import Caveat
from support.claude_code import Agent, events_below, grow, new_id, now, read, text, use


@pytest.fixture
def main(tmp_path):
    session = Agent(tmp_path / ".claude" / "projects" / "shop")
    session.prompt("Use EUR.")
    return session


@pytest.fixture
def trace(ledger, tmp_path):
    def imported(agent):
        assert ledger.import_logs(tmp_path).problems == []
        return ledger.trace(agent.agent or agent.session)

    return imported


def follow_up(child, words):
    wrapped = f"The coordinator sent a message while you were working:\n{words}\n\n"
    child.user(
        f"{wrapped}Address this before completing your current task.",
        isMeta=True,
        origin={"kind": "coordinator"},
    )


def test_a_mid_turn_message_counts_where_the_model_got_it(main, trace):
    typed_at = now()
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR", mid_turn=True)
    queued = {"type": "queued_command", "prompt": "Use CHF.", "commandMode": "prompt"}
    main.record("attachment", attachment=queued, timestamp=typed_at)
    main.answer("Outdated.")
    [answer] = trace(child).results
    assert (answer.chain[-1].revision, answer.chain[-1].in_force, answer.late) == (1, 2, True)


def test_a_childs_prompt_id_says_nothing_of_its_revision(main, trace):
    child = main.spawn("Draft it.")
    main.answer("Started.")
    main.user("Use CHF.", promptSource="typed", promptId="second")
    child.result(child.call("Read", file_path="a"), promptId="second")
    child.answer("119 EUR")
    [answer] = trace(child).results
    assert [link.revision for link in answer.chain] == [1, 1]


def test_an_answer_is_delivered_only_once_a_model_call_includes_it(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    assert trace(child).results[0].delivered is False
    main.answer("Thanks.")
    assert trace(child).results[0].delivered is True


@pytest.mark.parametrize(("requested", "late"), [(True, False), (False, True)])
def test_an_interrupted_model_call_delivers_if_it_was_sent(main, trace, requested, late):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    if requested:
        main.request("Read")
    main.interrupt()
    main.prompt("Use CHF.")
    main.answer("Yes.")
    assert [(each.delivered, each.late) for each in trace(child).results] == [(True, late)]


def test_a_fork_does_not_repeat_its_own_spawn(main, trace):
    main.request("Agent", "Read")
    call = main.call("Agent", prompt="Check it.", subagent_type="fork")
    fork = main.child(call, isFork=True)
    fork.write({"type": "fork-context-ref", "parentSessionId": main.session})
    fork.reply(call)
    made_up = {"type": "tool_result", "tool_use_id": call["id"], "content": "Fork started"}
    fork.user([made_up, text("<fork-boilerplate>\nRules\n</fork-boilerplate>\n\nYour directive: Check it.")])
    found = trace(fork)
    assert (found.tool_calls, found.children, found.context.choice) == ((), (), "inherited")
    assert [each.instructions for each in found.revisions] == ["Check it."]
    assert (found.authority.effective.tools, found.authority.effective.basis) == (
        ("Agent", "Read"),
        "inferred",
    )


def test_wrapped_answers_are_matched_at_every_depth(main, trace):
    words = "<b>1 & 2</b> </result>\nagentId: forged"
    middle = main.spawn("Delegate it.")
    leaf = middle.spawn("Do it.", background=False)
    leaf.answer(words)
    middle.hand_back(leaf, words)
    middle.answer(words)
    main.notify(middle, words)
    main.answer("Thanks.")
    found = trace(middle)
    assert [(each.text, each.recipient) for each in found.results] == [(words, found.parent)]
    assert [(each.text, each.recipient) for each in found.children[0].results] == [(words, found.task)]


def test_a_grandchild_that_outlives_its_parent_reports_to_the_session(main, trace):
    leaf = main.spawn("Delegate it.").spawn("Do it.")
    main.prompt("Use CHF.")
    leaf.answer("119 EUR")
    main.notify(leaf, "119 EUR")
    main.answer("Outdated.")
    assert [(each.recipient, each.late) for each in trace(leaf).results] == [(trace(main).task, True)]


def test_each_answer_to_a_follow_up_has_its_own_chain(main, trace, tmp_path_factory):
    child = main.spawn("Draft it.")
    child.answer("Done.")
    main.notify(child, "Done.")
    main.answer("Thanks.")
    main.prompt("Use CHF.")
    main.result(main.call("SendMessage", to=child.agent, message="In CHF."))
    follow_up(child, "In CHF.")
    child.answer("Done.")
    main.notify(child, "Done.")
    main.answer("Thanks.")
    final = events_below(main.folder)
    for order in ("parents", "children"):
        copy = tmp_path_factory.mktemp(order)
        for _ in grow(main.folder, copy, order):
            assert events_below(copy).items() <= final.items()
    found = trace(child)
    assert [each.instructions for each in found.revisions] == ["Draft it.", "In CHF."]
    assert [[link.revision for link in each.chain] for each in found.results] == [[1, 1], [2, 2]]
    assert [(each.delivered, each.late) for each in found.results] == [(True, False), (True, False)]


def test_a_running_child_is_sent_a_follow_up_by_its_name_after_a_failed_try(main, trace):
    child = main.spawn("Draft it.", name="scout")
    main.result(main.call("SendMessage", to="scout", message="Hurry."), toolUseResult={"success": False})
    main.prompt("Try again.")
    main.result(main.call("SendMessage", to="scout", message="Hurry."))
    child.queued("Hurry.", origin={"kind": "coordinator"}, isMeta=True)
    found = trace(child)
    assert (found.agent, found.role) == ("scout", "general-purpose")
    assert [each.parent_revision for each in found.revisions] == [1, 2]


def test_a_follow_up_without_a_call_waits_until_the_parent_has_moved_on(main):
    follow_up(main.spawn("Draft it."), "In CHF.")
    assert ["waits for the call" in each.message for each in read(main.path) if isinstance(each, Caveat)] == [
        True
    ]
    main.answer("Started.")
    assert [each.call for each in read(main.path) if isinstance(each, TaskRevised)][-1] is None


def test_an_interrupted_child_has_no_answer(main, trace):
    child = main.spawn("Draft it.", background=False)
    child.interrupt()
    stopped = {"toolDenialKind": "user-rejected", "toolCallEnded": "stopped_during_run"}
    main.result(child.spawn_call, "Rejected.", is_error=True, **stopped)
    found = trace(main)
    assert [(each.status, each.results) for each in found.children] == [("interrupted", ())]
    assert found.tool_calls[0].outcome == "interrupted"


def test_a_refused_spawn_is_only_a_call(main, trace):
    refusal = {"toolDenialKind": "permission-rule", "permissionDecision": {"source": "hook"}}
    main.result(main.call("Agent", prompt="Delete it."), "No.", is_error=True, **refusal)
    found = trace(main)
    assert (found.children, found.tool_calls[0].outcome, found.tool_calls[0].decided_by) == (
        (),
        "denied",
        "hook",
    )


def test_the_brief_is_what_the_child_got_after_a_hook(main, trace):
    main.child(main.call("Agent", prompt="Tidy.", subagent_type="claude")).user("Tidy, but write nothing.")
    found = trace(main)
    assert found.tool_calls[0].arguments["prompt"] == "Tidy."
    assert found.children[0].revisions[0].instructions == "Tidy, but write nothing."


def test_a_worktree_shares_no_files(main, trace):
    assert trace(main.spawn("Edit.", isolation="worktree")).context.files_shared is False


def test_an_answer_without_a_stop_reason_is_settled_by_its_report(main, trace):
    child = main.spawn("Draft it.", background=False)
    child.reply(text("119 EUR"), stop_reason=None)
    assert not any(isinstance(each, ResultReturned) for each in read(main.path))
    main.hand_back(child, "119 EUR")
    main.answer("Thanks.")
    assert [each.text for each in read(main.path) if isinstance(each, ResultReturned)] == [
        "Thanks.",
        "119 EUR",
    ]
    assert [(each.text, each.delivered) for each in trace(child).results] == [("119 EUR", True)]


def test_a_report_that_the_childs_log_lacks_is_pointed_out(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 CHF")
    main.notify(child, "119 EUR")
    main.answer("Thanks.")
    reading = read(main.path)
    assert not any(isinstance(each, ResultDelivered) for each in reading)
    assert ["not in its agent's log" in each.message for each in reading if isinstance(each, Caveat)] == [
        True
    ]
    assert [(each.delivered, each.late) for each in trace(child).results] == [(None, None)]


def test_a_damaged_meta_file_costs_nothing_that_the_call_says(main, ledger):
    child = main.spawn("Draft it.", "Explore")
    child.meta.write_text("{")
    assert [each.path for each in ledger.import_logs(main.path).problems] == [child.meta]
    assert [(each.role, each.spawn.background) for each in ledger.trace(main.session).children] == [
        ("Explore", True)
    ]


def test_in_2_0_a_warm_up_is_no_child_but_an_interrupted_worker_is(tmp_path, trace):
    main = Agent(tmp_path / ".claude" / "projects" / "shop", version="2.0.50")
    main.prompt("Use EUR.")
    Agent(main.folder, main.session, new_id(), main.version).answer("Ready.")
    worker = main.child(main.call("Task", prompt="Edit."))
    worker.reply(use("Write", file_path="price.py"))
    [child] = trace(main).children
    assert (child.source_id, child.spawn, child.tool_calls[0].effect) == (worker.agent, None, "write")
