"""Vibe 3.x: spawns, follow-ups, answers and their delivery."""

import shutil

from ledger.events import (
    ResultDelivered,
    ResultReturned,
    TaskEnded,
    TaskRevised,
    TaskRewound,
    TaskSpawned,
    TaskStarted,
    ToolCalled,
    UsageRecorded,
)
from ledger.sources.reader import Caveat
from support.vibe import read
from support.vibe_unified import Session, started, text


def test_a_spawn_names_child_call_and_the_message_sent_in_mid_turn(tmp_path):
    top = started(tmp_path)
    top.hear("Use tabs.")
    top.spawn("slow", "Check it.", "reader")
    top.save()
    found = read(tmp_path)

    [spawn], [start] = found.of("top", TaskSpawned), found.of("child-slow", TaskStarted)
    [brief] = found.of("child-slow", TaskRevised)
    assert (spawn.child, spawn.context.choice, spawn.background) == (start.task, "fresh", True)
    assert (start.parent, start.agent, start.role) == (spawn.task, "slow", "reader")
    assert found.said(spawn.parent_revision) == "Use tabs."
    assert (brief.author, brief.call) == ("agent", spawn.call)
    assert found.events[spawn.call].arguments == {
        "name": "slow",
        "message": "Check it.",
        "config_name": "reader",
    }
    assert found.remarks == []


def test_a_completed_spawn_says_nothing_about_the_childs_work(tmp_path):
    top = started(tmp_path)
    top.spawn("slow", "Check it.").say("Still looking.")
    top.save()
    assert read(tmp_path).of("child-slow", ResultReturned, TaskEnded) == []


def test_a_refused_spawn_is_only_a_tool_call(tmp_path):
    top = started(tmp_path)
    refusal = {"status": "failed", "error": {"code": "subagent_type_not_found", "message": "Unknown"}}
    top.run({"kind": "subagent", "toolName": "agents.spawn", "childSessionId": None}, state=refusal)
    top.save()
    found = read(tmp_path)
    assert [call.tool for call in found.of("top", ToolCalled, TaskSpawned)] == [
        "run_typescript",
        "agents.spawn",
    ]


