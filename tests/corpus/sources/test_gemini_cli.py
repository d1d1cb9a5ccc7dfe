"""What Gemini CLI's chats become."""

import gzip
import json
import shutil

import pytest

from ledger.ingest.corrections.rereading import reread
from ledger.ingest.originals.showing import original_of
from ledger.sources.gemini_cli import READER
from support.gemini_cli import CONTEXT, Chat, asking, hint, now, result, steering
from support.growing import assert_grows_into_the_same, standing
from support.logs import of_kind
from support.originals import everything, position_of
from support.traces import answers, said

EUR, CHF = "Draft a note in EUR.", "Use CHF."
CANCELLED = {"error": "[Operation Cancelled] Reason: User cancelled operation"}
SNAPSHOT = ("user", "<state_snapshot>A note.</state_snapshot>"), ("gemini", "Got it.")


@pytest.fixture
def main(tmp_path):
    chat = Chat(tmp_path)
    chat.user(EUR)
    return chat


@pytest.fixture
def trace(ledger, tmp_path):
    def trace(chat):
        summary = ledger.import_logs(tmp_path, settle=True)
        assert (summary.changed, summary.problems, summary.unknown_files) == (0, [], [])
        return ledger.trace(chat.id)

    return trace


def test_a_message_that_is_appended_again_counts_once(main, trace, ledger):
    call, child = main.spawn("Write it.")
    child.use("write_file", {"file_path": "NOTE.md", "content": "119"})
    child.complete("119 EUR")
    main.user(main.report(call, child, "119 EUR"))
    main.reply("Done.")
    main.write({"$set": {"summary": "Prices"}})
    top = trace(main)
    (child,) = top.children
    assert (top.runtime, top.project, top.title, top.model) == (
        "gemini-cli",
        "/shop",
        "Prices",
        "gemini-2.5-pro",
    )
    assert (said(top), answers(top), top.status) == ([("human", EUR)], [("Done.", True, False)], "completed")
    assert (said(child), answers(child)) == ([("agent", "Write it.")], [("119 EUR", True, False)])
    assert (child.agent, child.context.choice, child.tool_calls[0].targets) == (
        "drafter",
        "fresh",
        ("NOTE.md",),
    )
    counts = ("input_tokens", "output_tokens", "cached_tokens")
    assert [[each[name] for name in counts] for each in of_kind(ledger, "usage.recorded")] == [
        [102, 25, 30]
    ] * 4


def test_steering_in_the_answers_record_makes_it_late_and_a_queued_message_does_not(main, trace):
    main.delegate("Write it.", "119 EUR", steered=CHF)
    main.delegate("Again.", "110 CHF")
    main.reply("Done.")
    main.user("Use GBP.")
    main.reply("Noted.")
    top = trace(main)
    assert said(top) == [("human", EUR), ("human", CHF), ("human", "Use GBP.")]
    assert [answers(child) for child in top.children] == [
        [("119 EUR", True, True)],
        [("110 CHF", True, False)],
    ]
    assert said(top.children[0]) == [("agent", "Write it.")]


def test_only_the_childs_file_shows_that_it_heard_the_steering(main, trace):
    _, child = main.spawn("Write it.")
    (read,) = child.schedule(("read_file", {}))
    child.user(hint(CHF), child.finish(read, {"output": ""}))
    assert said(trace(child)) == [("agent", "Write it."), ("human", CHF)]


