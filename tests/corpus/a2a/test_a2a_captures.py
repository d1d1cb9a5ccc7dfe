import pytest

from ledger.sources.a2a.extension import URI
from ledger.sources.a2a.wire import artifact_text
from support.a2a_wire import Capture, chunk, message, moved, task
from support.manual import blocks


@pytest.fixture
def wire(tmp_path):
    return Capture(tmp_path / "wire.jsonl")


@pytest.fixture
def traced(ledger, wire):
    def trace(name="t1"):
        summary = ledger.import_logs(wire.path)
        assert (summary.problems, summary.unrecognised, summary.changed) == ([], {}, 0)
        return ledger.trace(name)

    return trace


def answers(trace):
    return [(each.text, each.complete) for each in trace.results]


def test_the_documented_capture_reads_with_a_bom_crlf_and_blank_lines(wire, traced):
    wire.path.write_bytes(
        ("\ufeff\n" + blocks("docs/reference/a2a.md", "jsonl")[0]).replace("\n", "\r\n\r\n").encode()
    )
    assert answers(traced()) == [("Quoted commas fail.", True)]


def test_without_labels_lateness_is_unknown(wire, traced):
    first = wire.stream(message("m1"), {"task": task("t1", "working")})
    wire.send(message("m2", "Change of plan.", contextId="c1"), task("t2", "completed", "New."))
    wire.events(first, chunk("t1", "Old."), moved("t1", "completed"))
    assert [traced(name).results[0].late for name in ("t1", "t2")] == [None, None]


def test_a_message_without_a_label_does_not_borrow_an_earlier_one(wire, traced):
    wire.send(message("m1", terms={"revision": "1"}), task("t1", "completed", "One."))
    wire.send(message("m2", contextId="c1"), task("t2", "completed", "Two."))
    assert [traced(name).results[0].late for name in ("t1", "t2")] == [False, None]


def test_a_label_is_the_same_as_a_double_an_integer_and_a_string(wire, traced):
    for number, label in enumerate([1.0, 1, "1"]):
        wire.send(message(f"m{number}", terms={"revision": label}), task(f"t{number}", "completed", "Done."))
    assert [each.label for each in traced("c1").revisions] == ["1"]


def test_a_new_label_counts_from_its_request_not_from_its_reply(wire, traced):
    first = wire.stream(message("m1", terms={"revision": "1"}), {"task": task("t1", "working")})
    wire.ask("SendMessage", {"message": message("m2", terms={"revision": "2"}, contextId="c1")})
    wire.events(first, chunk("t1", "Old."), moved("t1", "completed"))
    assert traced().results[0].late is True


@pytest.mark.parametrize(
    ("shown", "ran", "late"), [(1, "Commas.", True), (2, "Tabs.", False), (0, "Commas.", True)]
)
def test_a_follow_up_to_a_working_task_counts_once_history_shows_it(wire, traced, shown, ran, late):
    sent = [
        message("m1", "Commas.", {"revision": "1"}),
        message("m2", "Tabs.", {"revision": "2"}, taskId="t1"),
    ]
    wire.send(sent[0], task("t1", "working"))
    wire.send(sent[1], task("t1", "completed", "Done.", history=sent[:shown]))
    trace = traced()
    assert (trace.results[0].chain[0].instructions, trace.results[0].late) == (ran, late)
    assert (len(trace.revisions), trace.status) == (2, "completed")


def test_the_agents_word_on_what_it_ran_beats_the_history(wire, traced):
    sent = [message("m1", "Commas."), message("m2", "Tabs.", taskId="t1")]
    wire.send(sent[0], task("t1", "working"))
    wire.send(sent[1], task("t1", "completed", "Done.", history=sent, metadata={URI: {"message": "m1"}}))
    assert traced().results[0].chain[0].instructions == "Commas."


def test_a_second_answer_to_one_question_is_not_taken_for_the_one_that_ran(wire, traced):
    wire.send(message("m1"), task("t1", "input_required", note="Which?"))
    first = wire.stream(message("m2", "Comma.", taskId="t1"))
    wire.stream(message("m3", "No, tab.", taskId="t1"), moved("t1", "working"))
    wire.events(first, chunk("t1", "Done."), moved("t1", "completed"))
    assert [each.chain[0].revision for each in traced().results] == [1, 2]


