"""Runs an audit in this process."""

from ledger.audit.findings import audit
from ledger.chain.queries import queries_in
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy


def audit_of(ledger, *only, policy=None, **scope):
    """With names given, only those rules run."""
    settings = dict(policy or {})
    if only:
        others = {name: {"enabled": False} for name in queries_in("findings") if name not in only}
        settings["rules"] = others | settings.get("rules", {})
    with Warehouse(ledger._log, Scope(**scope), Policy.model_validate(settings)) as warehouse:
        return audit(warehouse)
