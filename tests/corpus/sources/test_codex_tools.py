"""Tool calls, their outcomes, and tokens."""

from uuid import UUID

import pytest

from ledger.events import TaskRevised, TaskSpawned, ToolCalled, ToolReturned, UsageRecorded
from support.codex import Rollout, new_id, read


@pytest.fixture
def main(tmp_path):
    thread = Rollout(tmp_path)
    thread.begin("Work.")
    return thread


def endings(thread):
    return [(each.outcome, each.decided_by) for each in read(thread.home, ToolReturned)]


@pytest.mark.parametrize(
    ("tool", "output", "outcome", "decided_by"),
    [
        (
            "exec_command",
            "Chunk ID: a\nWall time: 1 s\nProcess exited with code 0\naborted by user",
            "ok",
            None,
        ),
        ("exec_command", "Chunk ID: a\nWall time: 1 s\nProcess exited with code 2\n", "error", None),
        ("exec_command", "Wall time: 2 seconds\naborted by user", "interrupted", None),
        ("exec_command", "approval policy is Never; reject command", "denied", "policy"),
        ("apply_patch", "patch rejected by user", "denied", "human"),
        ("apply_patch", "patch rejected: outside; rejected by user approval settings", "denied", "policy"),
        ("apply_patch", {"output": "", "metadata": {"exit_code": 1}}, "error", None),
        ("followup_task", "live agent path `/root/ghost` not found", "error", None),
        ("invented", "unsupported call: invented", "error", None),
    ],
)
def test_an_outcome_comes_from_the_beginning_of_the_output(main, tool, output, outcome, decided_by):
    main.output(main.call(tool), output)
    assert endings(main) == [(outcome, decided_by)]


def test_an_output_that_gives_no_outcome_gets_none(main):
    main.output(main.call("invented"), "Something happened.")
    [call], [returned] = read(main.home, ToolCalled), read(main.home, ToolReturned)
    assert (call.effect, call.connector) == ("unknown", None)
    assert (returned.outcome, returned.output) == (None, "Something happened.")


def test_a_command_that_outlives_its_call_ends_with_its_item(main):
    call = main.call("exec_command", cmd="make")
    main.output(call, "Chunk ID: a\nWall time: 1 s\nProcess running with session ID 7\n")
    assert endings(main) == [(None, None)]
    main.item("CommandExecution", id=call, status="failed")
    assert (endings(main), len(read(main.home, ToolCalled))) == ([(None, None), ("error", None)], 1)


def test_a_refused_spawn_is_only_a_tool_call(main):
    main.output(main.call("spawn_agent", task_name="kid"), "Tool call blocked by PreToolUse hook: No.")
    assert (endings(main), read(main.home, TaskSpawned)) == ([("denied", "hook")], [])


def test_a_script_completes_although_a_command_within_it_failed(main):
    script = main.script("…")
    main.item("CommandExecution", command=["false"], status="failed")
    main.item("FileChange", changes={"/shop/a": {"type": "add"}}, status="completed")
    main.output(script, [{"type": "input_text", "text": "Script completed\n"}])
    wrapper, *inner = read(main.home, ToolCalled)
    assert wrapper.effect == "read"
    assert [(each.effect, each.targets, each.within) for each in inner] == [
        ("execute", None, wrapper.id),
        ("write", ("/shop/a",), wrapper.id),
    ]
    assert endings(main) == [("error", None), ("ok", None), ("ok", None)]


def test_a_script_that_yields_runs_until_a_wait_reports_its_end(main):
    main.output(main.script("…"), "Script running with cell ID 5\n")
    wait = main.call("wait", cell_id="5")
    main.item("CommandExecution", status="completed")
    main.output(wait, "Script failed\n")
    main.item("CommandExecution", status="completed")
    script, _, during, after = read(main.home, ToolCalled)
    assert (during.within, after.within) == (script.id, None)
    assert [each.outcome for each in read(main.home, ToolReturned) if each.call == script.id] == [
        None,
        "error",
    ]


def test_a_denied_inner_call_shows_in_its_script(main):
    main.output(main.script("…"), "Script failed\nScript error:\nCommand blocked by PreToolUse hook: No.")
    assert endings(main) == [("denied", "hook")]


def test_a_command_that_ends_after_an_interruption_stays_with_its_script_and_revision(main):
    script, turn, started = main.script("first"), main.turn, UUID(new_id()).int >> 80
    main.output(script, "aborted by user after 2.0s")
    main.event("turn_aborted", turn_id=turn, reason="interrupted")
    main.begin("Other work.")
    main.script("second")
    main.item("CommandExecution", turn=turn, started=started, status="completed")
    first, _, command = read(main.home, ToolCalled)
    assert (command.within, command.revision) == (first.id, read(main.home, TaskRevised)[0].id)


def test_a_command_beside_two_running_scripts_is_within_neither(main):
    main.script("first")
    main.script("second")
    main.item("CommandExecution", status="completed")
    assert [each.within for each in read(main.home, ToolCalled)] == [None] * 3


def test_an_mcp_tool_is_a_connector_whether_a_script_or_the_model_calls_it(main):
    call = main.call("apply_patch", namespace="mcp__docs")
    main.item("McpToolCall", id=call, status="failed")
    main.output(call, "Anything.")
    main.item("McpToolCall", server="docs", tool="apply_patch", status="completed")
    made = [(each.tool, each.effect, each.connector) for each in read(main.home, ToolCalled)]
    assert made == [("mcp__docs__apply_patch", "unknown", True)] * 2
    assert endings(main) == [("error", None), ("ok", None)]


def test_a_patch_targets_the_files_that_it_names(main):
    main.call("apply_patch", input="*** Update File: a.py\n*** Move to: ../b.py\n+*** Add File: c.py")
    assert read(main.home, ToolCalled)[0].targets == ("/shop/a.py", "/b.py")


@pytest.mark.parametrize("itemised", [True, False])
def test_each_reply_counts_once_and_an_inherited_total_not_at_all(main, itemised):
    def count(total):
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": 10}}
        main.event("token_count", info=info)

    count(500)
    for total in (510, 520):
        main.message("assistant", "Working.")
        if itemised:
            main.write("token_usage_record", {"response_id": new_id(), "usage": {"input_tokens": 10}})
        count(total)
        count(total)
    assert [(each.input_tokens, each.model) for each in read(main.home, UsageRecorded)] == [(10, "m")] * 2


def test_cache_writes_are_unknown_unless_the_log_states_them(main):
    for stated in ({}, {"cache_write_input_tokens": 0}, {"cache_write_input_tokens": 7}):
        main.write("token_usage_record", {"response_id": new_id(), "usage": {"input_tokens": 10, **stated}})
    assert [each.cache_write_tokens for each in read(main.home, UsageRecorded)] == [None, 0, 7]
