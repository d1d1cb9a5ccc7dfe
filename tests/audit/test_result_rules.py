"""The rules about results. Each test puts several small delegations in one ledger and audits once."""

import sqlite3
from contextlib import closing

import pytest

from ledger import READ_ONLY, READ_WRITE, Contract, Envelope, Evidence, LateResult
from support.audits import audit_of
from support.events import answered, append, at, delegation, event, saw, told

CHANGE = "Use tabs."


def asked(child):
    """A top task, named after its child, delegates."""
    return [told(f"{child}-lead"), *delegation(f"{child}-lead", child)]


def delivered(child, *between, **answer):
    """The child's answer, whose id is `{child}-r`, arrives after the human has said these things."""
    said = [told(f"{child}-lead", words) for words in between]
    return [*asked(child), *said, answered(child, f"{child}-r", **answer), saw(f"{child}-lead", f"{child}-r")]


def called(task, effect="write", outcome="ok", target="a.py", **fields):
    call = f"{task}-{effect}-{target}"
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


def alarms(ledger):
    return [(each.rule, each.detail) for each in audit_of(ledger).findings if each.severity != "info"]


@pytest.fixture
def alter(home):
    def execute(statement, *parameters):
        with closing(sqlite3.connect(next(home.glob("*.db")))) as database, database:
            database.execute(statement, parameters)

    return execute


def test_late_result(ledger):
    append(
        ledger,
        *delivered("late", "ok", CHANGE),
        *delivered("nodded", "ok", "Yes, go on."),
        *delivered("after"),
        told("after-lead", CHANGE),
        *delivered("judged", CHANGE),
        judged("judged", "superseded"),
        *asked("untracked"),
        answered("untracked", "untracked-r", delivery_tracked=False, time=None),
        told("untracked-lead", CHANGE),
    )
    assert outcome(ledger, "late-result") == (
        {"late": '"Done." was asked for before this was said: "Use tabs."'},
        1,
    )


def test_a_verdict_does_not_cover_a_later_change(ledger):
    append(ledger, *asked("c"), answered("c", "c-r"), judged("c", "applicable"), told("c-lead", CHANGE))
    append(ledger, saw("c-lead", "c-r"), *called("c-lead"))
    found = audit_of(ledger, "late-result", "acted-on-late-result").findings
    assert {finding.rule for finding in found} == {"late-result", "acted-on-late-result"}


def test_a_result_that_never_arrives_stays_one_finding(ledger):
    append(ledger, *asked("c"), answered("c"), told("c-lead", CHANGE))
    [before] = audit_of(ledger, "late-result").findings
    append(ledger, told("c-lead", "Now the docs."))
    assert audit_of(ledger, "late-result").findings == [before]


def test_an_answer_that_was_replaced_unseen_is_neither_late_nor_lost(ledger):
    append(ledger, *asked("c"), answered("c", "draft"), answered("c"), saw("c-lead"))
    append(ledger, told("c-lead", CHANGE), ended("c-lead"))
    assert audit_of(ledger, "late-result", "result-not-delivered").findings == []


def test_acted_on_late_result(ledger):
    append(
        ledger,
        *delivered("wrote", CHANGE),
        told("wrote-lead", "ok"),
        *called("wrote-lead"),
        *called("wrote-lead", target="b.py"),
        *delivered("judged-after", CHANGE),
        *called("judged-after-lead", "execute"),
        judged("judged-after", "applicable"),
        *delivered("judged-before", CHANGE),
        judged("judged-before", "applicable"),
        *called("judged-before-lead"),
        *delivered("harmless", CHANGE),
        *called("harmless-lead", "read"),
        *called("harmless-lead", outcome="denied"),
        *called("harmless-lead", "execute", outcome="error"),
        *delivered("moved-on", CHANGE),
        told("moved-on-lead", "Now the docs."),
        *called("moved-on-lead"),
        *delivered("nodded", "ok"),
        *called("nodded-lead"),
    )
    found, unknown = outcome(ledger, "acted-on-late-result")
    assert (set(found), unknown) == ({"wrote-lead", "judged-after-lead"}, 0)
    assert found["wrote-lead"].startswith('It called write on a.py after seeing "Done."')


