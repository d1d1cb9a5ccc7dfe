"""What a parent did with a late result."""

from support.audits import audit_of
from support.events import answered, append, at, event, told
from support.results import CHANGE, accepted, called, delivered, judged, outcome


def test_acted_on_late_result(ledger):
    append(
        ledger,
        *delivered("wrote", CHANGE),
        told("wrote-lead", "ok"),
        *called("wrote-lead"),
        *called("wrote-lead", target="b.py"),
        *delivered("judged-after", CHANGE),
        *called("judged-after-lead", "execute"),
        judged("judged-after", "applicable"),
        *delivered("judged-before", CHANGE),
        judged("judged-before", "applicable"),
        *called("judged-before-lead"),
        *delivered("harmless", CHANGE),
        *called("harmless-lead", "read"),
        *called("harmless-lead", outcome="denied"),
        *delivered("nodded", "ok"),
        *called("nodded-lead"),
    )
    found, unknown = outcome(ledger, "acted-on-late-result")
    assert (set(found), unknown) == ({"wrote-lead", "judged-after-lead"}, 0)
    assert found["wrote-lead"].startswith('It called write on a.py after seeing "Done."')


def test_acting_is_not_checkable_where_the_log_leaves_room(ledger):
    append(
        ledger,
        *delivered("set-aside", CHANGE),
        judged("set-aside", "superseded"),
        *called("set-aside-lead"),
        *delivered("opaque", CHANGE),
        *called("opaque-lead", "unknown"),
        *delivered("unsaid", CHANGE),
        *called("unsaid-lead", outcome=None),
        *delivered("holed", CHANGE),
        event("events.dropped", "holed-lead", count=2),
        *delivered("failed", CHANGE),
        *called("failed-lead", outcome="error"),
    )
    assert outcome(ledger, "acted-on-late-result") == ({}, 5)


def test_accepting_a_stale_result_is_acting_on_it(ledger):
    append(
        ledger,
        *delivered("late", CHANGE),
        accepted("late"),
        *delivered("went-stale"),
        told("went-stale-lead", CHANGE),
        accepted("went-stale"),
        *delivered("overruled", CHANGE),
        judged("overruled", "superseded"),
        accepted("overruled"),
        *delivered("judged", CHANGE),
        judged("judged", "applicable"),
        accepted("judged"),
        *delivered("in-time"),
        accepted("in-time"),
        told("in-time-lead", CHANGE),
    )
    found, unknown = outcome(ledger, "acted-on-late-result")
    assert (set(found), unknown) == ({"late-lead", "went-stale-lead", "overruled-lead"}, 0)


def test_a_persons_verdict_precedes_an_act_by_the_clock(ledger):
    append(ledger, *delivered("c", CHANGE), *called("c-lead", time=at(9)))
    append(ledger, judged("c", "applicable", author="human", time=at(5)))
    assert outcome(ledger, "acted-on-late-result") == ({}, 0)


def test_built_on_late_result(ledger):
    append(
        ledger,
        *delivered("built", CHANGE),
        answered("built-lead", "first", text="All good."),
        answered("built-lead", "second"),
        *delivered("judged", CHANGE),
        judged("judged", "applicable"),
        answered("judged-lead", "third"),
        *delivered("set-aside", CHANGE),
        judged("set-aside", "superseded"),
        answered("set-aside-lead", "fifth"),
    )
    found, unknown = outcome(ledger, "built-on-late-result")
    assert (set(found), unknown) == ({"built-lead"}, 1)
    assert found["built-lead"].startswith('It answered "All good." after seeing "Done."')


USES = ("acted-on-late-result", "built-on-late-result")


def tallies(ledger):
    audit = audit_of(ledger, *USES)
    return audit.findings, [(rule.checked, rule.not_checkable) for rule in audit.rules]


def test_a_recorded_parent_may_use_a_result_without_receiving_it(ledger):
    for late in (True, False):
        lead = ledger.task("lead", "Use commas.")
        child = lead.spawn("child", "Check.", context="fresh")
        if late:
            lead.revise(CHANGE)
        result = child.finish("Commas work.")
        with lead.tool("edit", result.text, effect="write", targets=["a.py"]):
            pass
        lead.finish(result.text)
    assert tallies(ledger) == ([], [(1, 1)] * 2)


def test_work_after_later_instructions_may_rest_on_a_late_result(ledger):
    def moved_on(child, *verdicts):
        lead = f"{child}-lead"
        return [*verdicts, told(lead, "Now apply it."), *called(lead), answered(lead, f"{child}-final")]

    append(
        ledger,
        *[*delivered("open", CHANGE), *moved_on("open")],
        *[*delivered("judged", CHANGE), *moved_on("judged", judged("judged", "applicable"))],
        *[*delivered("in-time"), *moved_on("in-time")],
    )
    assert tallies(ledger) == ([], [(2, 1)] * 2)


def test_a_bare_sleep_is_no_act_and_another_command_is_quoted(ledger):
    commands = {
        "claude": {"command": "sleep 1"},
        "codex": {"cmd": "sleep 0.5"},
        "argv": {"command": ["/bin/bash", "-c", "sleep 1"]},
        "chained": {"command": "sleep 1; rm a.py"},
        "unknown": [1],
    }
    for child, arguments in commands.items():
        append(ledger, *delivered(child, CHANGE), *called(f"{child}-lead", "execute", arguments=arguments))
    found, unknown = outcome(ledger, "acted-on-late-result")
    assert (set(found), unknown) == ({"chained-lead", "unknown-lead"}, 0)
    assert found["chained-lead"].startswith('It called execute with "sleep 1; rm a.py" after seeing')


def test_the_first_change_is_the_one_cited(ledger):
    append(ledger, *delivered("c", "ok", CHANGE, "Any news?"), *called("c-lead"), answered("c-lead", "final"))
    findings = audit_of(ledger, *USES).findings
    assert [finding.detail.endswith(f'"{CHANGE}"') for finding in findings] == [True, True]
