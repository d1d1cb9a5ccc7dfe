from datetime import datetime

import pytest

from ledger import InvalidEvent, InvalidQuery, InvalidSettings, NotFound
from ledger.audit.acknowledgements import acknowledge, choose
from ledger.audit.rules import rules_of
from ledger.config.policy import Policy
from support.audits import audit_of
from support.events import answered, append, at, delegation, event, saw, told
from support.results import called


def late(top, second=0, **started):
    child = f"{top}-child"
    return [
        event("task.started", top, time=at(second), **started),
        told(top, "Commas.", time=at(second)),
        *delegation(top, child),
        event("task.started", child, time=at(second), **started),
        told(top, "Tabs.", time=at(second + 1)),
        answered(child, f"{top}-answer", time=at(second + 2)),
        saw(top, f"{top}-answer", time=at(second + 3)),
    ]


def own_rule(sql, **settings):
    return {"rules": {"mine": {"sql": sql, **settings}}}


def test_every_rule_states_its_severity_its_meaning_and_what_to_do():
    rules = rules_of(Policy())
    assert len(rules) == 38
    assert [
        rule.name for rule in rules if not (rule.meaning and rule.advice and "-- severity:" in rule.sql)
    ] == []


def test_an_audit_is_a_gate_until_its_findings_are_acknowledged(cli, ledger):
    append(ledger, *late("top"))
    found = cli.json("audit", status=1)
    (finding,) = (each for each in found["findings"] if each["severity"] == "high")
    assert finding.items() >= {"rule": "late-result", "task": "top-child", "entries": [6, 5]}.items()
    assert all(each["count"] > 0 for each in found["not_checkable"])

    printed = cli("audit", "--fail-on", "never").stdout
    assert printed.startswith("HIGH    late-result: top-child") and max(map(len, printed.split("\n"))) <= 80

    cli("acknowledge", finding["finding"][:6], "--reason", "Known.", "--by", "auditor")
    (closed,) = cli.json("audit")["acknowledged"]
    assert (closed["acknowledged_by"], closed["acknowledged_because"]) == ("auditor", "Known.")
    assert ledger.entry(closed["acknowledged_position"])["entry"]["kind"] == "finding.acknowledged"


def test_a_missing_ledger_fails_the_gate(cli):
    message = cli("audit", status=2).stderr
    assert "there is no ledger in" in message


def test_a_reversed_period_fails_the_gate(cli, ledger):
    append(ledger, told("top"))
    message = cli("audit", "--since", "2026-02-01", "--until", "2026-01-01", status=2).stderr
    assert "the period is empty" in message
    assert len(message.splitlines()) == 1


def test_a_filter_that_matches_nothing_is_answered_with_the_known_values(cli, ledger):
    append(ledger, *late("a", runtime="vibe"), *late("b", runtime="codex"))
    done = cli("audit", "--runtime", "codx")
    assert "Nothing was audited" in done.stdout
    assert done.stderr == (
        "Warning: no task is in this scope, so nothing was audited.\n"
        "Warning: no task matches --runtime codx. Nearest: codex, vibe\n"
    )


def test_a_grouped_finding_belongs_to_each_period_with_an_offence(ledger):
    append(ledger, event("task.started", "a", authority={"effects": ["read"]}, time=at(0)))
    for second in (15, 35):
        append(ledger, *called("a", target=f"{second}.py", time=at(second)))

    def seconds(since):
        period = {"since": datetime.fromisoformat(at(since)), "until": datetime.fromisoformat(at(since + 10))}
        return [each.time.second for each in audit_of(ledger, "call-outside-authority", **period).findings]

    assert [seconds(since) for since in (0, 10, 20, 30)] == [[], [15], [], [35]]


def test_an_agent_is_audited_with_the_tasks_below_it_and_listed_alone(ledger):
    append(ledger, event("task.started", "a", agent="lead"), *late("a")[1:], *late("b"))
    assert [finding.task for finding in audit_of(ledger, "late-result", agent="lead").findings] == ["a-child"]
    assert [each.task for each in ledger.tasks(agent="lead")] == ["a"]


def test_an_audit_can_be_narrowed(ledger):
    append(ledger, *late("a", 10, runtime="vibe", project="/shop"), *late("b", 30, role="reader"))

    def found(**scope):
        return [finding.task for finding in audit_of(ledger, "late-result", **scope).findings]

    moment = ledger.tasks()[0].started_at.replace(second=20)
    assert (
        found(task="a")
        == found(runtime="vibe")
        == found(project="shop")
        == found(until=moment)
        == ["a-child"]
    )
    assert found(agent="reader") == found(since=moment) == ["b-child"]