def test_acting_is_not_checkable_where_the_log_leaves_room(ledger):
    append(
        ledger,
        *delivered("set-aside", CHANGE),
        judged("set-aside", "superseded"),
        *called("set-aside-lead"),
        *delivered("opaque", CHANGE),
        *called("opaque-lead", "unknown"),
        *delivered("unsaid", CHANGE),
        *called("unsaid-lead", outcome=None),
        *delivered("holed", CHANGE),
        event("events.dropped", "holed-lead", count=2),
    )
    assert outcome(ledger, "acted-on-late-result") == ({}, 4)


def test_accepting_a_stale_result_is_acting_on_it(ledger):
    append(
        ledger,
        *delivered("late", CHANGE),
        accepted("late"),
        *delivered("went-stale"),
        told("went-stale-lead", CHANGE),
        accepted("went-stale"),
        *delivered("overruled", CHANGE),
        judged("overruled", "superseded"),
        accepted("overruled"),
        *delivered("judged", CHANGE),
        judged("judged", "applicable"),
        accepted("judged"),
        *delivered("in-time"),
        accepted("in-time"),
        told("in-time-lead", CHANGE),
    )
    found, unknown = outcome(ledger, "acted-on-late-result")
    assert (set(found), unknown) == ({"late-lead", "went-stale-lead", "overruled-lead"}, 0)


def test_a_persons_verdict_precedes_an_act_by_the_clock(ledger):
    append(ledger, *delivered("c", CHANGE), *called("c-lead", time=at(9)))
    append(ledger, judged("c", "applicable", author="human", time=at(5)))
    assert outcome(ledger, "acted-on-late-result") == ({}, 0)


def test_built_on_late_result(ledger):
    append(
        ledger,
        *delivered("built", CHANGE),
        answered("built-lead", "first", text="All good."),
        answered("built-lead", "second"),
        *delivered("judged", CHANGE),
        judged("judged", "applicable"),
        answered("judged-lead", "third"),
        *delivered("moved-on", CHANGE),
        told("moved-on-lead", "Now the docs."),
        answered("moved-on-lead", "fourth"),
        *delivered("set-aside", CHANGE),
        judged("set-aside", "superseded"),
        answered("set-aside-lead", "fifth"),
    )
    found, unknown = outcome(ledger, "built-on-late-result")
    assert (set(found), unknown) == ({"built-lead"}, 1)
    assert found["built-lead"].startswith('It answered "All good." after seeing "Done."')


def test_wrote_under_old_instructions(ledger):
    def writing(child, second, words=CHANGE, **call):
        changed = told(f"{child}-lead", words, time=at(5))
        return [*asked(child), changed, *called(child, time=second and at(second), **call)]

    append(
        ledger,
        *writing("after", 6),
        *called("after", target="b.py", time=at(7)),
        *called("after", target="early.py", time=at(1)),
        *writing("before", 4),
        *writing("nodded", 6, "ok"),
        *writing("denied", 6, outcome="denied"),
        *writing("judged", 6),
        answered("judged", "judged-r"),
        judged("judged", "applicable"),
        *writing("tied", 5),
        *writing("timeless", None),
        *writing("shell", 6, effect="execute"),
    )
    assert outcome(ledger, "wrote-under-old-instructions") == (
        {"after": 'It wrote a.py, b.py after this was said: "Use tabs."'},
        3,
    )


def test_old_instructions_are_followed_up_the_chain_and_order_beats_the_clock(ledger):
    append(
        ledger,
        *asked("middle"),
        *delegation("middle", "leaf"),
        told("middle-lead", CHANGE, time=at(5)),
        *called("leaf", time=at(6)),
        *asked("skewed"),
        *called("skewed", time=at(9)),
        answered("skewed"),
        saw("skewed-lead"),
        told("skewed-lead", CHANGE, time=at(5)),
        told("deaf", id="brief"),
        told("deaf", CHANGE, time=None),
        *called("deaf", revision="brief"),
    )
    found, unknown = outcome(ledger, "wrote-under-old-instructions")
    assert (set(found), unknown) == ({"leaf", "deaf"}, 0)