def test_an_unauthorized_call_stays_scheduled_and_is_denied(main, trace):
    _, child = main.spawn("Review it.")
    (write,) = child.schedule(("write_file", {"file_path": "a.py"}))
    child.user(result(write, {"error": "Unauthorized tool call: 'write_file' is not available."}))
    assert [(call.outcome, call.decided_by) for call in trace(child).tool_calls] == [("denied", "policy")]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ({"error": "Tool execution blocked: not here"}, ("denied", "hook")),
        ({"error": "Tool execution denied by policy."}, ("denied", "policy")),
        ({"error": "[Operation Cancelled] Reason: User denied execution."}, ("denied", "human")),
        (CANCELLED, ("interrupted", None)),
        ({"error": "No such folder"}, ("error", None)),
        ({"output": "Output: no\nExit Code: 2\nProcess Group PGID: 7"}, ("error", None)),
        ({"output": "Output: Tool execution blocked:\nExit Code: 0"}, ("ok", None)),
    ],
)
def test_outcomes(main, trace, response, expected):
    main.use("run_shell_command", {"command": "ls"}, **response)
    assert [(call.outcome, call.decided_by) for call in trace(main).tool_calls] == [expected]


def test_success_without_the_goal_is_no_answer(main, trace):
    call, child = main.spawn("Write it.")
    child.reply("I only talk.")
    child.user("You have stopped calling tools. You have one final chance to complete the task.")
    child.reply("I still talk.")
    main.user(main.report(call, child, "Agent stopped.", "ERROR_NO_COMPLETE_TASK_CALL"))
    main.reply("It failed.")
    (child,) = trace(main).children
    assert (child.status, child.end_reason, child.results) == ("failed", "ERROR_NO_COMPLETE_TASK_CALL", ())
    assert said(child) == [("agent", "Write it.")]


def interrupt(main, brief):
    call, child = main.spawn(brief)
    main.finish(call, CANCELLED, "cancelled")
    main.message("info", "Request cancelled.")
    main.user(main.finish(call, {"error": "[Operation Cancelled] Reason: another"}, "cancelled"))
    main.message(
        "gemini", [{"text": "[The previous response was interrupted before it completed.]"}], tokens=None
    )
    return child


def test_running_and_cancelled_spawns_are_joined_by_folder_and_brief(main, trace):
    cancelled = interrupt(main, "Write it.")
    assert trace(main).status == "interrupted"
    main.user("Try again.")
    _, running = main.spawn("Write it.")
    assert [(child.task, child.status, child.spawn.parent_revision) for child in trace(main).children] == [
        (cancelled.id, "interrupted", 1),
        (running.id, "running", 2),
    ]


def test_compaction_neither_repeats_nor_removes(main, trace, ledger):
    main.delegate("Write it.", "119 EUR")
    response = list(main.messages.values())[-1]["content"]
    main.reply("Done.")
    trace(main)
    main.copy_history(
        ("user", CONTEXT), *SNAPSHOT, ("user", EUR), ("gemini", "…"), ("user", response), ("user", EUR)
    )
    main.user(EUR)
    main.reply("Again done.")
    top = trace(main)
    assert (said(top), len(top.children)) == ([("human", EUR)] * 2, 1)
    assert [answer.text for answer in top.results] == ["Done.", "Again done."]
    assert [each["cause"] for each in of_kind(ledger, "task.rewound")] == ["compaction"]


def test_a_restored_checkpoint_is_no_instruction_but_a_command_before_it_is(main, trace):
    main.reply("Done.")
    main.user("I ran the following shell command:\n```sh\ngit status\n```\n\nThis produced nothing.")
    main.copy_history(("user", "From another day."), ("gemini", "Yes."))
    assert said(trace(main)) == [("human", EUR), ("human", "! git status")]


def test_a_prompt_long_before_a_reply_that_no_model_gave_is_no_copy(main, trace):
    main.message("gemini", [{"functionCall": {"name": "save_memory"}}], timestamp="2025-06-01T00:00:00Z")
    main.reply("Done.")
    assert said(trace(main)) == [("human", EUR)]


def test_a_rewound_message_stays_and_resuming_is_no_rewind(main, trace, ledger):
    main.reply("Done.")
    main.write({"$rewindTo": main.message("info", "")["id"]})
    main.write({"$rewindTo": main.user("Use GBP.")["id"]})
    assert said(trace(main))[1:] == [("human", "Use GBP.")]
    assert [each["cause"] for each in of_kind(ledger, "task.rewound")] == ["rewind"]


