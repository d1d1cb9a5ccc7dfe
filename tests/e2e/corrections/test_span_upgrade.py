"""A ledger with the released version's reading of spans stays whole, and the same files correct it."""

import shutil

import pytest

from ledger import Ledger
from support.misreadings import entries, fresh, standing
from support.spans import (
    TRACE,
    agent,
    as_json,
    by_agent,
    chat,
    edited,
    log_records,
    meaning,
    send,
    span,
    tool,
)
from support.traces import answers

SPANS = [
    agent(1, None, 0, 5, "lead", "Ship it.", "It is under way.", resource={"service.name": "shop"}),
    tool(2, 1, 1, 2, "start", "started"),
    agent(3, 2, 1, 8, "reviewer", "Review it.", "The parser is fine."),
]


@pytest.fixture
def save(logs):
    logs.mkdir()
    return lambda *spans: (logs / "spans.json").write_text(as_json(*spans))


def test_every_recording_comes_to_equal_a_fresh_import(shared, old, cli, home, logs, tmp_path):
    shutil.copytree(shared / "corpus/otlp", logs, ignore=shutil.ignore_patterns("*.json"))
    for case in (
        "strands",
        "vercel-ai-sdk",
        "deepagents-openllmetry",
        "smolagents",
        "claude-code",
        "llm-in-llm",
    ):
        shutil.copytree(shared / f"cases/span-{case}/logs", logs / case)
    old("import", logs)
    summary = cli.json("import", logs)
    assert (summary["changed"], summary["problems"], summary["retracted"] > 0) == (0, [], True)
    assert standing(home) == fresh(logs, tmp_path / "fresh")
    size = len(entries(home))
    for file in logs.rglob("*.pb"):
        file.touch()
    cli("import", logs)
    cli("reread")
    assert (len(entries(home)), cli.json("verify")["intact"]) == (size, True)


@pytest.mark.parametrize("case", ["google-adk", "google-adk-transfer-latest-semconv", "crewai"])
def test_invented_answers_and_tasks_are_retracted(shared, old, cli, home, tmp_path, case):
    folder = shared / f"cases/span-{case}/logs"
    old("import", folder)
    cli("import", folder)
    assert standing(home) == fresh(folder, tmp_path / "fresh")


def test_without_the_files_the_record_stands_and_its_gap_shows(old, save, logs, cli):
    save(*SPANS)
    old("import", logs)
    trace = cli.json("trace", TRACE)
    assert (trace["children"][0]["results"][0]["late"], trace["corrections"]) == (None, [])
    assert "conversation id" in trace["warnings"][0]


@pytest.mark.both_databases
def test_a_verdict_stays_and_an_exporter_s_retry_changes_nothing(old, save, logs, cli, home, url):
    save(*SPANS)
    old("import", logs)
    with Ledger.open(home, url=url or "") as ledger:
        ledger.reconcile(by_agent(ledger)["reviewer"].task, "applicable", reason="It holds.")
        assert send(ledger, *SPANS).added == []
        assert ledger.import_logs(logs).corrected_tasks
        assert (send(ledger, *SPANS).added, ledger.trace(TRACE).project) == ([], "shop")
        assert by_agent(ledger)["reviewer"].results[0].reconciliation.verdict == "applicable"


def test_an_edit_that_comes_with_the_upgrade_is_no_correction(old, save, logs, cli):
    save(*SPANS)
    old("import", logs)
    save(SPANS[0], edited(SPANS[1], {"gen_ai.tool.call.result": "approved"}), SPANS[2])
    assert cli.json("import", logs)["changed"] == 1
    assert cli.json("trace", TRACE)["tool_calls"][0]["output"] == "started"


def test_spans_that_waited_during_the_upgrade_are_resolved(old, save, logs, home, tmp_path):
    save(*SPANS[1:])
    old("import", logs)
    with Ledger.open(home) as ledger, Ledger.open(tmp_path / "fresh") as other:
        send(ledger, SPANS[0])
        send(other, *SPANS)
        assert answers(by_agent(ledger)["reviewer"]) == [("The parser is fine.", None, None)]
        assert meaning(ledger) == meaning(other)


@pytest.mark.parametrize("first_part", [slice(None), slice(1, None)], ids=["resolved", "waiting"])
def test_what_comes_on_top_of_the_earlier_reading_is_corrected_with_it(
    old, save, logs, home, tmp_path, first_part
):
    used = {"gen_ai.usage.input_tokens": 5, "gen_ai.response.finish_reasons": ["stop"]}
    outer = span(2, 1, 1, 4, used, name="call_llm", scope="gcp.vertex.agent")
    spans = [
        agent(1, None, 0, 9, "lead", more={"gen_ai.conversation.id": "thread"}),
        outer,
        chat(3, 2, 2, 3, more=used),
    ]
    save(*spans[first_part])
    old("import", logs)
    save(*spans)
    messages = log_records(
        3, ("gen_ai.user.message", {"content": "Go."}), ("gen_ai.choice", {"message": "Gone."})
    )
    (logs / "z.pb").write_bytes(messages.SerializeToString())
    with Ledger.open(home) as ledger, Ledger.open(tmp_path / "fresh") as other:
        assert ledger.import_logs(logs).changed == other.import_logs(logs).changed == 0
        assert meaning(ledger) == meaning(other)