def test_chunks_append_or_replace_within_their_artifact(wire, traced):
    pieces = [
        chunk("t1", "draft"),
        chunk("t1", "Fi"),
        chunk("t1", "B", artifact="b"),
        chunk("t1", "n", append=True),
    ]
    wire.stream(
        message("m1"), {"task": task("t1", "working")}, *pieces, moved("t1", "failed", "Out of time.")
    )
    trace = traced()
    assert (answers(trace), trace.status) == ([("Fin\n\nB", False)], "failed")


def test_a_subscription_and_a_snapshot_beside_a_stream_repeat_nothing(wire, traced):
    stream = wire.stream(message("m1"), {"task": task("t1", "working")}, chunk("t1", "a"))
    watch = wire.events(wire.ask("SubscribeToTask", {"id": "t1"}), {"task": task("t1", "working", "a")})
    wire.call("GetTask", {"id": "t1"}, task("t1", "working", "ab"))
    for event in (chunk("t1", "b", append=True), moved("t1", "completed")):
        wire.events(watch, event)
        wire.events(stream, event)
    assert answers(traced()) == [("ab", True)]


def test_a_stream_whose_beginning_was_missed_gives_no_complete_answer(wire, traced):
    wire.stream(message("m2", taskId="t1"), chunk("t1", "the rest", append=True), moved("t1", "completed"))
    (answer,) = traced().results
    assert (answer.complete, answer.chain[0].revision) == (False, None)


def test_a_listing_ends_a_task_and_leaves_its_answer_for_later(ledger, wire, traced):
    listed = task("t1", "completed", note="All done.", history=[message("m1", terms={"revision": "1"})])
    wire.call("ListTasks", {}, {"tasks": [listed]})
    assert "only listed" in ledger.import_logs(wire.path).caveats[0].message
    assert (traced().status, answers(traced())) == ("completed", [])
    wire.call("GetTask", {"id": "t1", "historyLength": 0}, task("t1", "completed", "The answer."))
    assert [(each.text, each.late) for each in traced().results] == [("The answer.", None)]


def test_a_message_that_only_a_history_shows_goes_before_the_follow_up(wire, traced):
    sent = [message("m1", "First."), message("m2", "Second.", taskId="t1")]
    wire.send(sent[1], task("t1", "completed", "Done.", history=sent))
    trace = traced()
    assert [each.instructions for each in trace.revisions] == ["First.", "Second."]
    assert trace.results[0].chain[0].revision == 2


def test_a_server_that_goes_on_with_a_finished_task_loses_no_answer(wire, traced):
    wire.send(message("m1"), task("t1", "completed", "One."))
    wire.stream(
        message("m2", taskId="t1"), moved("t1", "working"), chunk("t1", "Two."), moved("t1", "completed")
    )
    trace = traced()
    assert [(each.text, each.chain[0].revision) for each in trace.results] == [("One.", 1), ("Two.", 2)]
    assert trace.status == "completed"


def test_the_order_of_arrival_beats_a_clock_that_runs_backward(wire, traced):
    wire.lines = 100
    wire.send(message("m1", "First."), task("t1", "input_required", note="Which?"))
    wire.lines = 0
    wire.send(message("m2", "Second.", taskId="t1"), task("t1", "completed", "Done."))
    assert [each.instructions for each in traced().revisions] == ["First.", "Second."]


def test_an_absurd_time_costs_nothing(wire, traced):
    wire.send(message("m1"), task("t1", "completed", "Done."))
    wire.path.write_text(wire.path.read_text().replace("2026", "9026", 1))
    assert answers(traced()) == [("Done.", True)]


def test_the_same_ids_on_other_servers_are_other_tasks(ledger, wire):
    for number, place in enumerate([{}, {"host": "two.test"}, {"path": "/other"}]):
        wire.send(message("m1", terms={"revision": number}), task("t1", "completed", f"A{number}"), **place)
    ledger.import_logs(wire.path)
    rows = ledger.connect().sql("SELECT host, text, late FROM results JOIN tasks USING (task) ORDER BY text")
    assert rows.fetchall() == [
        ("one.test", "A0", False),
        ("two.test", "A1", False),
        ("one.test/other", "A2", False),
    ]


