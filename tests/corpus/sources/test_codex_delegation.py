"""Instructions, forks, answers and their delivery, through the real import and trace."""

import pytest

from ledger.events import ResultDelivered, TaskRevised, TaskRewound, TaskSpawned
from ledger.sources.reader import Caveat
from support.codex import CIPHERTEXT, Rollout, assert_only_grows, read

both_layouts = pytest.mark.parametrize("old", [False, True])


@pytest.fixture
def main(tmp_path):
    thread = Rollout(tmp_path)
    thread.begin("Use EUR.")
    return thread


@pytest.fixture
def trace(ledger, tmp_path):
    def traced(thread):
        summary = ledger.import_logs(tmp_path)
        assert (summary.problems, summary.changed) == ([], 0)
        return ledger.trace(thread.id)

    return traced


def said(task):
    return [revision.instructions for revision in task.revisions]


def fates(task):
    return [(each.delivered, each.chain[-1].revision, each.chain[-1].in_force) for each in task.results]


@pytest.mark.parametrize(("sent", "state"), [(CIPHERTEXT, "opaque"), ("Plain words.", "readable")])
def test_the_encrypted_part_is_opaque_only_if_it_holds_ciphertext(main, trace, sent, state):
    child = main.spawn("kid", sent, sealed=True)
    child.finish("Done.")
    own, top = trace(child).results[0].chain
    assert (own.instructions_state, top.instructions) == (state, "Use EUR.")


def test_a_forked_child_does_not_repeat_its_parents_history(main, trace):
    main.spawn("sibling", "Other work.")
    heir = trace(main.spawn("heir", "Check it.", fork=True))
    assert (said(heir), heir.tool_calls, heir.children) == (["Check it."], (), ())
    assert (heir.status, heir.context.choice, heir.forked_from) == ("running", "inherited", None)


def test_omitting_fork_turns_means_inherit(main):
    main.spawn("heir", "Check it.", fork=True)
    [spawn] = read(main.home, TaskSpawned)
    assert (spawn.context.choice, spawn.context.basis) == ("inherited", "inferred")


def test_an_old_fork_leaves_out_the_copy_even_without_the_original(tmp_path, trace):
    main = Rollout(tmp_path, old=True)
    main.begin("Use EUR.")
    heir = main.spawn_v1("Check it.", fork=True)
    main.path.unlink()
    assert [(each.instructions, each.author) for each in trace(heir).revisions] == [("Check it.", "agent")]


@both_layouts
def test_a_users_fork_is_a_top_task_with_only_its_own_messages(tmp_path, trace, old):
    main = Rollout(tmp_path, old=old)
    main.begin("Use EUR.")
    main.finish("Yes.")
    fork = Rollout(
        tmp_path, old=old, forked_from_id=main.id, history_base=None if old else {"thread_id": main.id}
    )
    if old:
        fork.copy(main)
    fork.begin("Use CHF.")
    task = trace(fork)
    assert (task.parent, task.forked_from, said(task), task.results) == (None, main.task, ["Use CHF."], ())


def test_an_answer_is_delivered_only_once_the_model_replies_after_it(main, trace):
    child = main.spawn("kid", "Draft it.", day="02")
    child.finish("119 EUR.")
    main.message("assistant", "Not back yet.")
    main.mail("FINAL_ANSWER", child, "119 EUR.")
    main.complete("Not back yet.")
    main.begin("Use CHF.")
    assert fates(trace(child)) == [(False, 1, 2)]
    main.finish("It is in EUR.")
    main.begin("Thanks.")
    assert fates(trace(child)) == [(True, 1, 2)]


def test_a_message_steered_into_a_turn_is_a_revision_of_its_own(main, trace):
    before = main.spawn("before", "Draft it.")
    main.hear("Use CHF.")
    after = main.spawn("after", "Draft it.")
    assert [trace(child).revisions[0].parent_revision for child in (before, after)] == [1, 2]


def test_an_answer_was_not_produced_under_a_message_logged_after_it(main, trace):
    child = main.spawn("kid", "Draft it.")
    main.send("send_message", child, "Be brief.")
    child.message("assistant", "A long draft.")
    child.mail("MESSAGE", main, "Be brief.")
    child.complete("A long draft.")
    [answer] = trace(child).results
    assert (answer.chain[0].revision, answer.late) == (1, True)


def follow_up_in_the_same_words(main):
    child = main.spawn("kid", "Go.")
    for _ in range(2):
        child.finish("Done.")
        main.mail("FINAL_ANSWER", child, "Done.")
        main.output(
            main.call("followup_task", target="kid", message="Go."), "Tool call blocked by PreToolUse hook"
        )
        main.hear("Once more.")
        main.send("followup_task", child, "Go.")
        child.begin()
        child.mail("NEW_TASK", main, "Go.")
    return child


def follow_up_in_v1(main):
    child = main.spawn_v1("Go.")
    for _ in range(2):
        child.finish("Done.")
        main.output(
            main.call("wait_agent"), {"status": {child.id: {"completed": "Done."}}, "timed_out": False}
        )
        main.notify(child, "Done.")
        main.output(main.call("send_input", target=child.id, message="Go."), "agent is busy")
        main.hear("Once more.")
        main.send("send_input", child, "Go.")
        child.begin("Go.")
    return child


