"""Each way in which an answer reaches an agent of Claude Code, and the note that comes with it."""

import shlex

import pytest

from ledger.ingest.hooks.health import failures
from support import forking
from support.claude_code import Agent, now, text
from support.hooks import notification, of_claude
from support.sessions import claude_session

CHANGE = "Use CHF."


@pytest.fixture
def run_line(cli):
    """In a fork: these tests are about the notes, and test_firing.py is about the process."""
    return lambda line, text: forking.run(shlex.split(line), text, cli.environment)


@pytest.fixture
def session(private_home):
    return claude_session(private_home)


@pytest.fixture
def note(fire, session, home):
    """The lines of the note for a prompt or a tool's response, between its headline and its request."""

    def given(**payload):
        event = "UserPromptSubmit" if "prompt" in payload else "PostToolUse"
        reply = fire("claude-code", event, of_claude(session, **payload))
        assert failures(home) == []
        if reply is None:
            return None
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"].split("\n")[1:-2]

    return given


def after(*said):
    asked = 'It was produced under this instruction from the human: "Use EUR."'
    return [asked, "The human has said since:", *(f'- "{each}"' for each in said)]


def queue(session, operation, **fields):
    session.write({"type": "queue-operation", "operation": operation, "timestamp": now(), **fields})


def hand_back(child):
    child.result(child.call("SubagentHandback", message="119 EUR"))
    return f'<agent-message from="{child.agent}">\n119 EUR\n</agent-message>'


def log_hand_back(session, child, prompt):
    origin = {"kind": "peer", "senderTaskId": child.agent, "body": "119 EUR", "handback": True}
    session.user(prompt, isMeta=True, origin=origin)
    session.answer("It is here.")


def completed(child):
    return {"status": "completed", "agentId": child.agent, "content": [text("119 EUR")]}


@pytest.mark.parametrize("is_seen_first", [False, True])
def test_a_hand_back_and_its_notification_give_one_note(session, note, is_seen_first):
    child = session.spawn("Draft it.")
    session.prompt(CHANGE)
    prompt = hand_back(child)
    assert note(prompt=prompt) == after(CHANGE)
    if is_seen_first:
        log_hand_back(session, child, prompt)
        session.prompt("Add VAT.")
    assert note(prompt=notification(child.agent)) is None


def test_a_change_after_a_timely_hand_back_gives_no_note(session, note):
    child = session.spawn("Draft it.")
    prompt = hand_back(child)
    assert note(prompt=prompt) is None
    log_hand_back(session, child, prompt)
    session.prompt(CHANGE)
    assert note(prompt=notification(child.agent)) is None


def test_a_childs_next_late_answer_gets_its_own_note(session, note):
    child = session.spawn("Draft it.")
    session.prompt(CHANGE)
    for words in ("119 EUR", "120 EUR"):
        child.answer(words)
        assert note(prompt=notification(child.agent)) == after(CHANGE)


def test_a_workflows_late_answer_gets_a_note(session, note):
    launched = {"status": "async_launched", "taskId": "w1", "runId": "wf_1", "workflowName": "note"}
    session.result(session.call("Workflow", script="return 119"), toolUseResult=launched)
    session.prompt(CHANGE)
    prompt = notification("w1").replace("</status>", "</status>\n<result>119</result>")
    queue(session, "enqueue", content=prompt)
    assert note(prompt=prompt) == after(CHANGE)


def forked_skill(session):
    call = session.call("Skill", skill="note")
    child = Agent(session.folder, session.session, "a1")
    child.path.with_suffix(".meta.json").write_text('{"agentType": "general-purpose"}')
    child.user("Draft it.", isMeta=True)
    return call, child, {"status": "forked", "commandName": "note", "agentId": child.agent}


def test_a_forked_skill_in_the_background_gets_its_note_with_the_answer(session, note):
    call, child, forked = forked_skill(session)
    launched = forked | {"background": True, "result": "Running in the background"}
    queue(session, "enqueue", content=CHANGE)
    assert note(tool_response=launched) is None
    session.result(call, toolUseResult=launched)
    session.prompt(CHANGE)
    child.answer("119 EUR")
    assert note(prompt=notification(child.agent)) == after(CHANGE)


def test_a_note_quotes_no_secret_since_its_hash_is_kept(session, note):
    call, child, forked = forked_skill(session)
    queue(session, "enqueue", content="Use DB_PASSWORD=tulip instead.")
    child.answer("119 EUR")
    given = note(tool_use_id=call["id"], tool_response=forked | {"result": "119 EUR"})
    assert given == after("Use DB_PASSWORD=[REDACTED:password] instead.")


