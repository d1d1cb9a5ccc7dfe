"""Runs the rules, and returns what they found and what they could not check."""

from collections.abc import Iterable, Mapping

from ledger.audit.model import Audit, Finding, PastAcknowledgement, RuleOutcome, make_audit
from ledger.audit.risks.tables import add_risk_tables
from ledger.audit.rules import Rule, rules_of
from ledger.chain import runtime_facts
from ledger.chain.duck import Connection
from ledger.chain.queries import in_dependency_order, query
from ledger.chain.warehouse import (
    Views,
    Warehouse,
    only_select,
    retried_after_erasure,
    translating_query_errors,
)
from ledger.errors import InvalidQuery

_OPTIONAL_COLUMNS = {"violated": "true", "cause": "NULL", "detail": "''"}
_CITING_CHANGES = {
    "late-result",
    "acted-on-late-result",
    "built-on-late-result",
    "wrote-under-old-instructions",
}
_FACTS_ON_CHANGES = ("goals", "changes", "result_uses")


@retried_after_erasure
def audit(warehouse: Warehouse, only: list[str] | None = None) -> Audit:
    # An agent answers for what it delegated, and a late result is found on the child that gave it.
    warehouse.fill_scope(below_agent=True)
    if only is not None:
        warehouse.connection.execute(
            "DELETE FROM scope WHERE task NOT IN (SELECT unnest(?::VARCHAR[]))", [only]
        )
    run_rules(warehouse)
    kinds = "SELECT kind, count(*) AS entries FROM events JOIN scope USING (task) GROUP BY kind ORDER BY kind"
    return make_audit(
        (Finding(**row) for row in warehouse.rows(query("audit/findings_in_scope"))),
        [RuleOutcome(**row) for row in warehouse.rows(query("audit/rules_in_scope"))],
        warehouse.policy,
        tasks=warehouse.rows("SELECT count(*) AS tasks FROM scope WHERE active")[0]["tasks"],
        past=(PastAcknowledgement(**row) for row in warehouse.rows(query("audit/past_acknowledgements"))),
        kinds={row["kind"]: row["entries"] for row in warehouse.rows(kinds)},
    )


@retried_after_erasure
def run_rules(warehouse: Warehouse) -> None:
    """Adds `rules`, `cases` and `findings` to the warehouse."""
    rules, cited = rules_of(warehouse.policy), warehouse.rows(query("audit/citations"))
    with warehouse.log.snapshot() as log:
        evidence = {digest: log.evidence_state(digest) for digest in {row["digest"] for row in cited}}
    find_cases(warehouse, rules, evidence)
    warehouse.define("dated_cases", "audit/dated_cases")
    warehouse.define("last_decisions", "audit/last_decisions")
    warehouse.define("findings", "audit/findings")


def find_cases(views: Views, rules: Iterable[Rule], evidence: Mapping[str, str]) -> None:
    """Adds the facts, `rules` and `cases`. `evidence` has the state of each digest that is cited."""
    views.connection.execute(query("schema/authority"))
    views.connection.execute(query("schema/audit"))
    views.connection.execute(query("schema/runtimes"))
    runtime_facts.fill_tables(views.connection)
    add_risk_tables(views)
    if evidence:
        views.connection.execute(
            "INSERT INTO evidence SELECT unnest(?), unnest(?)", [list(evidence), list(evidence.values())]
        )
    for name in in_dependency_order("facts"):  # What several rules share.
        views.define(name, f"facts/{name}")
    _find_former_findings(views)
    for rule in rules:
        try:
            run_rule(views.connection, rule)
        except InvalidQuery as error:
            raise InvalidQuery(f"rule {rule.name}: {error}") from None


def _find_former_findings(views: Views) -> None:
    """Fills `former_findings`, by running the rules that cite a change with the first release's chatter."""
    acknowledged = views.rows("SELECT DISTINCT rule FROM events WHERE kind = 'finding.acknowledged'")
    names = _CITING_CHANGES & {row["rule"] for row in acknowledged}
    if not names or views.policy.continuations is not None:
        return
    execute = views.connection.execute
    execute(query("audit/former_chatter"))
    for fact in _FACTS_ON_CHANGES:
        execute(f"CREATE TEMP TABLE {fact} AS {query(f'facts/{fact}')}")
    for name in names:
        execute(
            "INSERT INTO former_findings SELECT ?, task, list_filter(entries, lambda each: each IS NOT NULL)"
            f" FROM ({query(f'findings/{name}')}) WHERE violated",
            [name],
        )
    execute("".join(f"DROP TABLE temp.{fact};" for fact in _FACTS_ON_CHANGES) + "DROP MACRO temp.substantive")


def run_rule(connection: Connection, rule: Rule) -> None:
    """Adds the rule to `rules`, and its rows to `cases`."""
    with translating_query_errors():
        # A table, so that the rule is planned once. Each step on a relation would bind it again.
        connection.execute(f"CREATE OR REPLACE TEMP TABLE rule_rows AS {only_select(connection, rule.sql)}")
        cases = connection.table("rule_rows")
        if missing := [name for name in ("task", "entries") if name not in cases.columns]:
            raise InvalidQuery(f"its query has no column {' or '.join(missing)}")
        defaults = "".join(
            f", {value} AS {name}" for name, value in _OPTIONAL_COLUMNS.items() if name not in cases.columns
        )
        cases.select(f"*{defaults}").create_view("rule_output")
        connection.execute(query("audit/add_cases"), {"rule": rule.name})
    connection.execute(
        "INSERT INTO rules VALUES (?, ?, ?, ?)", [rule.name, rule.severity, rule.meaning, rule.advice]
    )
