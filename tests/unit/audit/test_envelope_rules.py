"""What a result reports and cites, and how it was accepted."""

from ledger import Contract, Envelope, Evidence
from support.audits import audit_of
from support.events import answered, append, delegation, told
from support.results import CHANGE, accepted, delivered, enveloped, judged, outcome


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
    assert found["label"] == (
        'The envelope reports the parent\'s revision "v2",'
        ' but the work was asked for under revision 1, labelled "v1".'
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