def test_the_consequences_of_a_late_result_share_its_cause(ledger):
    append(ledger, *asked("c"), told("c-lead", CHANGE, time=at(1)), *called("c", time=at(2)), answered("c"))
    append(ledger, saw("c-lead"), *called("c-lead"), answered("c-lead", "final"))
    rules = {"late-result", "acted-on-late-result", "built-on-late-result", "wrote-under-old-instructions"}
    [group] = audit_of(ledger, *rules).by_cause()
    assert {finding.rule for finding in group} == rules


def test_revision_mismatch(ledger):
    def reporting(child, revision, *said, label=None):
        lead = f"{child}-lead"
        envelope = {"assessment": "Fine.", "revision": revision}
        earlier = [told(lead, label=label), *(told(lead, words) for words in said)]
        return [*earlier, *delegation(lead, child), answered(child, f"{child}-r", envelope=envelope)]

    append(
        ledger,
        *reporting("number", 1, CHANGE),
        *reporting("label", "v2", label="v1"),
        *reporting("same-number", 2, CHANGE),
        *reporting("same-label", "v1", label="v1"),
        *reporting("nodded", "v1", "ok", label="v1"),
        *reporting("silent", None),
        *reporting("unlabelled", "v1"),
    )
    found, unknown = outcome(ledger, "revision-mismatch")
    assert (set(found), unknown) == ({"number", "label"}, 1)
    assert found["label"].endswith('"v2", but the work was asked for under revision 1, labelled "v1".')


def test_result_not_delivered(ledger):
    def waiting(child, **answer):
        return [*asked(child), answered(child, f"{child}-r", time=at(5), **answer)]

    append(
        ledger,
        *waiting("left"),
        ended("left-lead"),
        *waiting("passed-over"),
        answered("passed-over-lead", time=at(6)),
        *waiting("pending"),
        *delivered("seen"),
        ended("seen-lead"),
        *waiting("taken"),
        accepted("taken"),
        ended("taken-lead"),
        *waiting("untracked", delivery_tracked=False),
        ended("untracked-lead"),
        *waiting("holed"),
        event("events.dropped", "holed-lead", count=1),
        ended("holed-lead"),
    )
    found, unknown = outcome(ledger, "result-not-delivered")
    assert (set(found), unknown) == ({"left", "passed-over"}, 2)


def test_no_result(ledger):
    append(
        ledger,
        *asked("failed"),
        ended("failed", "failed", reason="Out of memory."),
        *delivered("followed-up"),
        told("followed-up", CHANGE),
        ended("followed-up", "interrupted"),
        *delivered("answered"),
        ended("answered"),
        *asked("running"),
        *asked("relay"),
        event("task.spawned", "relay", child="next", via="handoff"),
        told("next"),
        ended("relay"),
        event("task.spawned", "running-lead", child="unrecorded"),
    )
    assert outcome(ledger, "no-result") == (
        {
            "failed": 'It ended as failed without answering: "Out of memory."',
            "followed-up": "It ended as interrupted without answering its follow-up.",
        },
        1,
    )


def test_partial_accepted_as_complete(ledger):
    append(
        ledger,
        *delivered("hidden", complete=False),
        accepted("hidden"),
        *delivered("marked", complete=False),
        accepted("marked", as_partial=True),
        *delivered("whole"),
        accepted("whole"),
        *delivered("unsaid", complete=None),
        accepted("unsaid"),
        *delivered("only-seen", complete=False),
    )
    found, unknown = outcome(ledger, "partial-accepted-as-complete")
    assert (set(found), unknown) == ({"hidden-lead"}, 2)


def test_result_over_budget(ledger):
    lead = ledger.task("lead", "Work.")

    def answering(answer, budget=None):
        child = lead.spawn("child", "Check.", context="fresh", contract=Contract(max_bytes=budget))
        return child.finish(answer).task

    in_bytes, in_parts = answering("ééé", 5), answering(Envelope(assessment="abc", findings=["def"]), 5)
    by_policy = answering("x" * 11)
    answering("12345", 5)
    answering("x" * 11, 20)
    lead.finish("x" * 11)
    append(ledger, *delivered("uncaptured", text=None))
    found, unknown = outcome(ledger, "result-over-budget", policy={"limits": {"result_bytes": 10}})
    assert (set(found), unknown) == ({in_bytes, in_parts, by_policy}, 1)
    assert found[in_bytes] == "The result has 6 bytes, and its budget is 5."


