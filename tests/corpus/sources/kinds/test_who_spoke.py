"""Whatever the human put before the model is their revision, and nothing else is."""

import json

import pytest

from support import codex, vibe_legacy
from support.claude_code import Agent, text
from support.traces import answers, calls, said
from support.vibe_unified import DONE

FIRST = ("human", "Use EUR.")
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize("version", ["2.0.76", "2.1.59"])
def test_a_message_that_only_the_queue_has_makes_an_answer_late(tmp_path, trace, version):
    main = Agent(tmp_path / ".claude/projects/shop", version=version)
    main.user("Use EUR.")
    child = main.spawn("Draft it.")
    main.enqueue("enqueue", "Use CHF.")
    main.enqueue("remove")
    main.answer("Noted.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    main.answer("Done.")
    session = trace(main)
    assert said(session) == [FIRST, ("human", "Use CHF.")]
    assert answers(session.children[0]) == [("119 EUR", True, True)]


def test_a_queued_message_counts_once_and_not_at_all_if_it_was_taken_back(main, trace):
    main.enqueue("enqueue", "Use GBP.")
    main.enqueue("popAll", "Use GBP.")
    main.enqueue("enqueue", "Use CHF.")
    main.enqueue("dequeue")
    main.prompt("Use CHF.")
    main.enqueue("enqueue", "Round up.")
    main.enqueue("remove")
    main.queued("Round up.", commandMode="prompt")
    main.answer("Done.")
    assert said(trace(main)) == [FIRST, ("human", "Use CHF."), ("human", "Round up.")]


@pytest.mark.parametrize("in_child", [False, True])
def test_words_with_a_refusal_and_answers_to_a_question_are_the_humans(main, trace, in_child):
    agent = main.spawn("Draft it.") if in_child else main
    agent.result(agent.call("Write"), f"{REFUSAL}Use CHF.", is_error=True)
    agent.result(agent.call("Write"), "The user doesn't want to proceed with this tool use.", is_error=True)
    agent.result(agent.call("Bash"), f"{REFUSAL}A file that was printed.")
    details = {} if in_child else {"toolUseResult": {"answers": {"Round?": "Yes"}}}
    answered = 'User has answered your questions: "Round?"="Yes". You can now continue.'
    agent.result(agent.call("AskUserQuestion"), answered, **details)
    assert said(trace(agent))[1:] == [("human", "Use CHF."), ("human", "Round? → Yes")]


def test_teammates_other_sessions_and_schedules_are_not_the_human(main, trace):
    main.mail("tester", "Use GBP.")
    main.mail("tester", json.dumps({"type": "idle_notification", "from": "tester"}))
    main.user("A session says: Use USD.", origin={"kind": "peer", "body": "Use USD."})
    main.queued('<cross-session-message from="a">Use JPY.</cross-session-message>', commandMode="prompt")
    main.user("Check.", origin={"kind": "task-notification", "subkind": "scheduled-trigger"})
    main.record("system", subtype="scheduled_task_fire")
    main.user("Check again.", isMeta=True)
    main.user("This session is being continued from a previous conversation. Use NOK.")
    main.user("Use SEK.", isCompactSummary=True, promptSource="sdk")
    assert said(trace(main))[1:] == [
        *(("agent", f"Use {currency}.") for currency in ("GBP", "USD", "JPY")),
        ("schedule", "Check."),
        ("schedule", "Check again."),
    ]


def test_an_editors_notes_are_taken_off_and_the_humans_own_tags_stay(main, trace):
    opened = text("<ide_opened_file>The user opened a.py.</ide_opened_file>")
    main.prompt([opened, text("Use CHF."), text("<system-reminder>\nBe brief.\n</system-reminder>")])
    main.prompt([opened])
    main.queued([text("<ide_selection>x = 1</ide_selection>Round up.")], commandMode="prompt")
    main.prompt("<system-reminder> is never closed.")
    main.user("<bash-input>git stash</bash-input>")
    main.user("<bash-stdout>Saved.</bash-stdout>")
    session = trace(main)
    words = ["Use CHF.", "Round up.", "<system-reminder> is never closed.", "! git stash"]
    assert (said(session)[1:], calls(session)) == ([("human", each) for each in words], [])


@pytest.mark.parametrize("old", [False, True])
def test_codex_takes_off_preambles_and_records_a_shell_command_once(tmp_path, trace, old):
    thread = codex.Rollout(tmp_path, old=old)
    for preamble in ("Context from my IDE setup:\n\n## Active file: a.py", "Files mentioned by the user:\n"):
        thread.begin(f"# {preamble}\n\n## My request for Codex:\nUse EUR.")
    thread.begin()
    if not old:
        thread.item("CommandExecution", command=["bash", "-lc", "git stash"], source="user_shell")
    thread.message("user", "<user_shell_command>\n<command>\ngit stash\n</command>\n</user_shell_command>")
    session = trace(thread)
    assert (said(session), calls(session)) == ([FIRST, FIRST, ("human", "! git stash")], [])


def test_a_goal_is_a_revision_but_not_its_progress_nor_one_that_the_model_set(thread, trace):
    def goal(objective, status="active"):
        thread.event("thread_goal_updated", goal={"objective": objective, "status": status})

    child = thread.spawn("drafter", "Draft it.")
    thread.finish("Asked.")
    goal("Use CHF.")
    thread.begin()
    thread.response("function_call_output", name="goal_objective", namespace="agent", output="Use CHF.")
    goal("Use CHF.")
    child.finish("119 EUR")
    thread.mail("FINAL_ANSWER", child, "119 EUR")
    goal("Use CHF.", "complete")
    call = thread.call("create_goal", objective="Tidy up.")
    goal("Tidy up.")
    thread.output(call, {})
    session = trace(thread)
    assert said(session) == [FIRST, ("human", "Use CHF.")]
    assert answers(session.children[0]) == [("119 EUR", True, True)]


def test_an_answer_to_codexs_question_is_the_humans(thread, trace):
    call = thread.call("request_user_input", questions=[{"id": "round", "question": "Round?"}])
    thread.output(call, {"answers": {"round": {"answers": ["Yes"]}}})
    assert said(trace(thread)) == [FIRST, ("human", "Round? → Yes")]


def test_a_guardians_requests_are_an_agents_although_the_first_is_no_event(thread, trace):
    guardian = thread.helper({"other": "guardian"})
    guardian.begin()
    guardian.message("user", "<environment_context></environment_context>")
    guardian.message("user", "May it write?")
    guardian.finish("Allow.")
    guardian.begin("May it delete?")
    guardian.finish("Deny.")
    task = trace(guardian)
    assert said(task) == [("agent", "May it write?"), ("agent", "May it delete?")]
    assert [each.chain[0].revision for each in task.results] == [1, 2]


def test_vibe_tells_a_schedule_from_the_humans_command_and_answer(vibe, imported, ledger, tmp_path):
    given = {"answers": [{"question": "Round?", "answer": "Yes"}]}
    asked = DONE | {"output": {"type": "success", "structured_content": given}}
    vibe.use("ask_user_question", {}, asked, {"toolName": "ui.ask_user_question", "input": {}})
    vibe.answer("Done.")
    vibe.turn = None
    vibe.add("effect", "op", detail={"toolName": "shell", "input": {"command": "git stash"}}, state=DONE)
    vibe.messages.append({"role": "user", "content": [text("Manual `!` command result from the user.")]})
    vibe.hear("Check.")
    vibe.entries[-1]["userDisplayContent"] = {"content": [{"type": "vibe.scheduled_loop"}]}
    vibe.save()
    session = imported(vibe)
    assert said(session)[1:] == [("human", "Round? → Yes"), ("human", "! git stash"), ("schedule", "Check.")]
    assert (calls(session), session.warnings) == ([("ask_user_question", "ok")], ())


def test_so_does_vibe_2(tmp_path, imported):
    top = vibe_legacy.started(tmp_path)
    top.call("ask_user_question", "answers: [{'question': 'Round?', 'answer': 'Yes'}]\ncancelled: False")
    top.add(
        "user", "Manual `!` command result from the user.\n\nCommand: `ls`\n\nExit code: 0", injected=True
    )
    top.save()
    assert said(imported(top))[1:] == [("human", "Round? → Yes"), ("human", "! ls")]
