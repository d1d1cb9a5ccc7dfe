"""Vibe 2.x: `messages.jsonl`."""

import pytest

from ledger.events import (
    ResultDelivered,
    ResultReturned,
    TaskEnded,
    TaskRevised,
    TaskRewound,
    TaskSpawned,
    TaskStarted,
    ToolCalled,
    ToolReturned,
)
from ledger.sources.reader import Problem, Unrecognised
from support.vibe import read
from support.vibe_legacy import Session, report, started

INTERRUPTED = "<user_cancellation>Tool execution interrupted by user.</user_cancellation>"


def test_a_childs_report_is_delivered_by_the_parents_next_reply(tmp_path):
    top = started(tmp_path)
    top.delegate("one", report("Commas work.")).add("assistant", "Commas work.")
    top.save()
    assert read(tmp_path).all(ResultDelivered) == []
    top.add("user", "Use tabs.")
    top.add("assistant", "Noted.")
    top.save()
    found = read(tmp_path)

    [spawn], [result], [delivery] = (
        found.all(TaskSpawned),
        found.of("one", ResultReturned),
        found.all(ResultDelivered),
    )
    assert (spawn.child, delivery.result, result.text) == (result.task, result.id, "Commas work.")
    assert (found.said(spawn.parent_revision), found.said(delivery.revision)) == ("Use commas.", "Use tabs.")
    assert found.said(result.revision) == "Check it."


def test_a_child_without_a_log_is_known_from_its_report_and_a_refused_one_is_not(tmp_path):
    top = started(tmp_path)
    top.call("task", report("Commas work."), task="Check it.")
    top.call(
        "task", "<tool_error>task failed: Unknown agent: nobody</tool_error>", task="No.", agent="nobody"
    )
    top.save()
    found = read(tmp_path)
    [spawn], [result] = found.all(TaskSpawned), found.all(ResultReturned)
    assert (spawn.agent, spawn.child, found.said(result.revision)) == ("explore", result.task, "Check it.")


@pytest.mark.parametrize(
    ("result", "answers", "status"),
    [
        (report("Half.\n[Subagent error: HTTP 400]", False), [("Half.", False)], "failed"),
        (report("\n[Subagent error: HTTP 400]", False), [], "failed"),
        (INTERRUPTED, [], "interrupted"),
    ],
)
def test_a_child_that_did_not_finish_has_no_complete_result(tmp_path, result, answers, status):
    top = started(tmp_path)
    top.delegate("one", result)
    top.save()
    found = read(tmp_path)
    assert [(each.text, each.complete) for each in found.of("one", ResultReturned)] == answers
    assert [end.status for end in found.of("one", TaskEnded)] == [status]


@pytest.mark.parametrize(
    ("wording", "outcome", "decided_by"),
    [
        ("stdout: <tool_error>\nreturncode: 0", "ok", None),
        ("<tool_error>bash failed: Return code: 2</tool_error>", "error", None),
        ("<tool_error>bash: Unknown tool 'bash'</tool_error>", "error", None),
        ("<tool_error>Tool 'bash' was denied by hook 'guard': No.</tool_error>", "denied", "hook"),
        ("<user_cancellation>User cancelled the operation.</user_cancellation>", "denied", "human"),
        ("User rejected the tool call, provide an alternative plan", "denied", "human"),
        ("Command denied: 'vim' matches denylist pattern 'vim'.", "denied", "policy"),
        (INTERRUPTED, "interrupted", None),
    ],
)
def test_an_outcome_is_read_from_its_wording(tmp_path, wording, outcome, decided_by):
    top = started(tmp_path)
    top.call("bash", wording, command="ls")
    top.save()
    assert [(end.outcome, end.decided_by) for end in read(tmp_path).all(ToolReturned)] == [
        (outcome, decided_by)
    ]


def test_a_tool_that_was_withheld_from_a_child_is_denied(tmp_path):
    top = started(tmp_path, tools_available=[{"function": {"name": "edit"}}])
    top.delegate("one", None).call("edit", "<tool_error>edit: Unknown tool 'edit'</tool_error>")
    top.save()
    assert [end.outcome for end in read(tmp_path).of("one", ToolReturned)] == ["denied"]


def test_what_vibe_itself_wrote_is_neither_instruction_nor_answer(tmp_path):
    top = started(tmp_path)
    top.call("bash", INTERRUPTED)
    top.add("assistant", "Understood.")
    top.add("user", "A summary.", injected=True)
    top.save()
    [message, end] = read(tmp_path).of("top", TaskRevised, ResultReturned, TaskEnded)
    assert (message.instructions, end.status) == ("Use commas.", "interrupted")


def test_a_resume_into_a_new_folder_does_not_count_its_copy_again(tmp_path):
    top = started(tmp_path)
    top.call("task", report("Commas work."), task="Check it.")
    resumed = Session(tmp_path, "resumed")
    resumed.lines = list(top.lines)
    resumed.add("user", "Carry on.")
    top.save()
    resumed.save()
    found = read(tmp_path)
    start, message = found.of("resumed")
    assert (start.forked_from, message.instructions) == (found.of("top")[0].task, "Carry on.")
    assert len(found.all(TaskStarted)) == 3


def test_a_rewind_is_known_by_its_orphan_and_new_messages_follow_the_lost_ones(tmp_path):
    top = started(tmp_path)
    top.add("user", "Wait.")
    top.add("user", "Ask someone.")
    top.delegate("one", report("Commas work.")).add("assistant", "Commas work.")
    top.save()
    before = read(tmp_path)
    del top.lines[1:]
    top.add("user", "Do it yourself.")
    top.save()
    after = read(tmp_path)

    assert (len(before.all(TaskRewound)), len(after.all(TaskRewound))) == (0, 1)
    assert [result.delivery_tracked for result in after.all(ResultReturned)] == [False]
    story = [each.instructions for each in (before + after).of("top", TaskRevised)]
    assert story == ["Use commas.", "Wait.", "Ask someone.", "Do it yourself."]
    assert (before + after).edited == []


def test_reading_line_by_line_gives_the_same_events(tmp_path):
    top = started(tmp_path)
    top.delegate("one", report("Commas work.")).add("assistant", "Commas work.")
    top.add("assistant", "Done.")
    top.save()
    whole, log = read(tmp_path), top.folder / "messages.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("")
    grown = read(tmp_path)
    for count in range(1, len(lines) + 1):
        log.write_text("".join(lines[:count]))
        grown += read(tmp_path)
    assert (grown.facts(), grown.edited) == (whole.facts(), [])


def test_a_damaged_or_unknown_line_costs_nothing_else(tmp_path):
    top = started(tmp_path)
    top.add("assistant", "", tool_calls=[{"id": "x"}])
    top.add("oracle", "Hm.")
    top.call("bash", "stdout: ", command="ls")
    top.save()
    found = read(tmp_path)
    assert [problem.line for problem in found.all(Problem)] == [2]
    assert found.all(Unrecognised) == [Unrecognised("message from oracle")]
    assert [call.tool for call in found.all(ToolCalled)] == ["bash"]
