"""Which tasks a period and the other filters keep. The read model and the views must agree."""

import json
from datetime import UTC, datetime

import pytest

from ledger import NotFound
from ledger.chain import duck
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse
from ledger.events.parsing import KINDS
from ledger.readmodel.model import read
from ledger.server.pages.activity import activity
from support.events import answered, append, delegation, event, saw, told

MONDAY, TUESDAY, WEDNESDAY = (datetime(2026, 3, day, tzinfo=UTC) for day in (2, 3, 4))
BEFORE_MIDNIGHT, AFTER_MIDNIGHT = "2026-03-02T23:50:00Z", "2026-03-03T00:10:00Z"


def at_work(ledger, **filters):
    listed = sorted(each.task for each in ledger.tasks(**filters))
    with Warehouse(ledger._log, Scope(**filters)) as views:
        assert [row["task"] for row in views.rows("SELECT task FROM scope WHERE active ORDER BY 1")] == listed
    return listed


@pytest.fixture
def evening(ledger):
    events = (
        event("task.started", "lead", runtime="codex", project="/shop", person="pat"),
        told("lead", "Migrate the prices.", id="brief"),
        *delegation("lead", "kid"),
        event("tool.called", "lead", id="call", tool="bash"),
        answered("kid"),
    )
    append(ledger, *(each | {"time": BEFORE_MIDNIGHT} for each in events))


@pytest.fixture
def night(ledger, evening):
    append(ledger, event("tool.called", "lead", tool="bash", arguments="make prices", time=AFTER_MIDNIGHT))


@pytest.mark.parametrize(
    "work",
    [
        event("tool.called", "lead", tool="bash"),
        event("tool.returned", "lead", call="call", outcome="ok"),
        event("usage.recorded", "lead", input_tokens=1),
        saw("lead"),
    ],
    ids=lambda work: work["kind"],
)
def test_any_work_after_midnight_puts_a_task_in_that_day(ledger, evening, work):
    append(ledger, work | {"time": AFTER_MIDNIGHT})
    assert at_work(ledger, since=TUESDAY) == ["lead"]
    assert at_work(ledger, until=TUESDAY) == ["kid", "lead"]
    assert at_work(ledger, since=WEDNESDAY) == []


def test_every_command_finds_the_call_after_midnight(cli, night, tmp_path):
    day = "--since", "2026-03-03", "--until", "2026-03-03"
    assert [each["task"] for each in cli.json("tasks", *day)] == ["lead"]
    assert cli.json("audit", *day)["tasks"] == 1
    figures = cli.json("report", *day)["figures"]
    assert (figures["tasks"]["value"], figures["calls"]["value"]) == (1, 1)
    assert [each["tasks"] for each in cli.json("query", "tokens", *day)] == [1]
    assert "make prices" in cli("export", "jsonl", *day).stdout
    assert "to 2026-03-03 00:10" in cli("tasks", "--since", "2026-04").stderr


def test_what_is_added_afterwards_is_no_work(ledger, cli, night, tmp_path):
    def times():
        report = ledger.report()
        chart = read(ledger._log, ledger._engine, activity)
        assert chart == report.activity
        return chart, report.sources[0].last, [each["newest"] for each in cli.json("status")["sources"]]

    before = times()
    ledger.bundle(tmp_path / "task.zip", "lead")
    ledger.erase(matching="make prices", reason="Asked.")
    append(
        ledger,
        event("hold.placed", "lead", reason="A dispute."),
        event("hold.released", "lead", reason="Settled."),
        event("finding.acknowledged", "lead", finding="f", rule="late-result", reason="Seen."),
        event("result.reconciled", "lead", result="r", verdict="applicable", author="human"),
        event("revision.withdrawn", "lead", revision="brief", reason="Wrong."),
        event("source.changed", "lead", event="call"),
        event("source.damaged", "lead"),
        event("events.dropped", "lead", count=1),
        event("task.described", "lead", model="m", after_the_fact=True),
    )
    assert times() == before
    assert at_work(ledger, since=WEDNESDAY) == []
    assert "Work on record: None" in ledger.report(since=WEDNESDAY).as_markdown()
    with pytest.raises(NotFound, match="no task was at work"):
        ledger.bundle(tmp_path / "pack.zip", since=WEDNESDAY)


