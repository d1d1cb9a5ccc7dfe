"""Lists tasks."""

from ledger.analysis.duck import query
from ledger.analysis.model import TaskSummary
from ledger.analysis.policy import Policy
from ledger.analysis.warehouse import Scope, Warehouse
from ledger.store import Log


def list_tasks(log: Log, scope: Scope, *, late: bool) -> list[TaskSummary]:
    with Warehouse(log, scope, Policy.load(log.home)) as warehouse:
        warehouse.define("changes", "facts/changes")
        return [TaskSummary(**row) for row in warehouse.rows(query("tasks"), {"late": late})]
