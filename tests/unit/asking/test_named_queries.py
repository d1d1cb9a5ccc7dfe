import json

from support.events import answered, append, at, delegation, event, saw, told


def rows(run, *arguments):
    return [tuple(row.values()) for row in json.loads(run("query", *arguments, "--json"))]


def called(task, name, tool, outcome):
    return event("tool.called", task, id=name, tool=tool), event(
        "tool.returned", task, call=name, outcome=outcome
    )


def test_the_late_rate_leaves_unknown_answers_out(ledger, run):
    append(
        ledger,
        *(told("lead"), *delegation("lead", "kid"), answered("kid", "a"), saw("lead", "a")),
        *(answered("kid", "b"), answered("kid", "c", delivery_tracked=False), told("lead"), saw("lead", "b")),
    )
    assert rows(run, "late-rate") == [("kid", "unknown", 3, 1, 1, 50)]


def test_failure_rates_leave_unknown_outcomes_out(ledger, run):
    for number, outcome in enumerate(["ok", "ok", "error", "denied", None]):
        append(ledger, *called("a", f"c{number}", "bash", outcome))
    assert rows(run, "tool-failures") == [("bash", 5, 1, 1, 1, 25, 25)]
    assert rows(run, "tool-failures", "--param", "min_calls=6") == []


def test_a_use_without_a_list_of_tools_is_unknown_and_not_ungranted(ledger, run):
    append(
        ledger,
        event("task.started", "a", agent="x", authority={"tools": ["read", "web_*"]}),
        event("task.started", "b", agent="Curie", role="x"),
        *(*called("a", "1", "bash", "ok"), *called("a", "2", "web_get", "ok")),
        *(*called("a", "3", "rm", "denied"), *called("b", "4", "bash", "ok")),
    )
    assert rows(run, "granted-tools") == [
        ("x", "bash", 0, 2, 1, 1),
        ("x", "web_get", 1, 1, 0, 0),
        ("x", "read", 1, 0, 0, 0),
    ]


def test_fan_out_and_follow_ups_count_the_family(ledger, run):
    append(ledger, told("lead"), *delegation("lead", "a"), *delegation("a", "b"), told("b"), told("b"))
    append(ledger, event("task.spawned", "lead", child="c", agent="b"))
    assert rows(run, "fan-out") == [("lead", None, 2, 3, 2), ("a", "a", 1, 1, 1)]
    assert rows(run, "follow-ups", "--agent", "b") == [("b", 2, 1, 2, 2, 2)]


def test_a_task_without_an_end_has_no_duration(ledger, run):
    append(ledger, told("a", time=at(1)), event("task.ended", "a", status="completed", time=at(8)), told("b"))
    assert rows(run, "durations") == [(None, 2, 1, 7, 7, 7)]


def test_tokens_add_up_but_only_the_latest_running_total_counts(ledger, run):
    usage = [("a", 1, False), ("a", 2, False), ("b", 10, True), ("b", 30, True)]
    events = [event("usage.recorded", task, input_tokens=n, cumulative=total) for task, n, total in usage]
    append(ledger, *events, told("c"))
    assert rows(run, "tokens") == [(None, None, 3, 1, 33, None, None, None)]