def test_each_kind_is_known_to_be_work_or_not():
    """A new kind fails here until somebody has decided."""
    with duck.connect() as connection:
        others = connection.execute(
            "SELECT list(kind) FROM unnest(?) AS kinds(kind) WHERE NOT is_agents_work(kind, NULL)", [[*KINDS]]
        ).fetchone()[0]
    assert set(others) == {
        *("bundle.sealed", "content.erased", "hold.placed", "hold.released", "evidence.kept"),
        *("finding.acknowledged", "result.reconciled", "revision.withdrawn", "event.retracted"),
        *("source.changed", "source.damaged", "source.reread", "events.dropped", "finding.reopened"),
        *("entry.confirmed", "task.handed_over"),
    }


def test_a_task_without_times_is_at_work_while_its_work_is_recorded(ledger):
    append(ledger, told("lead", time=None))
    between = datetime.now(UTC)
    append(ledger, event("hold.placed", "lead", reason="A dispute."))
    assert (at_work(ledger, until=between), at_work(ledger, since=between)) == (["lead"], [])
    append(ledger, event("tool.called", "lead", tool="bash", time=None))
    append(ledger, event("task.spawned", "lead", child="unseen", time=None))
    assert at_work(ledger, since=between) == ["lead", "unseen"]


def test_a_task_that_is_only_named_lies_in_no_period(ledger):
    append(ledger, event("task.started", "orphan", parent="lost", time=BEFORE_MIDNIGHT))
    assert at_work(ledger) == ["lost", "orphan"]
    assert at_work(ledger, since=MONDAY) == ["orphan"]


def test_an_entry_without_a_time_counts_while_its_task_was_at_work(ledger, cli, evening):
    append(ledger, event("tool.called", "kid", tool="grep", arguments="needle", time=None))
    for period, count in (("--until", "2026-03-02"), 1), (("--since", "2026-03-03"), 0):
        assert cli.json("search", "needle", *period)["total"] == count
        assert json.dumps(cli.json("query", "tool-failures", *period)).count("grep") == count


def test_a_search_says_what_its_period_leaves_out(cli, night):
    found = cli.json("search", "prices", "--since", "2026-03-03")
    assert ([hit["found_in"] for hit in found["hits"]], found["outside_period"]) == (["call"], 1)
    assert cli("search", "migrate", "--since", "2026-03-03").stdout.splitlines() == [
        "No instruction, definition, call, output or answer in the period has this text.",
        "Outside the period: 1 hit. Leave out --since and --until to see all.",
    ]


@pytest.mark.parametrize(("name", "value"), [("runtime", "Codex"), ("project", "shop/"), ("person", "pat")])
def test_a_child_that_names_none_goes_with_its_parent(ledger, evening, name, value):
    append(
        ledger,
        *delegation("kid", "grandchild"),
        *delegation("lead", "remote"),
        event("task.started", "remote", parent="lead", **{name: "other"}),
        *delegation("remote", "helper"),
        told("stranger"),
    )
    assert at_work(ledger, **{name: value}) == ["grandchild", "kid", "lead"]
    assert at_work(ledger, **{name: "other"}) == ["helper", "remote"]


def test_a_runtime_filter_keeps_the_late_answer_of_such_a_child(ledger, evening):
    append(ledger, told("lead", "Use euros."), saw("lead"))
    assert ledger.report(runtime="codex").rules["late-result"].open == 1
    assert "Be kid." in ledger.report(runtime="codex").as_markdown()