def test_acknowledging_in_bulk_and_new_evidence_that_reopens(ledger):
    append(ledger, *late("a")[:-1], *late("b"))
    audit = audit_of(ledger, "late-result")
    with pytest.raises(NotFound, match="no finding's id begins with 'zz'"):
        choose(audit, ["zz"], [])
    with pytest.raises(NotFound, match="no rule 'late'"):
        choose(audit, [], ["late"])
    with pytest.raises(InvalidEvent, match="reason: is empty"):
        acknowledge(ledger._log, audit.findings, reason=" ", person=None)
    acknowledge(ledger._log, choose(audit, [], ["late-result"]), reason="Reviewed.", person=None)
    assert audit_of(ledger, "late-result").findings == []
    append(ledger, told("a", "Pipes."), saw("a", "a-answer"), told("b", "Pipes."))
    assert [finding.task for finding in audit_of(ledger, "late-result").findings] == ["a-child"]


def test_a_policy_sets_severities_and_what_counts_as_a_mere_ok(ledger):
    append(ledger, *late("top"))
    lowered = audit_of(ledger, "late-result", policy={"rules": {"late-result": {"severity": "low"}}})
    assert (lowered.fails_at("low"), lowered.fails_at("medium")) == (True, False)
    assert audit_of(ledger, "late-result", policy={"continuations": ["TABS", "(odd) [é]"]}).findings == []
    assert "late-result" in audit_of(ledger, "no-result").switched_off


@pytest.mark.parametrize(
    ("said", "alarms"),
    [("Is it done yet?", 0), ("好的, 谢谢", 0), ("ok but use CHF", 1), ("done? then push", 1)],
)
def test_chatter_leaves_an_answer_late_and_raises_no_alarm(ledger, said, alarms):
    append(ledger, told("top"), *delegation("top", "child"), told("top", said), answered("child"), saw("top"))
    (answer,) = ledger.trace("child").results
    assert (answer.late, answer.needs_verdict) == (True, bool(alarms))
    assert len(audit_of(ledger, "late-result").findings) == alarms


def test_a_users_rule_counts_what_it_cannot_check_and_shares_a_cause(ledger):
    append(ledger, *late("top"))
    sql = (
        "SELECT task, [position] entries, 6 cause, 'é;' detail, author = 'agent' violated FROM revisions; --"
    )
    append(ledger, told("x", author="agent"), told("x", author="human"))
    audit = audit_of(ledger, "late-result", policy=own_rule(sql))
    assert [[finding.rule for finding in group] for group in audit.by_cause()] == [["late-result", "mine"]]
    assert [(each.checked, each.not_checkable) for each in audit.rules if each.rule == "mine"] == [(2, 3)]


def test_a_users_rule_can_be_a_file_beside_the_policy(tmp_path, home):
    sql = (
        "\ufeff-- severity: low\r\n-- meaning: One\r\n--   two.\r\nSELECT task, [0] AS entries FROM tasks\r\n"
    )
    (tmp_path / "mine.sql").write_bytes(sql.encode())
    (tmp_path / "policy.toml").write_text('[rules.mine]\nfile = "mine.sql"')
    rule = rules_of(Policy.load(home, tmp_path / "policy.toml"))[-1]
    assert (rule.name, rule.severity, rule.meaning) == ("mine", "low", "One two.")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEKT 1", "syntax error"),
        ("DELETE FROM events", "exactly one SELECT"),
        ("SELECT task FROM tasks", "no column entries"),
        ("SELECT task, NULL AS entries FROM tasks", "null or empty"),
        ("SELECT task, [] AS entries FROM tasks", "null or empty"),
        ("SELECT task, [NULL] AS entries FROM tasks", "null or empty"),
        ("SELECT task, [0, 99] AS entries FROM tasks", "not in the log; positions run from 0 to 0"),
        ("SELECT task, [0] AS entries, -1 AS cause FROM tasks", "not in the log"),
        ("SELECT 'nobody' AS task, [1] AS entries", "no task's id"),
        ("SELECT task, [1] AS entries FROM tasks, read_text('/etc/hostname')", "disabled"),
    ],
)
def test_a_broken_rule_is_named(ledger, sql, cause):
    append(ledger, told("top"))
    with pytest.raises(InvalidQuery, match=f"(?s)^rule mine: .*{cause}"):
        audit_of(ledger, "mine", policy=own_rule(sql))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[rules.late-results]\nenabled = false", "unknown rule late-results. Did you mean late-result?"),
        ('[rules.late-result]\nseverity = "urgent"', "rules.late-result.severity: Input should be 'info'"),
        ("[limits]\nsubagents = -1", "limits.subagents"),
        ('[rules.mine]\nfile = "gone.sql"', "cannot read .*gone.sql"),
    ],
)
def test_a_bad_policy_names_its_fault(tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InvalidSettings, match=cause):
        rules_of(Policy.load(tmp_path))
