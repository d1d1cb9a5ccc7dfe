"""Runs the rules, and returns what they found and what they could not check."""

from dataclasses import dataclass
from datetime import datetime

from ledger.audit.rules import Rule, rules_of
from ledger.chain import runtime_facts
from ledger.chain.queries import in_dependency_order, query
from ledger.chain.warehouse import Warehouse, translating_query_errors
from ledger.config.policy import SEVERITIES, Severity
from ledger.errors import InvalidQuery, StorageError
from ledger.events.parsing import KINDS
from ledger.store import Snapshot

_OPTIONAL_COLUMNS = {"violated": "true", "cause": "NULL", "detail": "''"}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One breach of one rule."""

    finding: str
    rule: str
    severity: Severity
    task: str
    agent: str | None
    entries: list[int]
    cause: int | None
    """The position of the entry that caused it. Findings that share one belong together."""
    detail: str
    time: datetime | None
    acknowledged_position: int | None
    acknowledged_by: str | None
    acknowledged_because: str | None


@dataclass(frozen=True, kw_only=True)
class RuleOutcome:
    """A rule, and how many cases it could and could not check."""

    rule: str
    severity: Severity
    meaning: str
    advice: str
    checked: int
    not_checkable: int


@dataclass(frozen=True)
class Unchecked:
    """How many cases a rule could not decide, because the record does not say."""

    rule: str
    count: int


@dataclass(frozen=True)
class Audit:
    """What the rules found, and what they could not check."""

    findings: list[Finding]
    """The findings that are still open, the most severe first."""
    not_checkable: list[Unchecked]
    acknowledged: list[Finding]
    rules: list[RuleOutcome]
    switched_off: list[str]
    tasks: int
    """How many tasks were at work in the scope."""
    unknown_kinds: dict[str, int]
    """Entries that a later version wrote, and no rule looked at."""

    def is_empty(self) -> bool:
        return not (self.tasks or self.findings or self.acknowledged)

    def by_cause(self) -> list[list[Finding]]:
        groups: dict[object, list[Finding]] = {}
        for finding in self.findings:
            groups.setdefault(finding.finding if finding.cause is None else finding.cause, []).append(finding)
        return list(groups.values())

    def fails_at(self, severity: Severity) -> bool:
        return any(SEVERITIES.index(each.severity) >= SEVERITIES.index(severity) for each in self.findings)


def audit(warehouse: Warehouse) -> Audit:
    # An agent answers for what it delegated, and a late result is found on the child that gave it.
    warehouse.fill_scope(below_agent=True)
    run_rules(warehouse)
    found = [Finding(**row) for row in warehouse.rows(query("audit/findings_in_scope"))]
    found.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
    kinds = warehouse.rows(
        "SELECT kind, count(*) AS entries FROM events JOIN scope USING (task) GROUP BY kind"
    )
    rules = [RuleOutcome(**row) for row in warehouse.rows(query("audit/rules_in_scope"))]
    return Audit(
        not_checkable=[Unchecked(each.rule, each.not_checkable) for each in rules if each.not_checkable],
        findings=[finding for finding in found if finding.acknowledged_position is None],
        acknowledged=[finding for finding in found if finding.acknowledged_position is not None],
        rules=rules,
        switched_off=[name for name, settings in warehouse.policy.rules.items() if not settings.enabled],
        tasks=warehouse.rows("SELECT count(*) AS tasks FROM scope WHERE active")[0]["tasks"],
        unknown_kinds={row["kind"]: row["entries"] for row in kinds if row["kind"] not in KINDS},
    )


def known_values(warehouse: Warehouse) -> dict[str, list[str]]:
    """The values that the log has for each filter that the scope uses."""
    (known,) = warehouse.rows(query("audit/known_values"))
    return {
        name: values or [] for name, values in known.items() if getattr(warehouse.scope, name) is not None
    }


def run_rules(warehouse: Warehouse) -> None:
    """Adds `rules`, `cases` and `findings` to the warehouse."""
    rules = rules_of(warehouse.policy)
    warehouse.connection.execute(query("schema/authority"))
    warehouse.connection.execute(query("schema/audit"))
    warehouse.connection.execute(query("schema/runtimes"))
    runtime_facts.fill_tables(warehouse.connection)
    _check_evidence(warehouse)
    for name in in_dependency_order("facts"):  # What several rules share.
        warehouse.define(name, f"facts/{name}")
    for rule in rules:
        try:
            _run(warehouse, rule)
        except InvalidQuery as error:
            raise InvalidQuery(f"rule {rule.name}: {error}") from None
    warehouse.define("dated_cases", "audit/dated_cases")
    warehouse.define("findings", "audit/findings")


def _run(warehouse: Warehouse, rule: Rule) -> None:
    connection = warehouse.connection
    with translating_query_errors():
        # A table, so that the rule is planned once. Each step on a relation would bind it again.
        connection.execute(f"CREATE OR REPLACE TEMP TABLE rule_rows AS {warehouse.only_select(rule.sql)}")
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


def _check_evidence(warehouse: Warehouse) -> None:
    cited = warehouse.rows("SELECT DISTINCT unnest(envelope.evidence).digest AS digest FROM results")
    with warehouse.log.snapshot() as snapshot:
        states = {row["digest"]: _state(snapshot, row["digest"]) for row in cited}
    if states:
        warehouse.connection.execute(
            "INSERT INTO evidence SELECT unnest(?), unnest(?)", [list(states), list(states.values())]
        )


def _state(snapshot: Snapshot, digest: str) -> str:
    try:
        return "missing" if snapshot.evidence(digest) is None else "intact"
    except StorageError:
        return "changed"
