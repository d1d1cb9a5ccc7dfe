"""A period's evidence pack: a bundle of the tasks at work in it, with the report and the policy."""

import json
from dataclasses import asdict
from pathlib import Path

from ledger.audit.report.gathering import gather
from ledger.audit.rules import rules_of
from ledger.chain.warehouse import Warehouse, retried_after_erasure
from ledger.config.policy import Policy
from ledger.errors import NotFound
from ledger.integrity.bundles.comparing import size_extended
from ledger.integrity.bundles.layout import POLICY, REPORT
from ledger.integrity.bundles.making import BundleSpec


@retried_after_erasure
def pack_spec(warehouse: Warehouse, *, payloads: bool = True, previous: Path | None = None) -> BundleSpec:
    """The spec of a period's pack. The report quotes recorded text, so it goes only with the payloads."""
    subjects = [row["task"] for row in warehouse.rows("SELECT task FROM scope WHERE active ORDER BY task")]
    if not subjects:
        raise NotFound("no task was at work in that period")
    previous_size = size_extended(warehouse.log, previous) if previous else _size_at_last_pack(warehouse)
    report = {REPORT: gather(warehouse).as_html(full=True).encode()} if payloads else {}
    return BundleSpec(
        subjects=subjects,
        payloads=payloads,
        attachments={POLICY: _as_applied(warehouse.policy), **report},
        since=warehouse.scope.since,
        until=warehouse.scope.until,
        previous_size=previous_size,
    )


def _as_applied(policy: Policy) -> bytes:
    """The policy as JSON, with the defaults filled in and each rule's SQL in place of its path."""
    rules = [asdict(rule) for rule in rules_of(policy)]
    applied = policy.model_dump(mode="json") | policy.dump_phrases() | {"rules": rules}
    return json.dumps(applied, indent=2).encode() + b"\n"


def _size_at_last_pack(warehouse: Warehouse) -> int | None:
    rows = warehouse.rows("SELECT position FROM events WHERE kind = 'bundle.sealed' ORDER BY position DESC")
    with warehouse.log.snapshot() as log:
        seals = (log.at(row["position"]) for row in rows)
        return next((seal.position + 1 for seal in seals if seal.entry.keys() & {"since", "until"}), None)
