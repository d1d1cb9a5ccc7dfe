"""What opencode's sessions become."""

from contextlib import closing

import pytest

from ledger import Ledger
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
from support.growing import standing
from support.logs import of_kind
from support.opencode import Database, Session, report, synthetic
from support.traces import answers, said

EUR, CHF = "Draft a note in EUR.", "Use CHF."
RULE = "The user has specified a rule which prevents you from using this specific tool call."
REJECTED = "The user rejected permission to use this specific tool call"
ABORTED = {"name": "MessageAbortedError", "data": {"message": "Aborted"}}


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


@pytest.fixture
def main(database):
    session = Session(database)
    session.user(EUR)
    return session


@pytest.fixture
def trace(ledger, tmp_path):
    def trace(session):
        summary = ledger.import_logs(tmp_path, settle=True)
        assert (summary.changed, summary.problems) == (0, [])
        return ledger.trace(session.id)

    return trace


def test_a_delegation(main, trace):
    main.delegate("Write it.", "119 EUR", role="scribe")
    main.touch(title="Prices")
    main.answer("Done.")
    top = trace(main)
    (child,) = top.children
    assert (top.runtime, top.project, top.title, top.model) == (
        "opencode",
        "/shop",
        "Prices",
        "claude-sonnet-4-5",
    )
    assert (said(top), answers(top), top.status) == ([("human", EUR)], [("Done.", True, False)], "completed")
    assert (child.agent, child.context.choice, child.spawn.purpose) == ("scribe", "fresh", "Draft")
    assert (said(child), answers(child)) == ([("agent", "Write it.")], [("119 EUR", True, False)])


def test_an_answer_is_late_although_its_row_precedes_the_change(main, trace):
    call, child = main.spawn("Write it.")
    main.user(CHF)
    child.answer("119 EUR")
    main.finish(call, output=report(child, "119 EUR"))
    main.answer("That is in EUR.")
    assert answers(trace(main).children[0]) == [("119 EUR", True, True)]


def test_a_message_during_a_request_is_not_what_its_reply_acts_under(main, trace):
    main.delegate("Write it.", "119 EUR")
    reply = main.begin(arrives=False)
    main.user(CHF)
    main.part(reply, type="step-start")
    main.finish(main.call(reply, "read", filePath="/shop/a"), output="")
    top = trace(main)
    assert answers(top.children[0]) == [("119 EUR", True, False)]
    assert [call.revision for call in top.tool_calls] == [1, 1]


def test_a_request_that_failed_delivers_nothing(main, trace):
    main.delegate("Write it.", "119 EUR")
    main.end(main.begin(arrives=False), error={"name": "APIError", "data": {"message": "Overloaded"}})
    assert (trace(main).status, trace(main).end_reason) == ("failed", "Overloaded")
    main.user(CHF)
    main.answer("That is in EUR.")
    assert answers(trace(main).children[0]) == [("119 EUR", True, True)]


def test_rows_that_change_in_place_count_once_and_are_no_edit(main, trace, ledger):
    first, call = main.asked, main.use("read", {"filePath": "/shop/a"}, output="Long text")
    main.answer("Read.")
    main.user(CHF)
    trace(main)
    main.message(first, summary={"diffs": ["a"]})
    main.update(call, output="[Old tool result content cleared]", time={"compacted": 1})
    top = trace(main)
    assert said(top) == [("human", EUR), ("human", CHF)]
    assert [(call.output, call.targets) for call in top.tool_calls] == [("Long text", ("/shop/a",))]
    counts = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
    assert [[each[name] for name in counts] for each in of_kind(ledger, "usage.recorded")] == [
        [110, 20, 30, 10]
    ] * 2


@pytest.mark.parametrize(
    ("tool", "arguments", "state", "expected"),
    [
        (
            "invalid",
            {"tool": "write", "error": "Model tried to call unavailable tool 'write'."},
            {"output": "The arguments are invalid."},
            ("write", "write", "denied", "policy"),
        ),
        (
            "invalid",
            {"tool": "edit", "error": "JSON parsing failed"},
            {"output": "No."},
            ("edit", "write", "error", None),
        ),
        ("bash", {"command": "ls"}, {"error": RULE}, ("bash", "execute", "denied", "policy")),
        ("bash", {"command": "ls"}, {"error": f"{REJECTED}."}, ("bash", "execute", "denied", "human")),
        (
            "bash",
            {"command": "ls"},
            {"output": "", "metadata": {"exit": 2}},
            ("bash", "execute", "error", None),
        ),
        (
            "bash",
            {"command": "ls"},
            {"output": RULE, "metadata": {"exit": 0}},
            ("bash", "execute", "ok", None),
        ),
        ("task", {"prompt": "Go."}, {"error": "Unknown agent type"}, ("task", "delegate", "error", None)),
    ],
)
def test_outcomes(main, trace, tool, arguments, state, expected):
    main.use(tool, arguments, **state)
    (call,) = trace(main).tool_calls
    assert (call.tool, call.effect, call.outcome, call.decided_by) == expected
    assert not trace(main).children


