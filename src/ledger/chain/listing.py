"""Lists tasks."""

from ledger.chain.model import TaskSummary
from ledger.chain.queries import query
from ledger.chain.warehouse import Scope, Warehouse
from ledger.config.policy import Policy
from ledger.store import Log


def list_tasks(log: Log, scope: Scope, *, late: bool) -> list[TaskSummary]:
    with Warehouse(log, scope, Policy.load(log.home)) as warehouse:
        warehouse.define("changes", "facts/changes")
        return [TaskSummary(**row) for row in warehouse.rows(query("questions/tasks"), {"late": late})]
