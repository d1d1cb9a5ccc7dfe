"""Vibe 3.x: tool calls, in the history and in the model's context."""

import pytest

from ledger.events import ToolCalled, ToolReturned
from ledger.sources.vibe.unified.context import Call
from ledger.sources.vibe.unified.effect_ids import direct_effect, inner_effect
from support.vibe import read
from support.vibe_unified import DONE, started

READ = {"toolName": "file_system.read_file", "input": {"path": "parser.py"}}
DENIED = {"status": "failed", "error": {"code": "tool_denied", "message": "No."}}


def test_effect_ids_are_the_ones_that_vibe_derives():
    direct, program = Call("call_main_2_0", "wait", {}), Call("call_main_1_0", "run_typescript", {})
    assert direct_effect(direct) == "effect-fbef6a47-66fa-5e4c-bb04-7c9a20553067"
    assert inner_effect(program, 3, 0, 0) == "effect-418f6468-d770-5625-b71a-913ddd35e0bc"


@pytest.mark.parametrize(
    ("state", "outcome", "decided_by"),
    [
        (DONE | {"approvalSource": "config"}, "ok", "policy"),
        (DONE | {"approvalSource": "user"}, "ok", "human"),
        (DENIED | {"approvalSource": "user"}, "denied", "human"),
        (DENIED | {"approvalSource": "never"}, "denied", "policy"),
        ({"status": "failed", "error": {"code": "tool_failed", "message": "Disk full."}}, "error", None),
        ({"status": "cancelled", "reason": "client interrupt"}, "interrupted", None),
    ],
)
def test_a_call_has_its_outcome_and_who_decided(tmp_path, state, outcome, decided_by):
    top = started(tmp_path)
    top.use("edit", {"file_path": "parser.py"}, state)
    top.save()
    call, end = read(tmp_path).of("top", ToolCalled, ToolReturned)
    assert (call.tool, call.effect, call.targets, call.connector) == ("edit", "write", ("parser.py",), False)
    assert (end.call, end.outcome, end.decided_by) == (call.id, outcome, decided_by)


def test_a_call_that_a_hook_denied_gets_its_name_from_the_context(tmp_path):
    top = started(tmp_path)
    skipped = {"status": "skipped", "reason": "Off limits."}
    top.use("write_file", {"path": "secret"}, skipped, {"toolName": "tool", "input": None})
    top.save()
    call, end = read(tmp_path).of("top", ToolCalled, ToolReturned)
    assert (call.tool, call.targets, end.outcome, end.decided_by) == (
        "write_file",
        ("secret",),
        "denied",
        "hook",
    )


def test_unknown_tools_and_failed_programs_stand_between_the_effects(tmp_path):
    top = started(tmp_path)
    top.use("read_file", {"path": "a"})
    top.respond(top.request("grep", {"pattern": "x"}), "No such tool.", "failure")
    top.run(outcome="failure")
    top.use("bash", {"command": "ls"})
    top.save()
    found = read(tmp_path)
    ends = [(found.events[end.call].tool, end.outcome) for end in found.of("top", ToolReturned)]
    assert ends == [("read_file", "ok"), ("grep", "error"), ("run_typescript", "error"), ("bash", "ok")]


def test_identical_calls_belong_to_the_program_that_made_each(tmp_path):
    top = started(tmp_path)
    top.run(READ, READ)
    top.run(READ)
    top.use("read_file", READ["input"])
    top.save()
    calls = read(tmp_path).of("top", ToolCalled)
    first, second = calls[0], calls[3]
    assert [call.within for call in calls] == [None, first.id, first.id, None, second.id, None]
    assert (first.tool, first.effect) == ("run_typescript", "read")


def test_a_program_that_a_compaction_kept_still_precedes_its_calls(tmp_path):
    top = started(tmp_path)
    top.use("bash", {"command": "ls"})
    top.run(READ)
    top.compact(keep=2)
    top.save()
    _, program, inner = read(tmp_path).of("top", ToolCalled)
    assert inner.within == program.id


def test_the_same_effect_id_in_two_sessions_is_two_calls(tmp_path):
    top = started(tmp_path)
    effect = top.use("read_file", {"path": "a"})
    twin = top.spawn("slow", "Check it.").use("read_file", {"path": "b"})
    top.save()
    assert effect["id"] == twin["id"]
    assert {call.targets for call in read(tmp_path).all(ToolCalled)} == {("a",), ("b",), None}


@pytest.mark.parametrize(("tool", "connector"), [("mcp_jira.search", True), ("acme.deploy", None)])
def test_an_unfamiliar_tool_has_an_unknown_effect(tmp_path, tool, connector):
    top = started(tmp_path)
    top.run({"toolName": tool, "input": {}})
    top.save()
    call = read(tmp_path).of("top", ToolCalled)[-1]
    assert (call.tool, call.effect, call.connector) == (tool, "unknown", connector)
