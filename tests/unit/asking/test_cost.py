import json
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

from ledger import InvalidQuery
from ledger.analytics.costs import task_costs
from ledger.analytics.prices import Tokens, price
from ledger.chain.engine import Engine
from ledger.store import Log
from support.events import answered, append, delegation, event, saw, told

HAIKU = (
    "claude-haiku-4-5"  # For a million tokens: $1, read $0.10, written $1.25 or for an hour $2, output $5.
)
MILLION = 1_000_000
WINTER, SUMMER = datetime(2026, 2, 1, tzinfo=UTC), datetime(2026, 7, 1, 20, tzinfo=UTC)


def spent(task, dollars, **fields):
    counts = {"output_tokens": 0, "cached_tokens": 0, "cache_write_tokens": 0}
    return event(
        "usage.recorded", task, **{"model": HAIKU, "input_tokens": dollars * MILLION, **counts, **fields}
    )


def costs(run, by, columns, *filters):
    rows = json.loads(run("query", "cost", "--param", f"by={by}", "--json", *filters))
    found = {row["name"]: tuple(row[column] for column in columns.split()) for row in rows}
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


@pytest.mark.parametrize("model", [HAIKU, "claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat"])
@pytest.mark.parametrize("size", [200_000, 200_001, 900_000])
@pytest.mark.parametrize("time", [WINTER, SUMMER])
def test_a_price_equals_the_librarys(model, size, time):
    cache = {"cache_read_tokens": 50_000, "cache_write_tokens": 7000, "cache_write_1h_tokens": 3000}
    expected = calc_price(
        Usage(input_tokens=size, output_tokens=11, **cache), model, genai_request_timestamp=time
    )
    assert price(model, Tokens(size, *cache.values(), 11), time).usd == expected.total_price


def test_a_price_depends_on_the_date_and_on_the_size_of_one_request():
    large = Tokens(MILLION, 0, 0, 0, 0)
    assert [price("claude-opus-4-6", large, time).usd for time in (WINTER, SUMMER)] == [10, 5]
    assert price("claude-opus-4-6", large, WINTER, is_one_request=False).usd == 5


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        *(
            (model, "1")
            for model in ("anthropic/claude-haiku-4-5", "anthropic:claude-haiku-4-5", "Claude-Haiku-4-5")
        ),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", "1"),
        ("models/gemini-2.5-flash", "0.3"),
        *((model, None) for model in ("haiku", "my-own", "ollama/my-own", "/")),
    ],
)
def test_a_model_is_found_under_its_providers_name(model, dollars):
    assert price(model, Tokens(MILLION, 0, 0, 0, 0), WINTER).usd == (dollars and Decimal(dollars))


def test_cache_reads_and_writes_are_apart(ledger, run):
    cache = {
        "cached_tokens": 4 * MILLION,
        "cache_write_tokens": 3 * MILLION,
        "cache_write_1h_tokens": MILLION,
    }
    append(ledger, spent("a", 9, output_tokens=MILLION, **cache))
    columns = "usd input_usd cache_read_usd cache_write_usd output_usd cache_unknown"
    assert costs(run, "model", columns) == {HAIKU: (11.9, 2, 0.4, 4.5, 5, 0)}


def test_what_is_unknown_is_never_free(ledger, run):
    append(
        ledger,
        *(spent("own", 1, model="my-own"), spent("nameless", 1, model=None), told("silent")),
        *(spent("no-output", 1, output_tokens=None), spent("too-cached", 1, cached_tokens=2 * MILLION)),
        *(spent("mixed", 2), spent("mixed", 1, model="my-own")),
        *(
            event("task.described", "plain", model=HAIKU),
            spent("plain", 1, model=None, cache_write_tokens=None),
        ),
    )
    assert costs(
        run, "task", "usd cache_write_usd superseded_usd unpriced cache_unknown tasks_without_tokens"
    ) == {
        **dict.fromkeys(["own", "nameless", "no-output", "too-cached"], (None, None, None, 1, 0, 0)),
        "silent": (None, None, None, 0, 0, 1),
        "mixed": (2, 0, 0, 1, 0, 0),
        "plain": (1, None, 0, 0, 1, 0),
    }
    lines = run("query", "cost", "--param", "by=model").splitlines()
    assert [line.split()[:2] for line in lines[:5]] == [
        *(
            ["MODEL", "USD"],
            [HAIKU, "3.00+"],
            ["my-own", "unknown"],
            ["unknown", "unknown"],
            ["Total", "3.00+"],
        )
    ]
    assert "+ Not priced: 2 requests of my-own, which the price list lacks." in lines


