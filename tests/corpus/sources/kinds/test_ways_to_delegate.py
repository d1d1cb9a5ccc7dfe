"""However a child was started and however it answers, a late answer is found."""

import json
from types import SimpleNamespace

import pytest

from support import codex
from support.claude_code import Agent, text
from support.traces import answers, calls, said

LATE, IN_TIME = [("119 EUR", True, True)], [("119 EUR", True, False)]


def unasked_child(main, agent, below="", **meta):
    """A child whose meta file names no call."""
    child = Agent(main.folder, main.session, agent)
    child.path = child.path.parent / below / child.path.name
    child.path.parent.mkdir(parents=True, exist_ok=True)
    child.path.with_suffix(".meta.json").write_text(json.dumps({"agentType": "general-purpose", **meta}))
    return child


@pytest.mark.parametrize("mid_turn", [False, True])
@pytest.mark.parametrize("nested", [False, True])
def test_a_hand_back_is_the_answer_and_the_closing_words_are_not(main, trace, mid_turn, nested):
    parent = main.spawn("Manage it.") if nested else main
    child = parent.spawn("Draft it.")
    child.queued("Use EUR.", origin={"kind": "unclassified"}, isMeta=True, forwardedIntent=True)
    parent.user("Use CHF.", origin={"kind": "human"})
    child.result(child.call("SubagentHandback", message="119 EUR"))
    child.answer("Handed back.")
    origin = {"kind": "peer", "senderTaskId": child.id, "handback": True, "body": "119 EUR"}
    wrapped = f'<agent-message from="{child.id}">119 EUR</agent-message>'
    (parent.queued if mid_turn else parent.user)(wrapped, origin=origin)
    parent.notify(child, "119 EUR")
    parent.answer("Done.")
    task = trace(child)
    assert (answers(task), said(task), task.status) == (LATE, [("agent", "Draft it.")], "completed")
    assert len(trace(parent).revisions) == 2


def test_a_workflows_agents_answer_its_script_and_the_script_answers_the_session(main, trace):
    call = main.call("Workflow", script="return agent('Draft it.')")
    main.result(call, toolUseResult={"status": "async_launched", "taskId": "w1", "runId": "wf_1"})
    workers = [unasked_child(main, each, "workflows/wf_1", description=each) for each in ("a1", "a2")]
    for worker in workers:
        worker.user("[Workflow harness] Your task:\n  Draft it.", brief="other")
    main.prompt("Use CHF.")
    workers[0].answer("119 EUR")
    workers[1].result(workers[1].call("StructuredOutput", total=119))
    main.notify(SimpleNamespace(agent="w1"), '"119 EUR"')
    main.answer("Done.")
    [run] = trace(main).children
    assert answers(run) == [('"119 EUR"', True, True)]
    assert [said(each) for each in run.children] == [[("agent", "Draft it.")]] * 2
    assert [each.results[0].text for each in run.children] == ["119 EUR", '{"total": 119}']


@pytest.mark.parametrize("background", [False, True])
def test_a_forked_skill_is_a_child(main, trace, background):
    call, child = main.call("Skill", skill="quote"), unasked_child(main, "a1")
    child.user("Draft it.", isMeta=True)
    receipt = {"status": "forked", "agentId": "a1", "commandName": "quote", "background": background}
    if background:
        main.result(call, toolUseResult=receipt | {"result": "Running."})
        main.prompt("Use CHF.")
    child.answer("119 EUR")
    if background:
        main.notify(child, "119 EUR")
    else:
        main.result(call, toolUseResult=receipt | {"result": "119 EUR"})
    main.answer("Done.")
    [task] = trace(main).children
    assert (task.agent, said(task)) == ("quote", [("agent", "Draft it.")])
    assert answers(task) == (LATE if background else IN_TIME)


def test_a_skill_that_the_human_typed_is_a_child_and_another_commands_output_is_not(main, trace):
    main.user("/cost")
    main.record("system", subtype="local_command", content="<local-command-stdout>$1</local-command-stdout>")
    main.user("/quote")
    child = unasked_child(main, "a1", isWholeTurn=True)
    child.user("Draft it.", isMeta=True)
    child.answer("119 EUR")
    output = "<local-command-stdout>119 EUR</local-command-stdout>"
    main.record("system", subtype="local_command", content=output)
    [task] = trace(main).children
    assert answers(task) == IN_TIME


