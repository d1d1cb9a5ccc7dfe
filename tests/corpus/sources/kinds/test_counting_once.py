"""Repeated ids, replayed history and crowded lines give each call, message and token once."""

import pytest

from support import codex
from support.claude_code import Agent, new_id, use
from support.growing import standing
from support.traces import calls, said


def tokens(ledger):
    used = [event for event in standing(ledger).values() if event["kind"] == "usage.recorded"]
    return sorted((each.get("model"), each["output_tokens"]) for each in used)


@pytest.mark.parametrize("parallel", [False, True])
def test_calls_with_the_same_id_each_have_their_own_result(main, trace, parallel):
    read, write = use("Read") | {"id": "call_0"}, use("Write") | {"id": "call_0"}
    main.reply(read, write) if parallel else main.reply(read)
    main.result(read)
    if not parallel:
        main.reply(write)
    main.result(write, is_error=True)
    assert calls(trace(main)) == [("Read", "ok"), ("Write", "error")]


def test_so_do_codexs(thread, trace):
    for code in (0, 1):
        thread.response("function_call", name="exec_command", call_id="call_0", arguments="{}")
        thread.output("call_0", f"Process exited with code {code}\n")
    assert calls(trace(thread)) == [("exec_command", "ok"), ("exec_command", "error")]


@pytest.mark.parametrize("replayer", ["itself", "a side question", "a compaction"])
def test_replayed_history_is_not_counted_again(main, imported, ledger, replayer):
    main.result(main.call("Read"))
    main.answer("Done.")
    agent = {"itself": None, "a side question": "aside_question-1", "a compaction": "acompact-1"}[replayer]
    copy = Agent(main.folder, main.session, agent)
    for record in main.records():
        copy.write(record | {"isSidechain": bool(agent)})
    session = imported(main)
    assert [call for _, task in session.walk() for call in calls(task)] == [("Read", "ok")]
    assert (len(session.revisions), len(session.results), len(tokens(ledger))) == (1, 1, 2)


def test_a_call_that_is_replayed_under_a_new_record_id_counts_once(main, trace):
    main.result(main.call("Read"))
    for record in main.records()[1:]:
        main.write(record | {"uuid": new_id()})
    assert calls(trace(main)) == [("Read", "ok")]


def test_a_fork_that_marks_nothing_leaves_the_copy_to_the_session_that_went_on_first(main, imported):
    main.answer("Done.")
    forks = [Agent(main.folder), Agent(main.folder)]
    for fork in forks:
        for record in main.records():
            fork.write(record | {"sessionId": fork.session})
    for each in (main, *forks):
        each.prompt(f"Go on, {each.id}.")
    assert [len(imported(each).revisions) for each in (main, *forks)] == [2, 1, 1]


def test_a_spawned_thread_that_replays_its_parent_without_a_mark_has_only_its_own(tmp_path, trace):
    thread = codex.Rollout(tmp_path, old=True)
    thread.begin("Use EUR.")
    call = thread.call("spawn_agent", message="Draft it.")
    child = thread.helper({"thread_spawn": {"parent_thread_id": thread.id}})
    child.copy(thread)
    thread.output(call, {"agent_id": child.id})
    child.begin("Draft it.")
    task = trace(child)
    assert (said(task), calls(task)) == ([("agent", "Draft it.")], [])


@pytest.mark.parametrize("runtime", ["main", "thread"])
def test_records_on_one_line_are_all_read_in_their_order(request, trace, runtime):
    agent, words = request.getfixturevalue(runtime), ["Use CHF.", "Use GBP.", "Use USD."]
    for each in words:
        agent.prompt(each) if runtime == "main" else agent.hear(each)
    agent.path.write_bytes(agent.path.read_bytes().replace(b"\n", b"") + b"\n")
    assert [each.instructions for each in trace(agent).revisions] == ["Use EUR.", *words]


def test_an_advisors_tokens_are_counted_and_the_replys_own_are_not_repeated(main, trace, ledger):
    parts = [
        {"type": "message", "output_tokens": 5},
        {"type": "advisor_message", "model": "sage", "output_tokens": 7},
    ]
    usage = {"input_tokens": 1, "output_tokens": 5, "iterations": parts}
    for block in (use("Read"), use("Grep")):
        message = {"id": "m", "model": "opus", "stop_reason": "tool_use", "usage": usage, "content": [block]}
        main.record("assistant", message=message)
    trace(main)
    assert tokens(ledger) == [("opus", 5), ("sage", 7)]


def test_a_guardians_refusal_is_denied_and_a_windows_path_is_a_path(thread, trace):
    thread.begin(cwd="C:\\shop")
    refusal = 'exec_command failed: CreateProcess { message: "Rejected(\\"This action was rejected'
    thread.output(thread.call("exec_command", cmd="del *"), refusal)
    thread.call("apply_patch", input="*** Add File: src/a.py\n*** Add File: D:\\b.py\n")
    refused, patch = trace(thread).tool_calls
    assert (refused.outcome, patch.targets) == ("denied", ("C:\\shop\\src\\a.py", "D:\\b.py"))