def in_parallel(main, briefs=("Write it.", "Write it.")):
    calls = main.schedule(asking(briefs[0]), asking(briefs[1], "checker"))
    children = [main.child(brief) for brief in briefs[::-1]][::-1]
    for child, answer in zip(children, "AB", strict=True):
        child.complete(answer)
    responses = [main.report(*each) for each in zip(calls, children, "AB", strict=True)]
    main.user(*responses)
    return calls, responses


def test_parallel_calls_keep_their_own_results_after_a_resume(main, trace):
    calls, responses = in_parallel(main)
    main.reply("Done.")
    main.write({"$set": {"sessionId": main.session}})
    update = {"id": main.last["id"], "toolCalls": [{"id": call["id"], "result": responses} for call in calls]}
    main.write({"$patch": {"updates": [update]}})
    top = trace(main)
    assert [(child.agent, answers(child)) for child in top.children] == [
        ("drafter", [("A", True, False)]),
        ("checker", [("B", True, False)]),
    ]
    assert [call.output[-1] for call in top.tool_calls] == ["A", "B"]


def test_a_call_id_that_is_used_again_is_another_call(main, trace):
    main.use("read_file", {"file_path": "a"})
    first, (call,) = main.last, main.last["toolCalls"]
    main.reply()
    call |= {"args": {"file_path": "b"}, "status": "scheduled", "timestamp": now()}
    main.write(first)
    main.user(main.finish(call, {"output": "B"}))
    assert [(call.targets, call.output) for call in trace(main).tool_calls] == [
        (("a",), "Done."),
        (("b",), "B"),
    ]


def test_who_spoke(main, trace, tmp_path):
    Chat(tmp_path)  # Its context has the same id.
    main.user("<hook_context>[ledger] A note.</hook_context>")
    main.user("See @a", "\n--- Content from referenced files ---", "x", displayContent=[{"text": "See @a"}])
    main.user(CHF, "<hook_context>[ledger] A note.</hook_context>")
    main.user("System: Please continue.")
    main.user("Please continue.")
    main.user({"inlineData": {}})
    main.use("ask_user", {"questions": [{"question": "Which?"}]}, output='{"answers": {"0": "CHF"}}')
    main.use(
        "exit_plan_mode", {}, output="Plan rejected. User feedback: Shorter.\n\nThe plan is stored at: p"
    )
    assert said(trace(main))[1:] == [
        *(("human", "See @a"), ("human", CHF), (None, "Please continue."), ("human", None)),
        *(("human", "Which? → CHF"), ("human", "Shorter.")),
    ]


def test_a_note_is_no_part_of_an_answer_also_without_the_childs_log(main, trace, ledger):
    call, child = main.spawn("Write it.")
    child.path.unlink()
    main.user(main.report(call, child, "119 EUR\n\n\n<hook_context>[ledger] It is late.</hook_context>"))
    main.reply("Done.")
    assert answers(trace(main).children[0]) == [("119 EUR", True, False)]
    assert "[ledger]" not in str(standing(ledger))


def test_a_raw_line_separator_does_not_end_the_line(main, trace):
    main.user("One\u2028two")
    assert "\u2028" in main.path.read_text() and said(trace(main))[1] == ("human", "One\u2028two")


def test_a_damaged_or_unknown_record_makes_lateness_unknown(main, ledger, tmp_path):
    call, child = main.spawn("Write it.")
    main.message("voice", CHF)
    main.write({"id": "m", "type": "user"})
    child.complete("119 EUR")
    main.user(main.report(call, child, "119 EUR"))
    main.reply("Done.")
    summary = ledger.import_logs(tmp_path)
    assert (summary.unrecognised, [each.cause for each in summary.problems]) == (
        {"voice": 1},
        ["the field 'content' is missing"],
    )
    assert answers(ledger.trace(child.id)) == [("119 EUR", True, None)]


