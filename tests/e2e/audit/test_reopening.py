"""Correcting and reopening acknowledgements on the command line, and that every reader agrees."""

import json

import pytest

from support.events import append, event
from support.pages import late_result

WHOLE_LOG = ("--since", "2000-01-01")  # With a period, the SQL runs in place of the read model.


@pytest.fixture
def finding(cli, ledger):
    """The id of an acknowledged finding of high severity."""
    late_result(ledger, "lead")
    (acknowledged,) = cli.json("acknowledge", "--rule", "late-result", "--reason", "Knwon.", "--by", "Ada")[
        "acknowledged"
    ]
    return acknowledged


def assert_everywhere(cli, ledger, finding, because):
    """`because` is None for a finding that is open."""
    expected, status = [because] * bool(because), int(not because)
    for options in ((), WHOLE_LOG):
        audit = cli.json("audit", *options, status=status)
        assert [each["acknowledged_because"] for each in audit["acknowledged"]] == expected
        assert (finding in [each["finding"] for each in audit["findings"]]) == (not because)
    results = json.loads(cli("audit", "--sarif", status=status).stdout)["runs"][0]["results"]
    assert [each["justification"] for result in results for each in result["suppressions"]] == expected
    assert [each.because for each in ledger.report().acknowledgements] == expected
    closed = cli.json("query", "SELECT finding FROM findings WHERE acknowledged_position IS NOT NULL")
    assert closed == [{"finding": finding}] * bool(because)


@pytest.mark.both_databases
def test_every_reader_follows_a_correction_a_reopening_and_a_new_acknowledgement(cli, ledger, finding):
    for options, reason, because in (
        (["--correct"], "Known.", "Known."),
        (["--reopen"], "Not harmless.", None),
        ([], "Mended.", "Mended."),
    ):
        cli("acknowledge", finding[:6], *options, "--reason", reason, "--by", "Bo")
        assert_everywhere(cli, ledger, finding, because)
    assert [
        (each["outcome"], each["person"], each["reason"]) for each in cli.json("acknowledge", "--history")
    ] == [
        ("acknowledged", "Ada", "Knwon."),
        ("corrected", "Bo", "Known."),
        ("reopened", "Bo", "Not harmless."),
        ("acknowledged", "Bo", "Mended."),
    ]
    assert ledger.verify().intact


def test_a_retracted_acknowledgement_closes_nothing_and_stays_in_the_history(cli, ledger, finding):
    entry = ledger.entry(ledger.audit().acknowledged[0].acknowledged_position)["entry"]
    append(ledger, event("event.retracted", entry["task"], event=entry["id"], reason="A slip."))
    assert_everywhere(cli, ledger, finding, None)
    printed = cli("acknowledge", finding, "--history").stdout
    assert "(retracted)" in printed and "Knwon." in printed


def test_an_acknowledgement_outlasts_the_verdict_that_ends_its_finding(cli, ledger, finding):
    ledger.reconcile("lead-result", "superseded", reason="Tabs now.")
    (past,) = cli.json("audit")["past_acknowledgements"]
    assert (
        past.items()
        >= {"finding": finding, "acknowledged_by": "Ada", "acknowledged_because": "Knwon."}.items()
    )
    assert cli.json("audit", *WHOLE_LOG)["past_acknowledgements"] == [past]
    assert "no longer found: 1" in cli("audit").stdout

    assert "no longer give 1" in cli("acknowledge", finding, "--reopen", "--reason", "?", "--dry-run").stdout
    assert cli.json("acknowledge", finding, "--reopen", "--reason", "Moot.")["reopened"] == [finding]
    assert [cli.json("audit", *options)["past_acknowledgements"] for options in ((), WHOLE_LOG)] == [[], []]


def test_nothing_is_recorded_by_a_dry_run_or_without_the_right_flag(cli, ledger, finding):
    assert (
        "Would reopen 1 finding"
        in cli("acknowledge", "--all", "--reopen", "--reason", "?", "--dry-run").stdout
    )
    assert "add --correct or --reopen" in cli("acknowledge", finding, "--reason", "Other.").stdout
    assert "give --reason" in cli("acknowledge", finding, "--reopen", status=2).stderr
    assert (
        "only one of"
        in cli("acknowledge", finding, "--reopen", "--correct", "--reason", "?", status=2).stderr
    )
    assert len(cli.json("acknowledge", "--history")) == 1
