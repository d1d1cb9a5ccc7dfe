"""Audits, from the stored findings where those can answer, and else from the whole log."""

import json
import sqlite3
from functools import partial

from ledger.audit.model import Audit, Finding, RuleOutcome, make_audit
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

_FINDINGS = """
    SELECT
        findings.*, agent,
        (SELECT max(position) FROM acknowledgements WHERE finding = findings.finding) AS acknowledged_position
    FROM scope JOIN tasks USING (task) JOIN findings USING (top, task)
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
    return make_audit(
        _findings(model, {rule.name: rule for rule in rules}),
        [_outcome(rule, *counts.get(rule.name, (0, 0))) for rule in rules],
        policy,
        tasks=model.column("SELECT count(*) FROM scope")[0],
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
    rows = [row for row in model.rows(_FINDINGS) if row["rule"] in rules]
    with model.log.snapshot() as log:
        said = log.at_each({row["acknowledged_position"] for row in rows} - {None})

    def finding(row: sqlite3.Row) -> Finding:
        acknowledgement = said[at].content if (at := row["acknowledged_position"]) is not None else {}
        by, because = (acknowledgement.get(name) for name in ("person", "reason"))
        return Finding(
            **{name: row[name] for name in ("finding", "rule", "task", "agent", "cause", "detail")},
            severity=rules[row["rule"]].severity,
            entries=json.loads(row["entries"]),
            time=from_microseconds(row["time"]),
            acknowledged_position=at,
            acknowledged_by=by and escape_surrogates(by),
            acknowledged_because=because and escape_surrogates(because),
        )

    return list(map(finding, rows))
