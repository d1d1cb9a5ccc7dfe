"""One Claude Code session: messages, replies, tools, copies and damage."""

from pathlib import Path

import pytest

from ledger.events import (
    ResultReturned,
    TaskEnded,
    TaskRevised,
    TaskRewound,
    ToolCalled,
    ToolReturned,
    UsageRecorded,
)
from ledger.sources.claude_code import READER
from ledger.sources.reader import Caveat, Problem, Unrecognised
from support.claude_code import Agent, events_below, grow, read, text, use


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".claude" / "projects" / "shop"


@pytest.fixture
def main(folder):
    session = Agent(folder)
    session.prompt("Use EUR.")
    return session


def found(kind, session):
    return [each for each in read(session.path) if isinstance(each, kind)]


def said(session):
    return [each.instructions for each in found(TaskRevised, session)]


def test_a_session_says_where_and_with_what_it_ran(main, ledger, tmp_path):
    main.answer("Yes.")
    ledger.import_logs(main.path)
    task = ledger.trace(main.session)
    assert (task.agent, task.runtime, task.model, task.status) == ("main", "claude-code", "opus", "completed")
    assert (task.project, task.branch, task.conversation) == (str(tmp_path / "shop"), "trunk", main.session)


def test_most_user_records_are_not_the_humans(main):
    main.result(main.call("Read"))
    main.user("A reminder", isMeta=True)
    main.user("A summary", isCompactSummary=True)
    main.user("<command-name>/compact</command-name>")
    main.user("<local-command-stdout>Compacted</local-command-stdout>")
    main.user("<task-notification><task-id>b1</task-id></task-notification>", promptSource="system")
    main.interrupt()
    assert said(main) == ["Use EUR."]


def test_the_human_may_type_anything_or_run_a_prompt_command(main):
    main.prompt("<task-notification> is what I saw")
    main.user(
        "<command-message>x</command-message><command-name>/x</command-name><command-args>a</command-args>"
    )
    assert said(main)[1:] == ["<task-notification> is what I saw", "/x a"]


def test_repeated_text_counts_once(main):
    for kind in ("queue-operation", "api-request-blob", "last-prompt"):
        main.write({"type": kind, "content": "Use EUR.", "message": {"role": "user", "content": "Use EUR."}})
    assert (said(main), found(Unrecognised, main)) == (["Use EUR."], [])


def test_a_split_reply_has_one_usage_and_all_its_calls(main):
    first, second = use("Read"), use("Grep")
    main.reply(text("Both."), first, second)
    main.result(second, parentUuid="one branch")
    main.result(first, parentUuid="another")
    assert [(each.input_tokens, each.cached_tokens) for each in found(UsageRecorded, main)] == [(100, 80)]
    assert {each.call for each in found(ToolReturned, main)} == {each.id for each in found(ToolCalled, main)}
    assert found(ResultReturned, main) == []


def test_a_line_separator_does_not_end_a_record(main):
    main.prompt("one\u2028two")
    assert said(main)[-1] == "one\u2028two"


@pytest.mark.parametrize(
    ("tool", "effect", "connector"),
    [("Edit", "write", False), ("TodoWrite", "read", False), ("mcp__db__query", "unknown", True)],
)
def test_a_call_has_its_effect_and_targets(main, tool, effect, connector):
    main.call(tool, file_path="price.py")
    [call] = found(ToolCalled, main)
    assert (call.effect, call.connector, call.targets) == (effect, connector, ("price.py",))


@pytest.mark.parametrize(
    ("marks", "ending"),
    [
        ({}, ("error", None)),
        ({"permissionDecision": {"decision": "accept", "source": "user_temporary"}}, ("error", "human")),
        ({"toolCallEnded": "target_unavailable"}, ("denied", "policy")),
        ({"toolDenialKind": "user-rejected"}, ("denied", "human")),
        ({"toolDenialKind": "permission-rule"}, ("denied", None)),
    ],
)
def test_a_refusal_is_told_from_a_failure(main, marks, ending):
    main.result(main.call("Bash"), "No.", is_error=True, **marks)
    assert [(each.outcome, each.decided_by) for each in found(ToolReturned, main)] == [ending]


