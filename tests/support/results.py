"""Small delegations for the rules about results. A test puts several in one ledger and audits once."""

from support.audits import audit_of
from support.events import answered, delegation, event, saw, told

CHANGE = "Use tabs."


def asked(child):
    """A top task, named after its child, delegates."""
    return [told(f"{child}-lead"), *delegation(f"{child}-lead", child)]


def delivered(child, *between, **answer):
    """The child's answer, whose id is `{child}-r`, arrives after the human has said these things."""
    said = [told(f"{child}-lead", words) for words in between]
    return [*asked(child), *said, answered(child, f"{child}-r", **answer), saw(f"{child}-lead", f"{child}-r")]


def called(task, effect="write", outcome="ok", target="a.py", **fields):
    call = f"{task}-{effect}-{target}".replace("\\", "/")
    return [
        event("tool.called", task, id=call, tool=effect, effect=effect, targets=[target], **fields),
        event("tool.returned", task, call=call, outcome=outcome),
    ]


def judged(child, verdict, **fields):
    return event("result.reconciled", f"{child}-lead", result=f"{child}-r", verdict=verdict, **fields)


def accepted(child, **fields):
    return event("result.accepted", f"{child}-lead", result=f"{child}-r", **fields)


def ended(task, status="completed", **fields):
    return event("task.ended", task, status=status, **fields)


def enveloped(child, *between, **envelope):
    return delivered(child, *between, text=None, envelope={"assessment": "Fine.", **envelope})


def outcome(ledger, rule, **options):
    """The findings' details by task, and the number of cases that are not checkable."""
    audit = audit_of(ledger, rule, **options)
    details = {finding.task: finding.detail for finding in audit.findings}
    assert len(details) == len(audit.findings)
    return details, audit.rules[0].not_checkable
