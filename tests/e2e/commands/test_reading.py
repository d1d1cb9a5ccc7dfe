import os
import pty
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from ledger import READ_ONLY, Envelope
from support.command import EXECUTABLE
from support.events import answered, append, at, delegation, event, told
from support.manual import ROOT

HOSTILE = "[bold red]x[/] :smile: \x1b[2J\x1b]0;title\x07 \x9b1m \u202e\r\nLATE forged"


@pytest.fixture
def late_child(ledger):
    lead = ledger.task("lead", "The input is comma-separated.")
    child = lead.spawn("reviewer", "Check the comma handling.", context="fresh", authority=READ_ONLY)
    lead.revise("Change: it is semicolon-separated.")
    with child.tool("read_file", {"path": "parser.py"}, effect="read"):
        pass
    lead.receive(child.finish(Envelope(assessment="Commas are handled.")))
    return child.id


def on_a_terminal(cli, *arguments, **environment):
    ours, theirs = pty.openpty()
    command = [EXECUTABLE, *arguments]
    with subprocess.Popen(command, stdout=theirs, env=cli.environment | {"TERM": "xterm"} | environment):
        os.close(theirs)
        chunks = []
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            try:
                while chunk := terminal.read(65536):
                    chunks.append(chunk)
            except OSError:  # How Linux says that the other end has closed.
                pass
    return b"".join(chunks).decode()


def test_a_trace_says_first_what_is_late_and_why(cli, late_child):
    printed = cli("trace", late_child[:6]).stdout
    assert printed.splitlines()[:12] == [
        'LATE  "Commas are handled."                                                   #8',
        "      This answer of reviewer is late: it was asked under revision 1 of      #10",
        "      lead's instructions and delivered under revision 2.",
        "",
        "      Asked under",
        '        1  "The input is comma-separated."                                    #1',
        "      The human said in between",
        '        2  "Change: it is semicolon-separated."                               #5',
        "",
        "      Give it a verdict (applicable, needs-revision or superseded):",
        '      ledger reconcile "#8" VERDICT --reason "…"',
        "",
    ]
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert {
        "Context fresh (declared) #2",
        "Declared effects: read; writes: none #2",
        "Effective unknown",
    } < set(rows)
    assert 'ok read_file (read) {"path": "parser.py"} #6' in rows


def test_the_json_has_the_contracted_shape(cli, late_child):
    top, listed = cli.json("tasks")
    assert (
        listed.items()
        >= {"task": late_child, "parent": top["task"], "agent": "reviewer", "runtime": "python"}.items()
    )
    (child,) = cli.json("trace", top["task"])["children"]
    assert (
        child.items()
        >= {"task": late_child, "parent": top["task"], "status": "completed", "children": []}.items()
    )
    assert child["context"].items() >= {"choice": "fresh", "basis": "declared"}.items()
    assert (child["authority"]["declared"]["effects"], child["authority"]["effective"]["basis"]) == (
        ["read"],
        "unknown",
    )
    assert (
        child["revisions"][0].items()
        >= {"number": 1, "instructions_state": "readable", "parent_revision": 1}.items()
    )
    assert child["tool_calls"][0].items() >= {"tool": "read_file", "outcome": "ok", "revision": 1}.items()
    (result,) = child["results"]
    facts = {
        "position": 8,
        "complete": True,
        "delivered": True,
        "late": True,
        "late_basis": "observed",
        "verdict": None,
    }
    assert result.items() >= facts.items()
    assert [(link["revision"], link["in_force"], link["instructions"]) for link in result["chain"]] == [
        (1, 1, "Check the comma handling."),
        (1, 2, "The input is comma-separated."),
    ]


def test_a_verdict_from_the_command_line_shows_in_the_trace(cli, late_child):
    cli("reconcile", "#8", "needs-revision", "--reason", "The separator changed.", "--by", "auditor")
    printed = " ".join(cli("trace", late_child).stdout.split())
    assert "Verdict: needs revision, by auditor against revision 2" in printed
    assert "ledger reconcile" not in printed


def test_recorded_text_stays_text_and_fits_80_columns(cli, ledger):
    long = "漢字" * 100 + "x" * 300 + " the end"
    lead = ledger.task(HOSTILE, HOSTILE, project=HOSTILE, label=HOSTILE)
    lead.revise(long)
    with lead.tool(HOSTILE, HOSTILE, targets=[HOSTILE]) as call:
        call.output = call.error = HOSTILE
    lead.finish(HOSTILE)
    printed = {
        name: cli(*arguments).stdout
        for name, arguments in {
            "short": ["trace", lead.id],
            "full": ["trace", lead.id, "--full"],
            "tasks": ["tasks"],
            "turns": ["turns", lead.id],
            "turn": ["turns", lead.id, 1],
            "show": ["show", 1],
        }.items()
    }
    for text in printed.values():
        assert "[bold red]x[/]" in text
        assert all(
            line.isprintable() and cell_len(line) <= 80 and not line.startswith("LATE")
            for line in text.split("\n")
        )
    assert r":smile: \x1b[2J" in printed["short"]
    assert "the end" in printed["full"] and "the end" not in printed["short"]
    assert "more characters" in printed["short"]