def test_an_api_error_ends_the_turn_without_an_answer(main):
    main.record(
        "assistant", isApiErrorMessage=True, message={"model": "<synthetic>", "content": [text("529")]}
    )
    assert [(each.status, each.reason) for each in found(TaskEnded, main)] == [("failed", "529")]
    assert found(ResultReturned, main) == []


def test_compaction_keeps_what_came_before(main):
    main.answer("Yes.")
    main.record("system", subtype="compact_boundary", parentUuid=None)
    main.prompt("Use CHF.")
    assert said(main) == ["Use EUR.", "Use CHF."]
    assert [each.cause for each in found(TaskRewound, main)] == ["compaction"]


@pytest.mark.parametrize("version", ["2.0.50", "2.1.358"])
def test_a_forked_session_leaves_the_copy_to_its_original(folder, version, ledger, tmp_path):
    main = Agent(folder, version=version)
    main.prompt("Use EUR.")
    main.result(main.call("Read"))
    main.answer("Yes.")
    main.queued("With VAT.", commandMode="prompt")
    fork = main.fork()
    fork.prompt("Use CHF.")
    fork.answer("Fine.")
    ledger.import_logs(fork.path)
    ledger.import_logs(main.path)
    original, copy = ledger.trace(main.session), ledger.trace(fork.session)
    assert (copy.parent, copy.forked_from, copy.tool_calls) == (None, original.task, ())
    assert [[each.instructions for each in task.revisions] for task in (original, copy)] == [
        ["Use EUR.", "With VAT."],
        ["Use CHF."],
    ]
    final = events_below(folder)
    for _ in grow(folder, tmp_path / "growing", "clock"):
        assert events_below(tmp_path / "growing").items() <= final.items()


def test_a_copy_without_its_original_is_pointed_out(main):
    main.answer("Yes.")
    fork = main.fork()
    main.path.unlink()
    assert ["copied history" in each.message for each in found(Caveat, fork)] == [True]


def test_an_edit_is_recorded_as_one(main, ledger):
    ledger.import_logs(main.path)
    main.path.write_text(main.path.read_text().replace("EUR", "Francs"))
    assert ledger.import_logs(main.path).changed == 1


@pytest.mark.parametrize("damage", ["{", "[]", '{"type": []}', '{"type": "assistant", "message": 1}'])
def test_a_damaged_record_costs_nothing_else(main, damage):
    main.path.write_text(f"{main.path.read_text()}{damage}\n")
    main.answer("Yes.")
    assert [(each.path, each.line) for each in found(Problem, main)] == [(main.path, 2)]
    assert (said(main), len(found(ResultReturned, main))) == (["Use EUR."], 1)


def test_an_unknown_record_is_counted_and_an_unknown_sender_is_not_the_human(main):
    main.write({"type": "hologram"})
    main.user("Hello", origin={"kind": "channel"})
    assert found(Unrecognised, main) == [Unrecognised("hologram")]
    assert [(each.instructions, each.author) for each in found(TaskRevised, main)][1:] == [("Hello", None)]


@pytest.mark.parametrize(
    ("version", "problems", "caveats"),
    [("1.0.128", 1, 0), ("2.1.999", 0, 0), ("2.2.0", 0, 1), ("10.0.0", 0, 1)],
)
def test_old_versions_are_refused_and_new_ones_read_with_a_warning(folder, version, problems, caveats):
    main = Agent(folder, version=version)
    main.prompt("Use EUR.")
    main.answer("Yes.")
    assert (len(found(Problem, main)), len(found(Caveat, main))) == (problems, caveats)
    assert len(said(main)) == 1 - problems


def test_a_log_has_its_files_and_project(main, tmp_path):
    child = main.spawn("Draft it.")
    assert READER().files(main.path) == [main.path, child.path, child.meta]
    assert READER().project(main.path) == str(tmp_path / "shop")
    assert READER().logs_among([child.path]) == [main.path]


def test_the_usual_place_follows_the_config_variable():
    assert READER.usual_places(Path("/h"), {}) == [Path("/h/.claude/projects")]
    assert READER.usual_places(Path("/h"), {"CLAUDE_CONFIG_DIR": "/c"}) == [Path("/c/projects")]
