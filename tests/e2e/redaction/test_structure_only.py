import pytest

from ledger import Authority, Contract, Envelope, LateResult, Ledger
from support.audits import audit_of
from support.sessions import claude_session


@pytest.fixture(autouse=True)
def structure_only(configure):
    configure("[redaction]\nstructure_only = true")


def delegate(ledger):
    lead = ledger.task("lead", "tulip", person="tulip", authority=Authority(write_paths=["/src"]))
    child = lead.spawn(
        "kid",
        "tulip",
        context="fresh",
        purpose="tulip",
        acceptance="tulip",
        contract=Contract(format="tulip"),
    )
    with child.tool("edit", {"text": "tulip"}, effect="write", targets=["/etc/tulip"]) as call:
        call.output = "tulip"
    lead.revise("tulip 2")
    return lead, child, child.finish(Envelope(assessment="tulip", evidence=[call.cite()], revision=1))


def test_chains_and_lateness_stay_and_no_content_does(ledger, stored):
    lead, child, result = delegate(ledger)
    with pytest.raises(LateResult):
        lead.accept(result)
    lead.reconcile(result, "applicable", reason="tulip")
    lead.accept(result)
    (answer,) = ledger.trace(child).results
    assert (answer.late, answer.verdict, answer.text, answer.erased) == (True, "applicable", None, False)
    assert [(link.agent, link.revision, link.in_force, link.instructions_state) for link in answer.chain] == [
        ("kid", 1, 1, "not_captured"),
        ("lead", 1, 2, "not_captured"),
    ]
    assert ledger.trace(lead).authority.declared.write_paths == ("/src",)
    assert "tulip" not in stored()


def test_a_trace_says_what_was_not_captured(ledger, cli):
    _, child, _ = delegate(ledger)
    shown = " ".join(cli("trace", child.id, "--full").stdout.split())
    for label in ("Terms", "edit (write)", "output", "Answer"):
        assert f"{label} (not captured)" in shown
    assert "erased" not in shown


def test_rules_that_need_content_neither_pass_nor_fail(ledger):
    delegate(ledger)
    rules = ["spawn-incomplete", "evidence-missing", "revision-mismatch", "call-outside-authority"]
    audit = audit_of(ledger, *rules)
    assert audit.findings == []
    assert {each.rule: (each.checked, each.not_checkable) for each in audit.rules} == dict.fromkeys(
        rules, (0, 1)
    )


def test_an_imported_log_does_not_pass_for_unedited(ledger, stored, tmp_path):
    claude_session(tmp_path, "tulip").spawn("tulip").answer("tulip")
    assert ledger.import_logs(tmp_path).new_tasks == 2
    assert audit_of(ledger, "source-changed").rules[0].checked == 0
    assert "tulip" not in stored()


def test_the_recorded_sessions_are_as_late_as_with_content(ledger, shared, tmp_path):
    def lateness(each):
        each.import_logs(*shared.glob("corpus/*/c-late-result"))
        return each.connect().sql("SELECT result, late FROM results ORDER BY result").fetchall()

    with Ledger.open(tmp_path / "full") as full:
        expected = lateness(full)
    assert any(late for _, late in expected)
    assert lateness(ledger) == expected
