"""Runs the built-in rules for the read model: over whole families, and over the stored writes."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing

from ledger.audit.findings import find_cases, run_rule
from ledger.audit.rules import Rule, rules_of
from ledger.chain import duck
from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.config.policy import Policy
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.model import ReadModel
from ledger.store import Record

_ACROSS_FAMILIES = "concurrent-writes"
_MEMBERS = f"""
    SELECT task, top, total(events) FROM parts LEFT JOIN coverage USING (top, task)
    WHERE top IN {AMONG} GROUP BY task
"""
_CHANGED_CALLS = "SELECT DISTINCT call FROM writes WHERE file IN changed_files"
# A call that wrote several files is one case, so its other files are compared again too.
_WRITES_TO_COMPARE = f"""
    SELECT fact FROM writes WHERE file IN (SELECT file FROM writes WHERE call IN ({_CHANGED_CALLS}))
"""


def store_findings(model: ReadModel, families: Collection[str]) -> None:
    """Run the rules that look at one family at a time, and store the families' writes."""
    members = model.rows(_MEMBERS, among(families))
    tops = {task: top for task, top, _ in members}

    def records() -> Iterator[Record]:
        """No more than the chains were made from, since their mentions say which families run together."""
        for task, _, entries in members:
            with model.log.snapshot() as log:
                yield from (record for record in log.of_task(task) if record.number <= entries)

    with Views.over(records(), model.policy) as views:
        cited = views.rows(query("audit/citations"))
        with model.log.snapshot() as log:
            evidence = {digest: log.evidence_state(digest) for digest in {row["digest"] for row in cited}}
        find_cases(views, (rule for rule in _built_in() if rule.name != _ACROSS_FAMILIES), evidence)
        doubtful = views.rows(query("readmodel/doubtful"))
        tables, writes = _outcome(views.connection, by_call=False), views.rows(query("readmodel/writes"))
    citations = {(tops[row["task"]], row["digest"]) for row in cited}
    with model.transaction():
        for table, rows in tables.items():
            model.execute(f"DELETE FROM {table} WHERE top IN {AMONG} AND call IS NULL", among(families))
            model.insert(table, (row | {"top": tops[row["task"]]} for row in rows))
        model.execute(f"DELETE FROM doubtful WHERE top IN {AMONG}", among(families))
        model.insert("doubtful", (row | {"top": tops[row["task"]]} for row in doubtful))
        model.execute(f"DELETE FROM citations WHERE top IN {AMONG}", among(families))
        model.insert(
            "citations", ({"top": top, "digest": each, "state": evidence[each]} for top, each in citations)
        )
        _replace_writes(model, families, writes, tops)
        model.execute(f"UPDATE families SET audited = true WHERE top IN {AMONG}", among(families))


def compare_writes(model: ReadModel) -> None:
    """Run concurrent-writes for the calls that wrote a file whose writes have changed."""
    tops = dict(map(tuple, model.rows("SELECT DISTINCT call, top FROM writes WHERE file IN changed_files")))
    tables = {}
    if tops:
        with closing(duck.connect()) as connection:
            connection.execute("SET VARIABLE facts = ?", ["\n".join(model.column(_WRITES_TO_COMPARE))])
            connection.execute(query("readmodel/stored_writes"))
            connection.execute(query("schema/audit"))
            (rule,) = (rule for rule in _built_in() if rule.name == _ACROSS_FAMILIES)
            run_rule(connection, rule)
            tables = _outcome(connection, by_call=True)
    with model.transaction():
        for table, rows in tables.items():
            model.execute(f"DELETE FROM {table} WHERE call IN ({_CHANGED_CALLS})")
            model.insert(table, (row | {"top": tops[row["call"]]} for row in rows if row["call"] in tops))
        model.execute("DELETE FROM changed_files")


def _built_in() -> list[Rule]:
    """All of them, so that switching one on or off in the policy outdates nothing."""
    return rules_of(Policy())


def _outcome(connection: duck.Connection, *, by_call: bool) -> dict[str, list[duck.Row]]:
    """The rows of `tallies` and `findings` for the connection's cases."""
    tallies = duck.rows(connection, query("readmodel/tallies"), {"by_call": by_call})
    connection.execute("DELETE FROM cases WHERE violated IS NOT true")
    for table in ("dated_cases", "last_decisions", "findings"):
        connection.execute(f"CREATE TABLE {table} AS {query(f'audit/{table}')}")
    findings = duck.rows(connection, query("readmodel/findings"), {"by_call": by_call})
    return {"tallies": tallies, "findings": findings}


def _replace_writes(
    model: ReadModel, families: Collection[str], writes: list[duck.Row], tops: Mapping[str, str]
) -> None:
    """Touch only the calls whose rows differ, since each marks its files as changed."""
    stored = model.rows(f"SELECT call, fact FROM writes WHERE top IN {AMONG}", among(families))
    differing = {call for call, _ in {*map(tuple, stored)} ^ {(row["call"], row["fact"]) for row in writes}}
    model.execute(f"DELETE FROM writes WHERE call IN {AMONG}", among(differing))
    model.insert(
        "writes", ({"top": tops[row.pop("task")]} | row for row in writes if row["call"] in differing)
    )