def test_a_terminal_gets_colour_unless_no_color_is_set(cli, late_child):
    assert "\x1b[1;31mLATE" in on_a_terminal(cli, "trace", late_child)
    assert "\x1b" not in on_a_terminal(cli, "trace", late_child, NO_COLOR="1")


def test_a_closed_pipe_is_no_error_message(cli, ledger):
    append(ledger, *(told("top") for _ in range(3000)))
    for flag in ("--full", "--json"):
        piped = subprocess.run(
            f"'{EXECUTABLE}' trace top {flag} | head -c 5",
            shell=True,
            env=cli.environment,
            capture_output=True,
        )
        assert (len(piped.stdout), piped.stderr) == (5, b"")


def test_doubt_is_shown_as_doubt(cli, ledger):
    append(
        ledger,
        told("top"),
        *delegation("top", "child"),
        answered("child", delivery_tracked=False),
        told("top"),
    )
    printed = " ".join(cli("trace", "child").stdout.split())
    assert printed.startswith("LATE?") and "cannot say whether or when it was delivered" in printed


def test_results_that_wait_for_a_verdict_come_first_and_an_ok_raises_no_alarm(cli, ledger):
    append(
        ledger,
        told("top"),
        *delegation("top", "waits"),
        answered("waits", text="Open."),
        told("top", "Tabs."),
    )
    append(ledger, *delegation("top", "calm"), answered("calm", "calm-1"), told("top", "ok"))
    assert [(task.task, task.unreconciled) for task in ledger.tasks(late=True)] == [("waits", 1), ("calm", 0)]
    printed = cli("trace", "top").stdout
    assert printed.startswith('LATE  "Open."') and printed.count("ledger reconcile") == 1
    assert "needs no verdict" in printed


def test_until_a_date_includes_that_day(cli, ledger):
    append(ledger, event("task.started", "top", time=at(30)))
    assert len(cli.json("tasks", "--since", "2026/1/1", "--until", "2026-01-01", TZ="UTC")) == 1
    assert "No task matches" in cli("tasks", "--since", "2026-01-01T00:01Z").stdout


def test_evidence_comes_back_byte_for_byte(cli, ledger):
    digest = ledger.task("lead", "Work.").evidence("one\ntwo \x1b[2J").digest
    assert cli("evidence", digest).stdout == "one\ntwo \x1b[2J"
    assert "\x1b" not in on_a_terminal(cli, "evidence", digest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trace", "zzz"], "no task's id begins with 'zzz'"),
        (["show", "99999999999999999999"], "positions run from 0 to 10"),
        (["reconcile", "#1", "superseded", "--reason", "x"], "entry 1 is a task.revised, not a result"),
        (["reconcile", "8", "fine", "--reason", "x"], "applicable, needs-revision"),
        (["tasks", "--since", "01/02/2026"], "is not a date"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, late_child, arguments, message):
    assert message in cli(*arguments, status=2).stderr


def test_home_can_be_given_before_or_after_the_command(cli, late_child, home, tmp_path):
    elsewhere = {"LEDGER_HOME": str(tmp_path)}
    assert (
        len(cli.json("--home", home, "tasks", **elsewhere))
        == len(cli.json("tasks", "--home", home, **elsewhere))
        == 2
    )


@pytest.mark.parametrize(
    "command", [["tasks"], ["trace", "top"], ["turns", "top"], ["search", "work"], ["audit"], ["status"]]
)
def test_a_current_read_loads_neither_duckdb_nor_sqlmodel(cli, ledger, command):
    append(ledger, told("top"))
    cli(*command)
    loaded = {
        line.split("|")[-1].strip() for line in cli(*command, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    }
    assert "sqlite3" in loaded and not {"duckdb", "sqlmodel"} & loaded


def test_a_slip_gets_a_hint_at_what_was_meant(cli, tmp_path):
    assert "no tasks yet" in cli("tasks", "--late").stdout
    assert "ledger demo" in cli("import").stdout
    cli("import", ROOT / "examples/logs")
    assert "`ledger show 26`" in cli("trace", 26, status=2).stderr
    assert "it is about is #26" in cli("reconcile", 32, "applicable", "--reason", "x", status=2).stderr
    assert cli.environment["LEDGER_HOME"] in cli("token", "list").stdout
    (anothers := tmp_path / "other.checkpoint").write_text(
        cli("checkpoint", "--home", tmp_path / "other").stdout
    )
    assert "It may be another ledger's" in cli("verify", "--checkpoint", anothers, status=1).stdout


def test_help_loads_no_database():
    program = "import sys, ledger_cli.app; print({'duckdb', 'sqlmodel', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_overview_begins_with_import_tasks_and_trace(cli):
    overview = cli("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)[:3] == ["import", "tasks", "trace"]
    assert cli(status=2).stdout == overview


def test_trace_loads_neither_the_recorder_nor_the_readers(cli, late_child):
    loaded = cli("trace", late_child, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "ledger.chain.trace" in loaded
    assert (
        re.findall(r"ledger\.(?:sources\.(?:transcript|otlp)|ingest|integrity)|jinja2|requests", loaded) == []
    )


def test_only_a_question_about_cost_loads_the_price_list(cli):
    def loads_prices(query):
        return "genai_prices" in cli("query", query, PYTHONPROFILEIMPORTTIME="1").stderr

    assert (loads_prices("tokens"), loads_prices("cost")) == (False, True)