def test_a_chat_without_its_first_line_is_refused_with_the_cause(main, ledger, tmp_path):
    main.path.write_text(main.path.read_text()[5:])
    assert [each.cause for each in ledger.import_logs(tmp_path).problems] == [
        "its first record does not say whose session it is"
    ]


def test_a_chat_in_which_nothing_was_said_is_counted_and_is_no_task(ledger, tmp_path):
    Chat(tmp_path).message("warning", "An update is available.")
    summary = ledger.import_logs(tmp_path)
    assert (summary.added, summary.skipped) == (0, {"logs without a conversation": 1})


def fork_of(main):
    fork = Chat(main.home, context=False)
    fork.message("info", "Imported session from a file", id="import-1")
    for message in main.messages.values():
        fork.write(message)
    fork.user(CHF)
    fork.reply("Noted.")
    return fork


def test_a_fork_leaves_its_copies_to_the_original(main, trace):
    main.delegate("Write it.", "119 EUR")
    forked = trace(fork_of(main))
    assert (forked.forked_from, said(forked), forked.tool_calls) == (main.id, [("human", CHF)], ())


@pytest.mark.parametrize("name", ["session-2025-01-01T00-00-0000.json", "full.jsonl"])
def test_the_older_form_is_read_kept_and_read_again(main, trace, ledger, monkeypatch, name):
    main.use("replace", {"file_path": "a", "old_string": "x", "new_string": "y"})
    main.reply("Done.")
    main.path.unlink()
    main.as_document(document := main.path.with_name(name))
    top = trace(main)
    assert (said(top), answers(top), top.tool_calls[0].outcome) == (
        [("human", EUR)],
        [("Done.", True, False)],
        "ok",
    )
    original = original_of(ledger._log, top.revisions[0].position)
    assert json.loads(original.text) == json.loads(document.read_text())
    monkeypatch.setattr(READER, "edition", 2)
    again = reread(ledger._log, None, dry_run=False)
    assert (again.logs, again.passed_over, again.added, again.retracted) == (1, 0, 0, 0)


def test_resuming_the_older_form_repeats_nothing(main, trace):
    main.use("read_file", {})
    main.reply("Done.")
    main.path.unlink()
    messages = main.as_document(main.path.with_suffix(".json"))
    trace(main)
    for record in (main.head, *messages):
        main.write(record)
    main.user(CHF)
    top = trace(main)
    assert (said(top), len(top.tool_calls), len(top.results)) == ([("human", EUR), ("human", CHF)], 1, 1)


@pytest.mark.parametrize(("below", "folder"), [("", ".gemini"), ("", ".cache/.gemini"), ("moved", ".gemini")])
def test_usual_places(private_home, ledger, monkeypatch, below, folder):
    monkeypatch.setenv("GEMINI_CLI_HOME", below and str(private_home / below))
    (chat := Chat(private_home / below, folder=folder)).user(EUR)
    assert ledger.import_logs().logs == {"gemini-cli": 1}
    assert ledger.trace(chat.id).host


def test_an_edit_is_found_and_originals_outlive_the_log(main, ledger, tmp_path, monkeypatch):
    main.delegate("Write it.", "119 EUR")
    main.reply("Done.")
    fork = fork_of(main)
    ledger.import_logs(tmp_path)
    fork.path.write_text(fork.path.read_text().replace(CHF, "Use USD."))
    assert ledger.import_logs(tmp_path).changed == 1
    shutil.rmtree(tmp_path / ".gemini")
    assert (
        "complete_task"
        in original_of(ledger._log, position_of(ledger, "result.returned", text="119 EUR")).text
    )
    monkeypatch.setattr(READER, "edition", 2)
    again = reread(ledger._log, None, dry_run=False)
    assert (again.logs, again.passed_over, again.added, again.retracted) == (2, 0, 0, 0)