def test_a_teammate_reports_by_mail_and_is_instructed_by_its_lead(main, trace):
    call = main.call("Agent", prompt="Draft it.", name="drafter", subagent_type="general-purpose")
    mate = unasked_child(main, "a1", name="drafter", taskKind="in_process_teammate")
    mate.mail("team-lead", "Draft it.")
    main.result(call, toolUseResult={"status": "teammate_spawned", "agentId": "a1", "teammate_id": "d@team"})
    main.prompt("Use CHF.")
    for words, order in (("119 EUR", "In CHF."), ("111 CHF", None)):
        mate.result(mate.call("SendMessage", to="team-lead", message=words))
        mate.answer("Sent.")
        main.mail("drafter", words)
        if order:
            main.result(main.call("SendMessage", to="drafter", message=order))
            mate.mail("team-lead", order)
    main.answer("Done.")
    session = trace(main)
    [task] = session.children
    assert [each.author for each in session.revisions] == ["human", "human"]
    assert [(each.instructions, each.parent_revision) for each in task.revisions] == [
        ("Draft it.", 1),
        ("In CHF.", 2),
    ]
    assert answers(task) == [*LATE, ("111 CHF", True, False)]


def test_a_nested_child_without_a_meta_file_is_below_the_agent_that_asked(main, trace):
    middle = main.spawn("Manage it.")
    child = middle.spawn("Draft it.", background=False)
    child.meta.unlink()
    child.answer("119 EUR")
    middle.result(child.spawn_call, [text("119 EUR"), text(f"agentId: {child.id} (for resuming)")])
    middle.answer("It is 119 EUR.")
    [[task]] = (each.children for each in trace(main).children)
    assert (task.source_id, task.results[0].delivered) == (child.id, True)


def test_an_answer_that_the_parent_fetches_is_delivered(main, trace):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    main.prompt("Use CHF.")
    output = f"<task_id>{child.id}</task_id>\n<status>completed</status>\n<output>\n119 EUR\n</output>"
    main.result(main.call("TaskOutput", task_id=child.id), output)
    main.answer("Done.")
    assert answers(trace(child)) == LATE


@pytest.mark.parametrize("tool", ["wait", "wait_agent"])
def test_an_older_codex_has_its_answer_from_waiting(tmp_path, trace, tool):
    thread = codex.Rollout(tmp_path, old=True)
    thread.begin("Use EUR.")
    child = thread.spawn_v1("Draft it.")
    thread.output(thread.call(tool, ids=[child.id]), {"status": {}, "timed_out": True})
    thread.hear("Use CHF.")
    call = thread.call(tool, ids=[child.id])
    child.finish("119 EUR")
    thread.output(call, {"status": {child.id: {"completed": "119 EUR"}}, "timed_out": False})
    thread.finish("Done.")
    assert answers(trace(child)) == LATE


@pytest.mark.parametrize("has_rollout", [True, False])
def test_a_reviewer_is_a_child_and_what_its_parent_repeats_of_it_is_its_own(thread, trace, has_rollout):
    thread.finish("Done.")
    thread.turn = codex.new_id()
    thread.item("EnteredReviewMode", user_facing_hint="current changes")
    reviewer = thread.helper("review")
    reviewer.begin("Review the changes.")
    thread.event("task_started", turn_id=reviewer.turn)
    thread.item("UserMessage", turn=reviewer.turn, content=[text("Review the changes.")])
    for each in (reviewer, thread):
        each.item("CommandExecution", turn=reviewer.turn, id="exec-1", command=["git"], status="completed")
    reviewer.finish('{"findings": []}')
    thread.item("ExitedReviewMode", review_output={"findings": []})
    if not has_rollout:
        reviewer.path.unlink()
    session = trace(thread)
    [task] = session.children
    assert (said(session)[1:], calls(session)) == ([("human", "/review current changes")], [])
    assert (calls(task), answers(task)) == ([("exec_command", "ok")], [('{"findings": []}', True, False)])