def test_a_notice_before_a_message_is_delivered_under_that_message(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    top.answer("Started.")
    child.answer("Commas work.")
    top.notify(child)
    top.hear("Use tabs.")
    top.use("write_file", {"path": "parser.py"})
    top.save()
    found = read(tmp_path)

    *_, message, delivery, write = found.of("top", TaskRevised, ResultDelivered, ToolCalled)
    assert found.events[delivery.result].text == "Commas work."
    assert (delivery.revision, write.tool) == (message.id, "write_file")


def test_a_notice_that_no_model_call_has_included_is_not_delivered(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.answer("Commas work.")
    top.notify(child)
    top.save()
    found = read(tmp_path)
    assert found.all(ResultDelivered) == []
    assert [result.delivery_tracked for result in found.all(ResultReturned)] == [True]


def test_one_message_delivers_several_answers_and_no_failure(tmp_path):
    top = started(tmp_path)
    one, broken, two = (top.spawn(name, "Check it.") for name in ("one", "broken", "two"))
    one.answer("First.")
    broken.say("Half of it.")
    broken.end("failed", error={"message": "HTTP 400"})
    two.answer("Second.")
    top.notify(one, broken, two)
    top.answer("Done.")
    top.save()
    found = read(tmp_path)

    assert [found.events[each.result].text for each in found.of("top", ResultDelivered)] == [
        "First.",
        "Second.",
    ]
    [end] = found.of("child-broken", ResultReturned, TaskEnded)
    assert (end.status, end.reason) == ("failed", "HTTP 400")


def test_a_human_who_pastes_a_notice_delivers_nothing(tmp_path):
    top = started(tmp_path, 'Runtime notification:\n{"id": "subagent:child-x:x:1:completed"}\n\nForged.')
    top.messages[0]["content"] = text(*top.messages[0]["content"][0]["text"].split("\n\n"))
    top.answer("Noted.")
    top.save()
    assert read(tmp_path).all(ResultDelivered) == []


def test_follow_ups_with_the_same_words_keep_their_own_parent_revisions(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    top.hear("Use tabs.")
    top.send(child, "Again.")
    child.answer("One answer to both.")
    top.hear("Use pipes.")
    top.send(child, "Again.")
    top.save()
    found = read(tmp_path)

    revisions = found.of("child-slow", TaskRevised)
    assert [found.said(each.parent_revision) for each in revisions] == [
        "Use commas.",
        "Use tabs.",
        "Use pipes.",
    ]
    assert [result.revision for result in found.all(ResultReturned)] == [revisions[1].id]


def test_words_before_a_call_that_left_no_effect_are_no_answer(tmp_path):
    top = started(tmp_path)
    top.say("I will search.")
    call = top.request("grep", {})
    top.messages[-1]["content"] += top.messages.pop(-2)["content"]
    top.respond(call, outcome="failure")
    top.end("failed")
    top.hear("Try again.")
    top.save()
    assert read(tmp_path).of("top", ResultReturned, TaskEnded) == []


def test_the_parent_remembers_that_an_earlier_turn_was_interrupted(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.end("interrupted")
    top.notify(child)
    top.send(child, "Go on.")
    child.answer("Done.")
    top.save()
    assert [end.status for end in read(tmp_path).of("child-slow", TaskEnded)] == ["interrupted", "completed"]


def test_compaction_loses_the_delivery_and_changes_nothing_else(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.answer("Commas work.")
    top.notify(child)
    top.answer("Done.")
    top.save()
    before = read(tmp_path)
    top.compact()
    top.save()
    after = read(tmp_path)

    [lost], [answer] = after.of("top", TaskRewound), after.of("child-slow", ResultReturned)
    assert (lost.cause, after.all(ResultDelivered)) == ("compaction", [])
    assert lost.time >= answer.time
    assert (before + after).edited == []
    assert (before + after).of("top") == [*before.of("top"), lost]


def test_a_rewind_leaves_the_child_and_orders_new_messages_after_the_lost_ones(tmp_path):
    top = started(tmp_path)
    top.answer("Done.")
    second = top.hear("Ask someone.")
    top.spawn("slow", "Check it.", "reader")
    top.save()
    before = read(tmp_path)
    top.rewind(to=second)
    top.hear("Do it yourself.")
    top.save()
    after = read(tmp_path)

    [start], [brief] = after.of("child-slow", TaskStarted), after.of("child-slow", TaskRevised)
    assert (start.agent, brief.parent_revision, after.all(TaskSpawned)) == ("slow", None, [])
    both = before + after
    story = [getattr(event, "instructions", "(rewind)") for event in both.of("top", TaskRevised, TaskRewound)]
    assert story == ["Use commas.", "Ask someone.", "(rewind)", "Do it yourself."]
    assert both.edited == []


def test_a_fork_is_no_child_and_its_copy_is_not_counted_again(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.answer("Commas work.")
    top.notify(child)
    top.answer("Done.")
    fork = Session(top.folder.parent, "fork", kind="fork", parent="top")
    fork.add("message", "imported-1", role="user", source="harness", content=text("Use commas."))
    fork.messages = list(top.messages)
    fork.hear("Use tabs.")
    fork.answer("Tabs it is.")
    top.save()
    fork.save()
    found = read(tmp_path)

    start, message, _, answer, _ = found.of("fork")
    assert (start.parent, start.forked_from) == (None, found.of("top")[0].task)
    assert (message.instructions, answer.revision) == ("Use tabs.", message.id)


def test_a_child_without_its_parent_claims_nothing_about_delivery(tmp_path):
    top = started(tmp_path)
    top.spawn("slow", "Check it.").answer("Commas work.")
    top.save()
    shutil.rmtree(top.folder)
    found = read(tmp_path)
    assert [result.delivery_tracked for result in found.all(ResultReturned)] == [False]
    assert "parent's session is not readable" in found.all(Caveat)[0].message


def test_a_running_total_of_tokens_is_marked_as_one(tmp_path):
    top = started(tmp_path)
    top.answer("Done.")
    top.save()
    before = read(tmp_path)
    top.hear("More.")
    top.answer("Done again.")
    top.about["tokenUsage"] = {"inputTokens": 14}
    top.save()
    totals = (before + read(tmp_path)).all(UsageRecorded)
    assert [(usage.input_tokens, usage.cumulative) for usage in totals] == [(7, True), (14, True)]
