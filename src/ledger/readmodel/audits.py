"""Audits, from the stored findings where those can answer, and else from the whole log."""

import json
import sqlite3
from collections.abc import Container
from functools import partial
from typing import Any

from ledger.audit.model import Audit, Finding, PastAcknowledgement, RuleOutcome, make_audit
from ledger.audit.rules import Rule, rules_of
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope, resolved
from ledger.config.policy import Policy
from ledger.entry_fields import from_microseconds
from ledger.errors import InvalidSettings
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.findings import refresh_findings
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log
from ledger.text import escape_surrogates

# As in queries/audit/last_decisions.sql. With `max`, SQLite takes the other columns from that row.
_ACKNOWLEDGED = """
    SELECT * FROM (
        SELECT finding, rule, task, kind, max(position) AS acknowledged_position
        FROM acknowledgements WHERE stands GROUP BY finding
    )
    WHERE kind = 'finding.acknowledged'
"""
_FINDINGS = f"""
    SELECT findings.*, agent, acknowledged_position
    FROM scope JOIN tasks USING (task) JOIN findings USING (top, task)
    LEFT JOIN ({_ACKNOWLEDGED}) USING (finding)
"""
_PAST = f"""
    SELECT finding, rule, task, agent, acknowledged_position
    FROM ({_ACKNOWLEDGED}) JOIN scope USING (task) JOIN tasks USING (task)
    WHERE finding NOT IN (SELECT finding FROM findings)
"""
_TALLIES = """
    SELECT rule, sum(checked), sum(not_checkable)
    FROM tallies
    WHERE top IN (SELECT top FROM scope JOIN tasks USING (task)) AND task IN (SELECT task FROM scope)
    GROUP BY rule
"""
_KINDS = "SELECT kind, sum(entries) FROM unknown_kinds JOIN scope USING (task) GROUP BY kind ORDER BY kind"


def audit(log: Log, engine: Engine, scope: Scope, policy: Policy, only: list[str] | None = None) -> Audit:
    """Audit the tasks in the scope, or with `only` those of them that it lists.

    A period needs the times of all cases, and a user's own rule may read anything. Neither is stored.
    """
    rules = rules_of(policy)
    has_own_rules = any(each.sql or each.file for each in policy.rules.values() if each.enabled)
    if not (scope.since or scope.until or has_own_rules) and _judges_like_the_ledger(log, policy):
        return read(log, engine, partial(_stored_audit, scope=scope, policy=policy, rules=rules, only=only))

    from ledger.audit import findings
    from ledger.chain.warehouse import Warehouse

    with Warehouse(log, scope, policy) as warehouse:
        return findings.audit(warehouse, only)


def _judges_like_the_ledger(log: Log, policy: Policy) -> bool:
    try:
        own = Policy.load(log.home)
    except InvalidSettings:
        return False
    return (policy.chain_terms(), policy.terms()) == (own.chain_terms(), own.terms())


def _stored_audit(
    model: ReadModel, scope: Scope, policy: Policy, rules: list[Rule], only: list[str] | None
) -> Audit:
    with model.log.snapshot() as log:
        scope = resolved(scope, log)
    model.refresh()
    top = model.column("SELECT top FROM parts WHERE task = ?", scope.task)
    refresh_findings(model, *top)
    # An agent answers for what it delegated, and a late result is found on the child that gave it.
    model.fill_scope(scope, below_agent=True)
    if only is not None:
        model.execute(f"DELETE FROM scope WHERE task NOT IN {AMONG}", among(only))
    counts = {rule: numbers for rule, *numbers in model.rows(_TALLIES)}
    by_name = {rule.name: rule for rule in rules}
    return make_audit(
        _findings(model, by_name),
        [_outcome(rule, *counts.get(rule.name, (0, 0))) for rule in rules],
        policy,
        tasks=model.column("SELECT count(*) FROM scope")[0],
        past=(PastAcknowledgement(**row) for row in _with_reasons(model, _PAST, by_name)),
        kinds=dict(map(tuple, model.rows(_KINDS))),
    )


def _outcome(rule: Rule, checked: int, not_checkable: int) -> RuleOutcome:
    return RuleOutcome(
        rule=rule.name,
        severity=rule.severity,
        meaning=rule.meaning,
        advice=rule.advice,
        checked=checked,
        not_checkable=not_checkable,
    )


def _findings(model: ReadModel, rules: dict[str, Rule]) -> list[Finding]:
    return [
        Finding(
            **{name: row[name] for name in ("finding", "rule", "task", "agent", "cause", "detail")},
            **{name: value for name, value in row.items() if name.startswith("acknowledged_")},
            severity=rules[row["rule"]].severity,
            entries=json.loads(row["entries"]),
            time=from_microseconds(row["time"]),
        )
        for row in _with_reasons(model, _FINDINGS, rules)
    ]


def _with_reasons(model: ReadModel, question: str, rules: Container[str]) -> list[dict[str, Any]]:
    """The question's rows about these rules, each with who acknowledged it and why."""
    rows = [row for row in model.rows(question) if row["rule"] in rules]
    with model.log.snapshot() as log:
        said = log.at_each({row["acknowledged_position"] for row in rows} - {None})

    def completed(row: sqlite3.Row) -> dict[str, Any]:
        acknowledgement = said[at].content if (at := row["acknowledged_position"]) is not None else {}
        by, because = (acknowledgement.get(name) for name in ("person", "reason"))
        return dict(row) | {
            "acknowledged_by": by and escape_surrogates(by),
            "acknowledged_because": because and escape_surrogates(because),
        }

    return list(map(completed, rows))
