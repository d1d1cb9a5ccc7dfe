"""The recorder heeds what others append about its tasks: retractions and descriptions."""

import pytest

from ledger import Authority, AuthorityWidened, ResultRefused
from support.audits import audit_of
from support.events import append, event


def retract(ledger, task, id):
    append(ledger, event("event.retracted", task.id, event=id, reason="Mistaken."))


def spawn_writing(parent, path):
    return parent.spawn("editor", "Edit.", context="fresh", authority=Authority(write_paths=[path]))


def test_a_retracted_revision_is_no_longer_acted_under(ledger):
    lead = ledger.task("lead", "Use EUR.")
    lead.revise("Use CHF.")
    handover = lead.handover()
    retract(ledger, lead, ledger.trace(lead.id).revisions[-1].id)

    assert (lead.refresh(), lead.revision) == ("Use EUR.", 1)
    assert ledger.resume(handover).instructions == "Use EUR."
    child = lead.spawn("drafter", "Draft.", context="fresh")
    lead.accept(child.finish("119 EUR"))
    [answer] = ledger.trace(child.id).results
    assert (answer.late, answer.chain[-1].instructions) == (False, "Use EUR.")


def test_a_task_goes_on_if_its_only_revision_is_retracted(ledger):
    lead = ledger.task("lead", "Use EUR.")
    retract(ledger, lead, ledger.trace(lead.id).revisions[0].id)
    assert (lead.refresh(), lead.revision) == ("Use EUR.", 1)
    lead.revise("Use CHF.")
    assert (lead.refresh(), lead.revision) == ("Use CHF.", 1)


def test_a_drop_blocks_acceptance_until_it_is_retracted(ledger):
    lead = ledger.task("lead", "Use EUR.")
    result = lead.spawn("drafter", "Draft.", context="fresh").finish("119 EUR")
    append(ledger, event("events.dropped", lead.id, id="drop", count=1, revisions=1))
    with pytest.raises(ResultRefused, match="dropped"):
        lead.accept(result)
    retract(ledger, lead, "drop")
    lead.accept(result)
    assert ledger.trace(result.task).results[0].accepted_position


@pytest.mark.parametrize(
    ("project", "ceiling", "path", "is_wider"),
    [
        ("/p", "src", "/p/src/a", False),
        ("/p", "/p/src", "src/a", False),
        ("/p", "src", "../p/src", False),
        ("/p", ".", "/p/a", False),
        ("/p", "src", "/q/src/a", True),
        ("/p", "/p", "../q", True),
        ("/p", ".", "~/a", True),
        (r"C:\p", "src", r"c:\P\src\a", False),
        (r"C:\p", "src", r"D:\p\src", True),
    ],
)
def test_the_recorder_and_the_audit_resolve_paths_alike(ledger, project, ceiling, path, is_wider):
    lead = ledger.task("lead", "Go.", project=project, delegable=Authority(write_paths=[ceiling]))
    try:
        spawn_writing(lead, path)
        was_refused = False
    except AuthorityWidened:
        lead.spawn(
            "editor", "Edit.", context="fresh", authority=Authority(write_paths=[path]), allow_widening=True
        )
        was_refused = True
    assert was_refused == bool(audit_of(ledger, "authority-widened").findings) == is_wider


def test_a_ceiling_that_is_described_later_holds(ledger):
    lead = ledger.task("lead", "Go.")
    append(ledger, event("task.described", lead.id, id="limit", delegable={"write_paths": ["src"]}))
    lead.refresh()
    for handle in (lead, ledger.resume(lead.handover())):
        spawn_writing(handle, "src/a")
        with pytest.raises(AuthorityWidened):
            spawn_writing(handle, "docs")
    retract(ledger, lead, "limit")
    spawn_writing(ledger.resume(lead.handover()), "docs")