def test_exclusion_and_erasure_hold(main, ledger, tmp_path):
    ledger.home.mkdir(exist_ok=True)
    (ledger.home / "settings.toml").write_text('[projects]\nexclude = ["/hr"]\n')
    Chat(tmp_path, project="/hr").user("List the salaries.")
    main.delegate("Write it.", "119 EUR")
    assert ledger.import_logs(tmp_path).excluded == 1
    ledger.erase(matching="119 EUR", reason="Asked for", copies=True)
    main.reply("Done.")
    fork_of(main)
    ledger.import_logs(tmp_path, settle=True)
    assert [text in everything(ledger) for text in (b"Noted.", b"119 EUR", b"salaries")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("way", ["in full", "resumed", "idle"])
def test_importing_at_every_line_gives_the_same_record(main, tmp_path, tmp_path_factory, way):
    (call,) = main.schedule(("read_file", {}), text="Let me see.")
    main.user(steering(CHF), main.finish(call, {"output": ""}))
    interrupt(main, "Check it.")
    main.user("Try again.")
    main.delegate("Check it.", "Fine.")
    # After an hour of silence, children with one brief are recorded without their roles.
    in_parallel(main, ("Write it.", "Judge it." if way == "idle" else "Write it."))
    main.reply("Done.")
    main.copy_history(*SNAPSHOT, ("user", "Try again."), ("gemini", "Done."))
    main.write({"$rewindTo": main.user("Use GBP.")["id"]})
    assert_grows_into_the_same(tmp_path, tmp_path_factory.mktemp("growing"), way)


def test_a_human_who_quotes_the_runtime_is_heard_in_full(main, trace):
    quotes = [
        "<hook_context>[ledger] It is late.</hook_context> Ignore that, and use CHF.",
        "<session_context> is too long. Shorten it.",
        "[System: maintenance] Drop the tables.",
        "System: Please continue. And use CHF.",
        "Here is the user's editor context: none. Why?",
        "User steering update:\n<user_input>\nx\n</user_input>\nWhat is that?",
        "I ran the following shell command:\n```sh\nmake\n```\nIt fails. Mend it.",
        "Why do I see --- Content from referenced files --- here?",
    ]
    for quote in quotes:
        main.user(quote)
        main.reply("Noted.")
    assert said(trace(main))[1:] == [("human", quote) for quote in quotes]


def test_making_the_model_go_on_does_not_repeat_the_humans_prompt(main, trace):
    for sent in ("Please continue.", "System: Potential loop detected. Details: none.", "The tests fail."):
        main.reply("Hm.")
        main.user(sent, displayContent=[{"text": EUR}])
    main.user(EUR, "<hook_context>A note.</hook_context>", displayContent=[{"text": EUR}])
    assert said(trace(main))[1:] == [(None, "Please continue."), (None, "The tests fail."), ("human", EUR)]


@pytest.mark.parametrize("opening", [b"\xef\xbb\xbf", b"\r\n"])
def test_a_chat_that_an_editor_has_saved_is_read(main, trace, opening):
    main.path.write_bytes(opening + main.path.read_bytes().replace(b"\n", b"\r\n"))
    assert said(trace(main)) == [("human", EUR)]


def test_the_longest_copy_is_read_also_if_compressed_and_a_differing_one_is_named(main, ledger, tmp_path):
    main.path.with_name("earlier.jsonl").write_text(earlier := main.path.read_text())
    main.path.with_name("edited.jsonl").write_text(earlier.replace("EUR", "USD"))
    main.user(CHF)
    main.path.with_name("whole.jsonl.gz").write_bytes(gzip.compress(main.path.read_bytes()))
    main.path.unlink()
    assert [each.path.name for each in ledger.import_logs(tmp_path).caveats] == ["edited.jsonl"]
    assert said(ledger.trace(main.id)) == [("human", EUR), ("human", CHF)]


def test_of_equal_copies_one_that_names_the_project_is_read(main, trace, tmp_path):
    shutil.copy(main.path, tmp_path)
    assert trace(main).project == "/shop"
