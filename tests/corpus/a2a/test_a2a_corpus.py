import json

import pytest

from ledger import Ledger

SCENARIOS = "send-get stream input-required cancel late-result rest-cancel rest-input-required v03-session"
STATUS = {"completed": "completed", "canceled": "interrupted"}


@pytest.fixture(scope="module")
def corpus(shared, tmp_path_factory):
    with Ledger.open(tmp_path_factory.mktemp("a2a")) as ledger:
        summary = ledger.import_logs(shared / "corpus/a2a")
        assert (summary.problems, summary.caveats, summary.unrecognised) == ([], [], {})
        yield ledger


def truth_of(shared, scenario):
    return json.loads((shared / "corpus/a2a" / scenario / "truth.json").read_text())


@pytest.mark.parametrize("scenario", SCENARIOS.split())
def test_each_task_agrees_with_the_agents_own_account(corpus, shared, scenario):
    truth = truth_of(shared, scenario)
    for task in truth["tasks"]:
        trace = corpus.trace(task["task_id"])
        assert (trace.agent, trace.status) == (truth["agent"], STATUS[task["states"][-1]])
        assert [each.instructions for each in trace.revisions] == [
            each["text"] for each in task["instructions"]
        ]
        questions = task["states"].count("input-required")
        answers = trace.results[questions:]
        assert [each.text for each in answers] == list(task["artifacts"].values())
        for answer in answers:
            assert answer.complete is (task["states"][-1] == "completed")
            assert answer.chain[0].instructions == task["instructions"][-1]["text"]
            assert (answer.late is True) == (task["task_id"] in truth.get("stale_task_ids", ()))
            assert answer.delivered is None


def test_the_corpus_has_one_late_result_and_no_context_choice_or_authority(corpus):
    views = corpus.connect()
    assert views.sql("SELECT text FROM results WHERE late").fetchall() == [("Correct for commas.",)]
    assert views.sql("SELECT DISTINCT context, declared, effective FROM tasks").fetchall() == [(None,) * 3]
    assert views.sql("SELECT DISTINCT label FROM revisions ORDER BY 1").fetchall() == [
        ("1",),
        ("2",),
        (None,),
    ]


def test_task_context_and_trace_ids_stay_apart_and_a_reference_is_no_parent(corpus, shared):
    truth = truth_of(shared, "late-result")["tasks"]
    rows = corpus.connect().sql(
        "SELECT source_id, conversation, trace_id, parent FROM events"
        " WHERE kind = 'task.started' AND trace_id IS NOT NULL ORDER BY position"
    )
    first, second = rows.fetchall()
    assert [first[:2], second[:2]] == [(task["task_id"], task["context_id"]) for task in truth]
    assert first[2] != second[2]
    assert first[3] == second[3] == corpus.trace(truth[0]["context_id"]).task


def test_errors_and_direct_replies_are_kept(corpus, shared):
    views = corpus.connect()
    errors = sum(len(truth_of(shared, each).get("errors", ())) for each in SCENARIOS.split())
    assert views.sql("SELECT count(*) FROM tool_calls WHERE outcome = 'error'").fetchall() == [(errors,)]
    (direct,) = truth_of(shared, "send-get")["direct_replies"]
    pairs = views.sql("SELECT instructions, text FROM results JOIN revisions USING (task, revision)")
    assert (direct["asked"], direct["reply"]) in pairs.fetchall()


@pytest.mark.parametrize("scenario", ["late-result", "v03-session"])
def test_a_capture_imported_while_it_grows_ends_as_one_imported_whole(shared, tmp_path, scenario):
    wire, growing = shared / "corpus/a2a" / scenario / "wire.jsonl", tmp_path / "wire.jsonl"
    data, facts = wire.read_bytes(), "SELECT * EXCLUDE (position, recorded, source) FROM events ORDER BY id"
    with Ledger.open(tmp_path / "a") as stepwise, Ledger.open(tmp_path / "b") as whole:
        for size in [*range(data.index(b"\n") + 1, len(data), 500), len(data)]:
            growing.write_bytes(data[:size])
            summary = stepwise.import_logs(growing)
            assert (summary.problems, summary.changed) == ([], 0)
        whole.import_logs(wire)
        assert stepwise.import_logs(wire).added == 0
        assert stepwise.connect().sql(facts).fetchall() == whole.connect().sql(facts).fetchall()