@pytest.mark.parametrize("story", [follow_up_in_the_same_words, follow_up_in_v1])
def test_repeated_words_are_tied_to_the_right_call_and_answer(main, trace, story):
    child = trace(story(main))
    assert [(each.parent_revision, each.author) for each in child.revisions] == [
        (n, "agent") for n in (1, 2, 3)
    ]
    assert fates(child) == [(True, 1, 1), (True, 2, 2)]
    assert len(read(main.home, ResultDelivered)) == 2


@pytest.mark.parametrize("order", ["clock", "parents", "children"])
@pytest.mark.parametrize("story", [follow_up_in_the_same_words, follow_up_in_v1])
def test_follow_ups_read_the_same_whichever_file_is_ahead(main, tmp_path_factory, story, order):
    story(main)
    assert_only_grows(main.home, tmp_path_factory.mktemp("copy"), order)


def test_an_answer_lost_in_a_restart_stays_undelivered(main, trace):
    child = main.spawn("kid", "Go.")
    child.finish("Done.")
    main.begin("Resumed.")
    main.send("followup_task", child, "Again.")
    child.begin()
    child.mail("NEW_TASK", main, "Again.")
    child.finish("Done.")
    main.mail("FINAL_ANSWER", child, "Done.")
    main.finish("Good.")
    assert [answer.delivered for answer in trace(child).results] == [False, True]


def test_listing_agents_delivers_their_answers(main, trace):
    child = main.spawn("kid", "Go.")
    child.finish("Done.")
    listed = {"agent_name": child.address, "agent_status": {"completed": "Done."}}
    main.output(main.call("list_agents"), {"agents": [listed]})
    main.finish("Good.")
    assert fates(trace(child)) == [(True, 1, 1)]


def test_a_follow_up_without_the_parents_rollout_has_no_parent_revision(main, trace):
    child = follow_up_in_the_same_words(main)
    main.path.unlink()
    assert [each.parent_revision for each in trace(child).revisions] == [None] * 3


def test_a_child_without_its_rollout_has_what_its_parent_logged(main, trace):
    child = follow_up_in_the_same_words(main)
    child.path.unlink()
    main.finish("Good.")
    found = trace(child)
    assert [(each.instructions, each.parent_revision) for each in found.revisions] == [
        ("Go.", n) for n in (1, 2, 3)
    ]
    assert fates(found) == [(True, 1, 1), (True, 2, 2)]


def test_a_report_from_below_is_no_revision_and_a_chain_reaches_the_top(main, trace):
    middle = main.spawn("middle", "Ask a helper.")
    leaf = middle.spawn("leaf", "Read it.", fork=True)
    middle.mail("MESSAGE", leaf, "Halfway.")
    main.mail("MESSAGE", leaf, "Halfway.")
    leaf.finish("Read.")
    assert [link.instructions for link in trace(leaf).results[0].chain] == [
        "Read it.",
        "Ask a helper.",
        "Use EUR.",
    ]
    assert len(read(main.home, TaskRevised)) == 3


@both_layouts
def test_codexs_own_notes_and_repeats_are_not_the_humans_messages(tmp_path, trace, old):
    main = Rollout(tmp_path, old=old)
    main.begin("One\u2028line.")
    main.message("user", "<environment_context>…</environment_context>")
    child = main.spawn_v1("Go.")
    child.finish("Done.")
    main.notify(child, "Done.")
    main.event("agent_message", message="Good.")
    main.finish("Good.")
    main.write("compacted", {"replacement_history": [each["payload"] for each in main.records]})
    main.begin("One\u2028line.")
    task = trace(main)
    assert (said(task), [each.text for each in task.results]) == (["One\u2028line."] * 2, ["Good."])
    assert [each.cause for each in read(tmp_path, TaskRewound)] == ["compaction"]


def test_a_revert_continues_the_task_in_another_file(main, trace):
    main.begin("Use CHF.")
    main.path, meta = main.path.with_stem(f"{main.path.stem}_second"), main.records[0]["payload"]
    main.records.clear()
    main.write("session_meta", meta)
    main.begin("Use USD.")
    assert said(trace(main)) == ["Use EUR.", "Use CHF.", "Use USD."]
    assert [each.cause for each in read(main.home, TaskRewound)] == ["rewind"]


def test_a_failure_or_an_interruption_is_no_answer(main, trace):
    failed, stopped = main.spawn("failed", "Go."), main.spawn("stopped", "Go.")
    failed.complete(None, error={"message": "Refused."})
    main.mail("FINAL_ANSWER", failed, "Agent errored: Refused.")
    stopped.event("turn_aborted", turn_id=stopped.turn, reason="interrupted")
    ends = [(child.status, child.end_reason, child.results) for child in trace(main).children]
    assert ends == [("failed", "Refused.", ()), ("interrupted", "interrupted", ())]
    assert read(main.home, Caveat) == []


def test_a_subagent_of_codex_itself_is_not_taken_for_the_human(main, trace):
    review = Rollout(main.home, source={"subagent": "review"}, parent_thread_id=main.id)
    review.begin("Review the diff.")
    review.finish("Fine.")
    task = trace(review)
    assert (task.agent, task.revisions[0].author, task.results[0].delivered) == ("review", "agent", None)