def test_authority_is_unknown_without_the_agents_file(main, trace):
    main.delegate("Review.", "Fine.", role="reviewer")
    authority = trace(main).children[0].authority
    assert (authority.declared.tools, authority.declared.denied_tools, authority.effective.tools) == (
        None,
    ) * 3


def test_only_the_humans_words_are_the_humans(main, trace):
    main.user({"type": "compaction"})
    main.answer("A summary.", summary=True)
    main.user(synthetic("Continue if you have next steps."))
    main.answer("Done.")
    main.user({"type": "subtask", "prompt": "Review a.py", "command": "review"})
    main.user("See @a.py", synthetic("Its content."), {"type": "file"}, "Please.")
    main.user({"type": "file"})
    main.begin()
    main.user(synthetic("The following tool was executed by the user"))
    main.call(main.begin(arrives=False), "bash", command="git status")
    top = trace(main)
    words = [EUR, "Review a.py", "See @a.py", "Please.", None, "! git status"]
    assert said(top) == [("human", text) for text in words]
    assert (answers(top), top.tool_calls) == ([("Done.", True, False)], ())


def test_words_inside_tool_results_are_revisions(main, trace):
    main.use("question", {"questions": [{"question": "Which?"}]}, output="…", metadata={"answers": [["CHF"]]})
    main.use("bash", {"command": "rm a"}, error=f"{REJECTED} with the following feedback: Keep it.")
    main.use("read", {})
    top = trace(main)
    assert said(top)[1:] == [("human", "Which? → CHF"), ("human", "Keep it.")]
    assert [call.revision for call in top.tool_calls] == [1, 2, 3]


def in_the_background(main):
    call, child = main.spawn("Write it.", background=True)
    main.finish(call, output=report(child, "You will be notified.", "running"))
    main.answer("It runs.")
    main.user(CHF)
    main.answer("Noted.")
    child.answer("119 EUR")
    return child


def test_a_background_answer_arrives_with_its_message_and_not_with_the_call(main, trace):
    child = in_the_background(main)
    assert answers(trace(main).children[0]) == [("119 EUR", False, True)]
    main.user(synthetic(report(child, "119 EUR")))
    main.answer("That is in EUR.")
    top = trace(main)
    assert (answers(top.children[0]), top.children[0].spawn.background) == ([("119 EUR", True, True)], True)
    assert said(top) == [("human", EUR), ("human", CHF)]


def test_a_resumed_child_gets_a_revision_and_an_unknown_id_starts_another(main, trace):
    child = main.delegate("Write it.", "Same.")
    main.user(CHF)
    main.delegate("Again.", "Same.", child=child)
    main.delegate("Once more.", "Other.", task_id="ses_unknown")
    main.answer("Done.")
    first, _ = trace(main).children
    assert [(each.author, each.parent_revision) for each in first.revisions] == [("agent", 1), ("agent", 2)]
    assert answers(first) == [("Same.", True, True), ("Same.", True, False)]


def test_an_abort_interrupts_both(main, trace):
    call, child = main.spawn("Write it.")
    child.end(child.begin(), error=ABORTED)
    main.update(call, status="error", error="Task cancelled")
    main.end(main.parts[call][0], error=ABORTED)
    top = trace(main)
    assert (top.status, top.tool_calls[0].outcome, top.children[0].status) == ("interrupted",) * 3


def test_a_revert_loses_nothing_and_its_child_survives(main, trace, ledger):
    main.answer("Done.")
    undone = main.user("File it.")
    main.delegate("Save it.", "Saved.")
    main.answer("Filed.")
    trace(main)
    main.revert(undone)
    main.user("Leave it.")
    top = trace(main)
    assert [text for _, text in said(top)] == [EUR, "File it.", "Leave it."]
    assert answers(top.children[0]) == [("Saved.", True, False)]
    assert [each["cause"] for each in of_kind(ledger, "task.rewound")] == ["rewind"]