def test_evidence_missing(ledger, alter):
    lead = ledger.task("lead", "Work.")

    def citing(*evidence):
        child = lead.spawn("child", "Check.", context="fresh")
        return child.finish(Envelope(assessment="Fine.", evidence=evidence)).task

    kept, tampered = lead.evidence("Passed."), lead.evidence("Failed.", name="log")
    digest = "sha256:" + "0" * 64
    faults = {
        citing(kept, Evidence(digest=digest, name="lost")): '"lost" is not in the evidence store',
        citing(tampered): '"log" no longer matches its digest',
        citing(Evidence(digest=digest, uri="s3://other/a")): '"s3://other/a" is outside the approved stores',
    }
    citing(kept)
    citing(Evidence(digest=digest, uri="s3://audit/a"))
    alter("UPDATE evidence SET data = x'00' WHERE digest = ?", tampered.digest)
    assert outcome(ledger, "evidence-missing", policy={"limits": {"evidence_stores": ["s3://audit/"]}}) == (
        {task: f"Of the evidence cited, {fault}." for task, fault in faults.items()},
        1,
    )


def test_accepted_unchecked(ledger):
    log, other = ({"digest": "sha256:" + digit * 64} for digit in "01")
    append(
        ledger,
        *enveloped("blind", evidence=[log]),
        accepted("blind", checked=[other]),
        *enveloped("unvalidated", evidence=[log], artifact_revision="4f2a"),
        accepted("unvalidated", checked=[log]),
        *enveloped("careful", evidence=[log, other], artifact_revision="4f2a"),
        accepted("careful", checked=[log], artifact_revision="4f2a"),
        *enveloped("judged", evidence=[log], artifact_revision="4f2a"),
        judged("judged", "applicable", checked=[log], artifact_revision="4f2a"),
        accepted("judged"),
        *delivered("plain"),
        accepted("plain"),
    )
    assert outcome(ledger, "accepted-unchecked") == (
        {
            "blind-lead": 'It accepted "Fine." without checking any of its evidence.',
            "unvalidated-lead": 'It accepted "Fine." without validating its artifact.',
        },
        0,
    )


def test_artifact_changed(ledger):
    def accepting(child, examined, validated):
        return [*enveloped(child, artifact_revision=examined), accepted(child, artifact_revision=validated)]

    append(
        ledger,
        *accepting("moved", "v1", "v10"),
        *accepting("same", "v1", "v1"),
        *accepting("abbreviated", "4f2a9c1d0e", "4f2a9c1"),
        *enveloped("judged", artifact_revision="v1"),
        judged("judged", "applicable", artifact_revision="v2"),
        accepted("judged", artifact_revision="v2"),
        *accepting("unvalidated", "v1", None),
    )
    found, unknown = outcome(ledger, "artifact-changed")
    assert (set(found), unknown) == ({"moved-lead"}, 1)


def test_what_was_erased_is_not_checkable(ledger, alter):
    lead = ledger.task("lead", "Work.")
    child = lead.spawn("child", "Check.", context="fresh", contract=Contract(max_bytes=1))
    envelope = Envelope(assessment="Fine.", evidence=[child.evidence("x")], artifact_revision="a", revision=7)
    lead.accept(child.finish(envelope), artifact_revision="b")
    alter("UPDATE payload SET salt = x'', data = x''")
    audit = audit_of(
        ledger,
        *("revision-mismatch", "result-over-budget", "evidence-missing"),
        *("accepted-unchecked", "artifact-changed"),
    )
    assert [(rule.checked, rule.not_checkable) for rule in audit.rules] == [(0, 1)] * 5


def test_an_erased_message_may_have_been_an_ok(ledger, alter):
    append(ledger, *asked("c"), told("c-lead", "ok", time=at(1)), *called("c", time=at(2)), answered("c"))
    append(ledger, saw("c-lead"), *called("c-lead"), answered("c-lead", "final"))
    append(ledger, told("c", "Thanks."), ended("c"))
    alter("UPDATE payload SET salt = x'', data = x''")
    audit = audit_of(
        ledger,
        *("late-result", "acted-on-late-result", "built-on-late-result"),
        *("wrote-under-old-instructions", "no-result"),
    )
    assert (audit.findings, [rule.not_checkable for rule in audit.rules]) == ([], [1] * 5)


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