def test_groups_and_periods(ledger, run):
    append(
        ledger,
        event("task.started", "a", project="/shop", person="ada", agent="main", time="2026-03-01T10:00:00Z"),
        *(spent("a", 1, time="2026-03-01T23:59:59Z"), spent("a", 2, time="2026-03-02T00:00:00Z")),
        *(
            event("task.started", "b", project="/blog", agent="Curie", role="worker"),
            spent("b", 4, time=None),
        ),
    )
    assert costs(run, "project", "usd") == {"/blog": 4, "/shop": 3}
    assert costs(run, "Person", "usd") == {None: 4, "ada": 3}
    assert costs(run, "agent", "usd") == {"worker": 4, "main": 3}
    assert list(costs(run, "day", "usd").items()) == [("2026-03-01", 1), ("2026-03-02", 2), (None, 4)]
    assert costs(run, "project", "usd", "--person", "ada", "--since", "2026-03-02T00:00Z") == {"/shop": 2}
    with pytest.raises(InvalidQuery, match="by takes project, person"):
        costs(run, "colour", "usd")


def test_running_totals_count_once_and_on_the_day_that_they_grew(ledger, run):
    totals = [(1, 1), (9, 2), (3, 3), (3, 4), (7, 5)]
    append(
        ledger,
        *(spent("a", total, cumulative=True, time=f"2026-03-0{day}T00:00:00Z") for total, day in totals),
    )
    assert costs(run, "day", "usd") == {"2026-03-01": 1, "2026-03-03": 2, "2026-03-04": 0, "2026-03-05": 4}


@pytest.fixture
def judged(ledger):
    """Three children answer late. The first had a helper, and does more work afterwards."""
    children = ("dropped", "kept", "waiting")
    append(
        ledger,
        *(
            told("lead"),
            spent("lead", 1),
            *(each for child in children for each in delegation("lead", child)),
        ),
        *(spent("dropped", 2), *delegation("dropped", "helper"), spent("helper", 4), answered("helper", "h")),
        *(
            saw("dropped", "h"),
            spent("kept", 8),
            spent("waiting", 16),
            told("lead", "Do it otherwise.", id="new"),
        ),
        *(
            each
            for child in children
            for each in (answered(child, f"of-{child}"), saw("lead", f"of-{child}"))
        ),
        spent("dropped", 32),  # Logged after the answer of its turn.
        *(told("dropped", "Again.", parent_revision="new"), spent("dropped", 64)),
        *(answered("dropped", "again"), saw("lead", "again"), spent("lead", 1)),
    )
    ledger.reconcile("of-dropped", "superseded", reason="Old.")
    ledger.reconcile("of-kept", "applicable", reason="Holds.")


def test_superseded_work_is_what_led_to_a_superseded_result(judged, run):
    assert costs(run, "task", "usd superseded_usd late_unjudged_usd late_judged_usd") == {
        "lead": (2, 0, 0, 0),
        "dropped": (98, 34, 0, 0),
        "helper": (4, 4, 0, 0),
        "kept": (8, 0, 0, 8),
        "waiting": (16, 0, 16, 0),
    }
    assert costs(run, "model", "superseded_percent") == {HAIKU: 29.7}
    assert "Superseded           38.00 (29.7%)\n" in run("query", "cost")


@pytest.mark.parametrize("task", ["lead", "dropped", "helper"])
def test_one_tasks_cost_equals_the_querys(judged, run, home, task):
    with closing(Log(home)) as log, closing(Engine()) as engine:
        total, by_task = task_costs(log, engine, task)
    whole, own = vars(total), vars(by_task[task])
    columns = " ".join(whole)
    assert costs(run, "model", columns, "--task", task) == {HAIKU: tuple(whole.values())}
    assert costs(run, "task", columns)[task] == tuple(own.values())


def test_the_table_costs_serves_own_sql_beside_findings(judged, run):
    sql = (
        "SELECT sum(usd)::INT FROM costs WHERE task IN (SELECT task FROM findings WHERE rule = 'late-result')"
    )
    assert run("query", f"{sql} AND fate = 'late_unjudged'", "--csv").split()[-1] == "16"
    with pytest.raises(InvalidQuery, match="with name costly does not exist"):
        run("query", "FROM costs, costly")


def test_the_recorder_takes_the_use_of_the_cache(ledger, run):
    with ledger.task("main", "Work.") as task:
        task.usage(
            model=HAIKU, input_tokens=3000, output_tokens=0, cached_tokens=1000, cache_write_tokens=2000
        )
    assert costs(run, "model", "cache_read_usd cache_write_usd") == {HAIKU: (0.0001, 0.0025)}


def test_an_empty_ledger_costs_nothing_known(run):
    assert run("query", "cost") == "No task is in scope, so there is no cost.\n"
