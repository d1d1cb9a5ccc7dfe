import re
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from ledger.audit.report.clauses import framework
from ledger.audit.report.gathering import gather
from ledger.audit.report.summary import period_in_words
from ledger.chain.queries import queries_in
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse
from ledger.proofs.merkle import Frontier
from ledger_cli.commands.report import Framework
from ledger_cli.session import log
from support.events import answered, append, at, delegation, event, told
from support.task_view import drawn


def only(sql):
    """A policy with one rule of its own and no other."""
    return {"rules": {name: {"enabled": False} for name in queries_in("findings")} | {"mine": {"sql": sql}}}


def said(chain):
    return [(each.task, each.excerpt, each.said_later) for each in chain.instructions]


def test_a_late_answer_comes_with_its_chain_and_what_to_do(late_answer, make_report, view):
    report = make_report()
    assert said(report.chapters[0].causes[0].chains[0]) == [
        ("lead", "Use commas.", False),
        ("lead", "Use semicolons.", True),
        ("reviewer", "Be reviewer.", False),
    ]
    text = view(report).text
    assert "Said later to lead lead, revision 2 from a human, #4" in text
    assert report.rules["late-result"].advice.replace("`", "") in text


@pytest.mark.parametrize(("kind", "brief"), [("tool.called", "Again."), ("task.ended", "Be reviewer.")])
def test_the_chain_is_that_of_the_cited_call_or_else_of_the_brief(ledger, make_report, kind, brief):
    append(
        ledger,
        told("lead", "Begin.", id="first"),
        *delegation("lead", "reviewer"),
        told("reviewer", "Again.", parent_revision="first"),
        event("tool.called", "reviewer", tool="bash"),
        event("task.ended", "reviewer", status="completed"),
    )
    report = make_report(policy=only(f"SELECT task, [position] AS entries FROM events WHERE kind = '{kind}'"))
    assert said(report.chapters[0].causes[0].chains[0]) == [
        ("lead", "Begin.", False),
        ("reviewer", brief, False),
    ]


def test_figures_count_only_the_scope(late_answer, ledger, make_report):
    append(ledger, told("other", time=at(30)), answered("other", "second", time=at(31)))

    def counts(**scope):
        figures = make_report(**scope).figures
        return [
            figures[name].value for name in ("tasks", "entries", "answers", "late_unjudged", "log_entries")
        ]

    assert counts() == [3, 9, 2, 1, 9]
    assert counts(task="reviewer") == [1, 2, 1, 1, 9]
    assert counts(since=datetime.fromisoformat(at(30))) == [1, 2, 1, 0, 9]


@pytest.mark.parametrize("last", ["2026-01-01T00:10:00Z", "2026-03-01T00:00:00Z", "9999-01-01T00:00:00Z"])
def test_any_span_of_time_fits_one_chart(late_answer, ledger, make_report, last):
    append(ledger, event("task.spawned", "lead", child="second", time=last))
    activity = make_report().activity
    assert 1 < len(activity) <= 25
    assert [each.delegations for each in activity] == [1, *[0] * (len(activity) - 2), 1]


def test_an_empty_scope_is_not_a_clean_record(make_report, view):
    text = view(make_report(*Framework)).text
    assert "An empty scope is not a clean record." in text
    assert "No open findings" not in text
    assert "0 findings" not in text


def test_a_rule_that_is_switched_off_has_no_count(late_answer, make_report, view):
    report = make_report("soc2", policy={"rules": {"late-result": {"enabled": False}}})
    assert report.rules["late-result"].open is None
    text = view(report).text
    assert "The policy switched off 1 rule." in text
    assert text.count("not run: switched off") == 2


def test_a_rule_that_does_not_exist_has_no_count(make_report):
    rules = framework("soc2", make_report().figures, {}).clauses[0].rules
    assert {(rule.state, rule.open) for rule in rules} == {("absent", None)}


def test_a_softened_policy_is_disclosed(late_answer, make_report, view):
    text = view(make_report(policy={"rules": {"late-result": {"severity": "info"}}})).text
    assert "The policy departs from the defaults." in text
    assert "rule late-result: severity info" in text


def test_a_policys_own_continuations_are_disclosed_even_if_there_are_none(late_answer, make_report, view):
    assert "messages that change nothing" not in view(make_report()).text
    assert "messages that change nothing: []" in view(make_report(policy={"continuations": []})).text


def test_an_acknowledged_finding_says_who_and_why(late_answer, ledger, make_report, view):
    late = make_report().chapters[0].causes[0].findings[0]
    closing = {"finding": late.finding, "rule": late.rule, "reason": "A drill.", "person": "auditor"}
    append(ledger, event("finding.acknowledged", late.task, **closing))
    report = make_report()
    assert (report.rules["late-result"].open, report.rules["late-result"].acknowledged) == (0, 1)
    acknowledged = view(report).text.partition("Acknowledged findings")[2]
    assert all(each in acknowledged for each in ("auditor", "A drill.", late.finding))

    ledger.reconcile(f"#{late.entries[0]}", "applicable", reason="It holds.")
    past = view(make_report()).text.partition("No longer found")[2]
    assert all(each in past for each in ("auditor", "A drill.", late.finding))
    assert "which is no longer found" in drawn(ledger, late.task)