def test_the_interfaces_of_one_card_are_one_server(wire, traced):
    card = {
        "name": "both",
        "supportedInterfaces": [{"url": f"https://one.test/{each}"} for each in ("rpc", "rest")],
    }
    wire.step(wire.http("GET", "/.well-known/agent-card.json"), "response", status=200, body=card)
    wire.send(message("m1"), task("t1", "working"), path="/rpc")
    wire.step(
        wire.http("GET", "/rest/tasks/t1"), "response", status=200, body=task("t1", "completed", "Done.")
    )
    assert (traced().agent, traced().results[0].chain[0].revision) == ("both", 1)


def test_data_and_files_are_described_without_a_signed_query(wire, traced):
    parts = [
        {"data": {"n": 1.0}},
        {"kind": "file", "file": {"name": "a.csv", "uri": "https://f.test/a?sig=1"}},
    ]
    wire.send(message("m1"), task("t1", "completed", artifacts=[{"artifactId": "a", "parts": parts}]))
    assert traced().results[0].text == '{"n": 1}\n[file a.csv: https://f.test/a]'


def test_a_parent_that_this_ledger_lacks_is_not_made_up(ledger, wire, traced):
    lead = ledger.task("lead", "Go.")
    wire.send(
        message("m1", terms={"parent": f"ledger1:{lead.id}:{'0' * 32}"}), task("t1", "completed", "Done.")
    )
    assert traced().results[0].chain[1].agent == "inferred-caller"
    assert ledger.trace(traced().parent).status == "unknown"


def test_a_peer_cannot_pass_its_claim_off_as_an_observation(ledger, wire, traced):
    terms = {"context": {"choice": "fresh", "basis": "observed"}}
    wire.send(message("m1", terms=terms), task("t1", "completed", "Done."))
    assert (traced().context.choice, traced().context.basis) == ("fresh", "declared")


def test_a_bad_term_is_reported_and_costs_no_other(ledger, wire):
    terms = {"revision": "7", "authority": {"effects": ["fly"]}}
    wire.send(message("m1", terms=terms), task("t1", "completed", "Done."))
    assert "authority.effects" in ledger.import_logs(wire.path).caveats[0].message
    assert ledger.trace("c1").revisions[0].label == "7"
    assert ("events-dropped",) in ledger.connect().sql("SELECT rule FROM findings").fetchall()


def test_an_error_keeps_its_cause_but_no_credential_that_it_quotes(ledger, wire):
    push = {"taskPushNotificationConfig": {"token": "teacake", "authentication": {"credentials": "biscuit"}}}
    asked = wire.ask(
        "SendMessage", {"message": message("m1"), "configuration": push}, Authorization="Basic scone"
    )
    wire.step(
        asked, "response", status=200, body={"error": {"code": -32602, "message": "teacake biscuit scone"}}
    )
    wire.step(wire.http("GET", "/tasks/t9"), "response", status=502, body="<html>")
    ledger.import_logs(wire.path)
    errors = ledger.connect().sql("SELECT error FROM events WHERE error IS NOT NULL ORDER BY position")
    assert errors.fetchall() == [("-32602:" + " [REDACTED:credential]" * 3,), ("HTTP 502",)]


def test_whatever_gives_no_event_is_reported_and_costs_nothing_else(ledger, wire):
    wire.ask("Dance", {})
    wire.step("lost", "event", body={})
    wire.call("GetTask", {"id": "t0"}, {"status": 3})
    wire.ask("SendMessage", {"message": message("m0")})
    wire.send(message("m1"), task("t1", "completed", "Done."))
    summary = ledger.import_logs(wire.path)
    assert summary.unrecognised == {"a2a request Dance": 1}
    assert [problem.line for problem in summary.problems] == [2, 4]
    assert "without a reply" in summary.caveats[0].message
    assert answers(ledger.trace("t1")) == [("Done.", True)]


def test_an_answer_that_was_edited_after_its_import_is_noticed(ledger, wire, traced):
    wire.send(message("m1"), task("t1", "completed", "Broken."))
    traced()
    wire.path.write_text(wire.path.read_text().replace("Broken.", "Fine."))
    assert ledger.import_logs(wire.path).changed == 1
    assert answers(ledger.trace("t1")) == [("Broken.", True)]


@pytest.mark.parametrize(
    "address", ["https://t0ken@files.example/a@b", "https://files.example/a@b#key=s3cret"]
)
def test_a_file_is_described_without_the_user_or_the_fragment_of_its_address(address):
    assert artifact_text({"a": [{"url": address}]}) == "[file: https://files.example/a@b]"