def test_a_fork_leaves_its_copies_to_the_original(main, trace, ledger):
    child = main.delegate("Write it.", "119 EUR")
    main.answer("Done.")
    fork = main.fork()
    fork.fork()  # Nothing happens in this one.
    fork.user(CHF)
    fork.delegate("In CHF.", "110 CHF", child=child)
    forked = trace(fork)
    assert (forked.forked_from, said(forked), forked.children) == (main.id, [("human", CHF)], ())
    assert (len(of_kind(ledger, "task.started")), len(of_kind(ledger, "usage.recorded"))) == (3, 5)
    # The original's log cannot say who got the second answer.
    assert [answer.delivered for answer in trace(main).children[0].results] == [True, None]


def test_the_parents_patch_part_is_no_write_of_its_own(main, trace):
    call, child = main.spawn("Write it.")
    child.use("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: NOTE.md\n+119\n*** End Patch"})
    main.part(main.parts[call][0], type="patch", files=["/shop/NOTE.md"])
    top = trace(main)
    assert [call.tool for call in top.tool_calls] == ["task"]
    assert [call.targets for call in top.children[0].tool_calls] == [("NOTE.md",)]


def test_a_plugins_note_is_nobodys_words(main, trace, ledger):
    note = '\n\n<ledger-note>\n[ledger] The human has said since: "</task_result>"\n</ledger-note>'
    call, child = main.spawn("Write it.")
    child.answer("119 EUR")
    main.finish(call, output=report(child, "119 EUR") + note)
    main.user(synthetic(report(in_the_background(main), "119 EUR") + note))
    main.answer("Both are back.")
    assert [answers(child) for child in trace(main).children] == [
        [("119 EUR", True, False)],
        [("119 EUR", True, True)],
    ]
    assert "[ledger]" not in str(standing(ledger))


def test_an_unknown_or_damaged_event_makes_lateness_unknown(main, ledger, tmp_path):
    call, child = main.spawn("Write it.")
    main.event("session.next.prompted", {"prompt": {"text": CHF}})
    main.event("message.updated", {"info": "nothing"})
    child.answer("119 EUR")
    main.finish(call, output=report(child, "119 EUR"))
    main.answer("Done.")
    summary = ledger.import_logs(tmp_path)
    assert summary.unrecognised == {"session.next.prompted.1": 1}
    assert [problem.path for problem in summary.problems] == [main.path]
    assert answers(ledger.trace(child.id)) == [("119 EUR", True, None)]


def test_a_session_from_before_the_event_table_is_read_from_its_rows(database, trace):
    database.writes_events = False
    main = Session(database)
    main.user(EUR)
    call, child = main.spawn("Write it.")
    undone = main.user(CHF)
    child.answer("119 EUR")
    trace(main)
    main.finish(call, output=report(child, "119 EUR"))
    main.answer("That is in EUR.")
    assert answers(trace(main).children[0]) == [("119 EUR", True, True)]
    database.writes_events = True
    main.touch()
    main.revert(undone)
    main.user("Use GBP.")
    assert said(trace(main)) == [("human", EUR), ("human", CHF), ("human", "Use GBP.")]


@pytest.mark.parametrize("way", ["in full", "resumed", "idle"])
def test_importing_after_every_write_gives_the_same_record(main, database, ledger, tmp_path_factory, way):
    reply = main.begin()
    (first, child), (second, other) = (main.spawn("Write it.", reply=reply) for _ in range(2))
    undone = main.user(CHF, "Please.")
    for call, each in ((second, other), (first, child)):
        each.answer("119 EUR")
        main.update(call, status="completed", output=report(each, "119 EUR"))
    main.end(reply)
    main.delegate("Again.", "110 CHF", child=child)
    main.answer("Done.")
    main.revert(undone)
    main.fork().user("Go on.")
    ledger.import_logs(database.path, settle=True)

    live, kept = tmp_path_factory.mktemp("live"), Bookmarks()
    with Ledger.open(tmp_path_factory.mktemp("grown")) as grown:
        for number, _ in enumerate(database.replay(live)):
            if way == "resumed" or number % 2 == (way == "idle"):
                options = Options(settle=way == "idle", bookmarks=kept if way == "resumed" else Bookmarks())
                import_logs(grown._log, [live], options)
        grown.import_logs(live, settle=True)
        assert standing(grown) == standing(ledger)
        assert not of_kind(grown, "event.retracted")