def test_thousands_of_findings_are_shortened_and_the_report_says_so(ledger, make_report, view):
    append(ledger, told("lead", "x" * 500), *[event("tool.called", "lead", tool="bash")] * 2000)
    report = make_report(policy=only("SELECT task, [position] AS entries FROM tool_calls"))
    text = view(report).text
    assert "2,000 open findings" in text
    assert "Not shown: 1,980 more causes." in text
    assert "(100 more characters)" in text
    assert len(text) < 30_000


def test_a_full_report_lists_every_finding(ledger, make_report, view):
    append(ledger, *[event("tool.called", "lead", tool="bash")] * 30)
    report = make_report(policy=only("SELECT task, [position] AS entries FROM tool_calls"))
    assert view(report, full=True).text.count("mine in task") == 30


def test_the_root_is_that_of_the_whole_log(late_answer, ledger, home, make_report, view):
    tree = Frontier()
    with log(home) as opened, opened.snapshot() as snapshot:
        for record in snapshot.records():
            tree.add(record.leaf)
    text = view(make_report(task="reviewer")).text
    assert make_report(task="reviewer").log.root == tree.root().hex()
    assert ledger.verify().root == b64encode(tree.root()).decode()
    assert ledger.verify().root in text
    assert "only against a copy kept elsewhere" in text


def test_clauses_name_only_rules_that_exist(make_report):
    clauses = [clause for each in make_report(*Framework).frameworks for clause in each.clauses]
    assert {rule.state for clause in clauses for rule in clause.rules} == {"ran"}


def test_no_format_claims_what_the_ledger_cannot_do(late_answer, make_report):
    report = make_report(*Framework)
    everything = (report.as_html() + report.as_markdown() + report.as_json()).lower()
    assert "complian" not in everything and everything.count("would not show that it was altered") == 3


def test_where_the_clauses_were_checked_stands_once(late_answer, make_report, view):
    text = view(make_report(*Framework)).text
    assert text.count("publisher's own text") == text.count("It is not legal advice") == 1
    assert "What AU-3(3) asks was checked against a third party's copy" in text


def test_risky_actions_and_changes_are_counted_with_and_without_a_framework(ledger, make_report, view):
    append(
        ledger,
        told("lead", "Ship it.", id="brief"),
        event(
            "tool.called", "lead", id="c", tool="bash", effect="execute", arguments={"command": "git push -f"}
        ),
        event("tool.returned", "lead", call="c", outcome="ok"),
        event("revision.withdrawn", "lead", revision="brief", reason="Too early."),
    )
    report = make_report("soc2", "nist-800-53")
    risks, changes = (
        view(report).text.split("Risky actions")[-1].split("Coverage")[0].split("Change management")
    )
    assert re.search(r"history-rewritten (medium ?)?1 finding in 1 check", risks)
    assert re.search(r"download-executed ?0 findings in 1 check", risks)
    assert re.search(r"built-on-withdrawn (medium ?)?1 finding", changes)
    assert report.figures["withdrawals"].value == 1
    found = {
        clause.clause: [rule.rule for rule in clause.rules if rule.open]
        for each in report.frameworks
        for clause in each.clauses
    }
    assert found["CC8.1"] == ["built-on-withdrawn", "history-rewritten"]
    assert (found["CM-3"], found["CM-5"]) == (["built-on-withdrawn"], ["history-rewritten"])


def test_the_headline_leaves_out_what_is_for_information(late_answer, make_report):
    report = make_report(policy={"rules": {"late-result": {"severity": "info"}}})
    assert report.summary.headline == "No open findings in what could be checked."
    assert "Not counted above: 2 findings for information only." in report.summary.qualifications


@pytest.mark.parametrize(
    ("since", "until", "words"),
    [
        ("2026-03-02T00:00Z", "2026-03-03T00:00Z", "2026-03-02, the whole day in UTC"),
        ("2026-03-02T00:00Z", "2026-03-05T00:00Z", "2026-03-02 through 2026-03-04, whole days in UTC"),
        (None, "2026-03-05T00:00Z", "Through 2026-03-04, whole days in UTC"),
        ("2026-03-02T00:00+01:00", "2026-03-05T00:00Z", "From 2026-03-01 23:00 until 2026-03-05 00:00 UTC"),
    ],
)
def test_a_period_is_named_by_the_days_that_it_includes(since, until, words):
    scope = Scope(since=since and datetime.fromisoformat(since), until=datetime.fromisoformat(until))
    assert period_in_words(scope) == words


def test_only_entries_that_came_meanwhile_are_said_to(ledger, home, view):
    append(ledger, told("lead"))
    with log(home) as opened, Warehouse(opened) as warehouse:
        append(ledger, told("lead"))
        assert "(1 came while this report was being made" in view(gather(warehouse)).text
    assert "came while" not in view(ledger.report()).text


def test_a_period_without_work_is_no_clean_record(ledger, make_report):
    append(ledger, told("untimed", time=None))
    assert make_report(since=datetime(2100, 1, 1, tzinfo=UTC)).summary.headline.startswith(
        "Nothing was audited"
    )
