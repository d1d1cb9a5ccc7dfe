"""Runs that must raise no alarm."""

import pytest

from ledger import READ_ONLY, READ_WRITE, Envelope, LateResult
from support.audits import audit_of


def alarms(ledger):
    return [(each.rule, each.detail) for each in audit_of(ledger).findings if each.severity != "info"]


def test_well_behaved_runs_raise_no_alarm(ledger):
    with ledger.task("lead", "The input is comma-separated.", authority=READ_WRITE) as lead:
        child = lead.spawn("reviewer", "Check the comma handling.", context="fresh", authority=READ_ONLY)
        lead.revise("Change: it is semicolon-separated.")
        result = child.finish(Envelope(assessment="Commas are handled."))
        with pytest.raises(LateResult):
            lead.accept(result)
        lead.reconcile(result, "superseded", reason="The separator changed.")
        with lead.tool("edit", effect="write", targets=["parser.py"]):
            pass
        lead.finish("Semicolons are handled.")

    with ledger.task("plain", "Count the lines.") as plain:
        plain.accept(plain.spawn("counter", "Count.", context="fresh").finish("2 lines."))

    nodding = ledger.task("nodding", "Fix the docs.")
    writer = nodding.spawn("writer", "Fix them.", context="fresh")
    nodding.revise("ok")
    with writer.tool("edit", effect="write", targets=["README.md"]):
        nodding.revise("Go on, thanks!")
    nodding.receive(writer.finish("Fixed."))
    nodding.finish("Done.")

    running = ledger.task("running", "Review.")
    running.spawn("slow", "Read everything.", context="fresh")
    running.spawn("quick", "Read the title.", context="fresh").finish("It is fine.")

    assert alarms(ledger) == []
