"""The text of `ledger tasks`."""

from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from rich.cells import cell_len

from ledger_cli import terminal
from support.events import answered, append, at, delegation, event, saw, told


@pytest.fixture
def family(ledger):
    events = [
        event("task.started", "lead", agent="main", runtime="codex", project="/shop"),
        event("task.described", "lead", title="Swiss prices"),
        told("lead", "Price it."),
        event("task.spawned", "lead", child="boss", agent="manager", purpose="Have it drafted"),
        told("boss"),
        *delegation("boss", "kid"),
        *delegation("lead", "other"),
        event("task.ended", "other", status="failed"),
        told("lead", "Use CHF."),
    ]
    later = answered("kid"), event("task.ended", "kid", status="completed"), saw("boss")
    append(ledger, *(each | {"time": at(second)} for second, each in enumerate((*events, *later))))


def test_a_top_task_says_what_needs_attention_below_it(cli, family):
    assert cli("tasks").stdout.splitlines() == [
        "lead      Swiss prices                                           no end recorded",
        "          2026-01-01 00:00  codex  2 turns  /shop",
        "          Below it: 1 late result waits for a verdict, 1 task failed",
        "boss      └ manager: Have it drafted                             no end recorded",
        "kid         └ kid: Be kid.                                             completed",
        "              1 late result waits for a verdict",
        "other     └ other: Be other.                                              failed",
        "",
        "4 tasks, 1 late result, 1 waiting for a verdict.",
    ]
    assert cli.json("tasks")[0]["status"] == "running"
    assert "Price it." in cli("tasks", "--full").stdout


@pytest.mark.parametrize("options", [["--late"], ["--agent", "kid"]])
def test_a_filter_shows_the_parents_in_text_and_not_in_json(cli, family, options):
    lines = cli("tasks", *options).stdout.splitlines()
    assert [line.split()[0] for line in lines[:-1] if line[:1].strip()] == ["lead", "boss", "kid"]
    assert lines[-1] == "1 task, 1 late result, 1 waiting for a verdict."
    assert [task["task"] for task in cli.json("tasks", *options)] == ["kid"]


def test_a_call_below_keeps_a_task_running(cli, ledger, family):
    append(ledger, event("tool.called", "boss", tool="read", time=datetime.now(UTC).isoformat()))
    assert [line.split()[0] for line in cli("tasks").stdout.splitlines() if "running" in line] == [
        "lead",
        "boss",
    ]
    assert "running, as far as the log knows" in cli("trace", "lead").stdout


def test_the_limit_cuts_between_families_and_keeps_what_needs_attention(cli, ledger):
    append(ledger, *(told(f"t{each}", time=at(0)) for each in range(100, 200)), told("lead"))
    append(
        ledger,
        *delegation("lead", "boss"),
        *delegation("boss", "bad"),
        event("task.ended", "bad", status="failed"),
    )
    append(ledger, *(each for number in range(100, 250) for each in delegation("lead", f"k{number}")))
    printed = cli("tasks").stdout
    assert [line.split()[0] for line in printed.splitlines()[:-2] if line[:1].strip()] == [
        *(f"t{each}" for each in range(113, 200)),
        *("lead", "boss", "bad"),
        *(f"k{each}" for each in range(240, 250)),
    ]
    assert "… 140 more tasks" in printed and "Not shown: 13 older tasks" in printed


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("command", [["tasks"], ["tasks", "--full"], ["turns", "top"], ["turns", "top", "1"]])
def test_it_fits_the_width(cli, ledger, family, width, command):
    long = "漢字\x1b[2J\n" * 30
    append(ledger, event("task.started", "top", agent=long, project=f"/{long}"), told("top", long))
    append(ledger, event("task.started", "t2", agent="main", runtime=long), told("t" * 200))
    append(ledger, event("task.described", "top", title=long))
    for parent, child in zip(["top", *"abcdef"], "abcdefg", strict=False):
        append(
            ledger, event("task.spawned", parent, child=child, agent=long, purpose=long), told(child, long)
        )
    with patch.object(terminal, "_PIPED_WIDTH", width):
        lines = cli(*command).stdout.splitlines()
    assert [line for line in lines if cell_len(line) > width or not line.isprintable()] == []