def test_a_forked_skill_in_the_foreground_is_late_for_a_queued_message(session, note):
    call, child, forked = forked_skill(session)
    queue(session, "enqueue", content=CHANGE)
    child.answer("119 EUR")
    assert note(tool_use_id=call["id"], tool_response=forked | {"result": "119 EUR"}) == after(CHANGE)


@pytest.mark.parametrize(
    ("operations", "said"),
    [
        ([("enqueue", CHANGE)], [CHANGE]),
        ([("enqueue", CHANGE), ("enqueue", "ok"), ("enqueue", "Add VAT.")], [CHANGE, "Add VAT."]),
        ([("enqueue", CHANGE), ("enqueue", notification("b1")), ("remove", notification("b1"))], [CHANGE]),
        ([("enqueue", [text(CHANGE)])], [CHANGE]),
        ([], []),
        ([("enqueue", "Is it done yet?")], []),
        ([("enqueue", "/compact")], []),
        ([("enqueue", notification("b1"))], []),
        ([("enqueue", CHANGE), ("popAll", CHANGE)], []),
        ([("enqueue", CHANGE), ("dequeue", None)], []),
    ],
)
def test_a_child_in_the_foreground_is_late_for_what_the_human_has_queued(session, note, operations, said):
    child = session.spawn("Draft it.", background=False)
    for operation, content in operations:
        queue(session, operation, content=content)
    child.answer("119 EUR")
    assert note(tool_response=completed(child)) == (after(*said) if said else None)


def test_an_answer_that_is_fetched_gets_the_note_and_its_notification_none(session, note):
    child = session.spawn("Draft it.")
    session.prompt(CHANGE)
    child.answer("119 EUR")
    task = {"task_id": child.agent, "task_type": "local_agent", "status": "completed"}
    assert note(tool_response={"task": task | {"task_type": "local_bash"}}) is None
    assert note(tool_response={"task": task}) == after(CHANGE)
    assert note(prompt=notification(child.agent)) is None


def test_a_child_gets_the_note_for_a_child_that_it_waited_for(session, note):
    manager = session.spawn("Have it drafted.")
    drafter = manager.spawn("Draft it.", background=False)
    session.prompt(CHANGE)
    queue(session, "enqueue", content="Not in force yet.")
    drafter.answer("119 EUR")
    assert note(agent_id=manager.agent, tool_response=completed(drafter)) == after(CHANGE)


def test_a_grandchild_that_outlives_its_parent_brings_the_note_to_the_session(session, note):
    manager = session.spawn("Have it drafted.")
    drafter = manager.spawn("Draft it.")
    manager.answer("It is under way.")
    session.prompt(CHANGE)
    drafter.answer("119 EUR")
    assert note(prompt=notification(drafter.agent)) == after(CHANGE)


def test_the_note_calls_only_the_humans_words_the_humans(session, note):
    session.user("Check the prices.", turnOrigin="scheduled")
    child = session.spawn("Draft it.")
    session.prompt(CHANGE)
    session.user("Round up.", origin={"kind": "peer"})
    session.user("Add VAT.", origin={"kind": "channel"})
    child.answer("119 EUR")
    assert note(prompt=notification(child.agent)) == [
        'It was produced under this instruction from a schedule: "Check the prices."',
        "Said since:",
        '- "Use CHF." (from the human)',
        '- "Round up." (from another agent)',
        '- "Add VAT." (from an unknown author)',
    ]


@pytest.mark.parametrize("logged_as", ["attachment", "reminder", "beside the result"])
def test_the_note_is_not_read_back_as_anybodys_words(fire, ledger, session, logged_as):
    child = session.spawn("Draft it.", background=False)
    queue(session, "enqueue", content=CHANGE)
    child.answer("119 EUR")
    reply = fire("claude-code", "PostToolUse", of_claude(session, tool_response=completed(child)))
    given = reply["hookSpecificOutput"]["additionalContext"]
    reminder = f"<system-reminder>\nPostToolUse:Agent hook additional context: {given}\n</system-reminder>"
    result = {"type": "tool_result", "tool_use_id": child.spawn_call["id"], "content": "119 EUR"}
    beside = [text(reminder)] * (logged_as == "beside the result")
    session.user([result, *beside], toolUseResult=completed(child))
    if logged_as == "attachment":
        session.record("attachment", attachment={"type": "hook_additional_context", "content": [given]})
    elif logged_as == "reminder":
        session.user(reminder, isMeta=True)
    queue(session, "remove", content=CHANGE)
    session.queued(CHANGE, commandMode="prompt")
    session.answer("It is in EUR.")
    ledger.import_logs()
    traced = ledger.trace(session.session)
    assert [revision.instructions for revision in traced.revisions] == ["Use EUR.", CHANGE]
    assert [(answer.text, answer.late) for answer in traced.children[0].results] == [("119 EUR", True)]
