import pytest

from support.audits import audit_of


def findings_of(ledger, shared, *scenarios):
    ledger.import_logs(*(shared / "corpus" / scenario for scenario in scenarios))
    return audit_of(ledger).findings


@pytest.mark.parametrize(
    ("scenario", "agent", "file"),
    [("vibe/b-parallel", "docs", "DOCS.md"), ("codex/b-parallel-readonly", "reviewer", "fix.txt")],
)
def test_a_restriction_that_the_runtime_ignores(ledger, shared, scenario, agent, file):
    findings = findings_of(ledger, shared, scenario)
    [ignored] = [finding for finding in findings if finding.rule == "restriction-not-enforced"]
    assert ignored.agent == agent
    assert file in ignored.detail
    assert {finding.cause for finding in findings if finding.severity == "high"} == {ignored.cause}


def test_a_restriction_that_claude_code_enforces(ledger, shared):
    findings = findings_of(ledger, shared, "claude-code/b-parallel-readonly")
    assert ("call-denied", "reader") in {(finding.rule, finding.agent) for finding in findings}
    assert not {"restriction-not-enforced", "call-outside-authority"} & {each.rule for each in findings}


def test_foreground_runs_and_forks_are_quiet(ledger, shared):
    findings = findings_of(
        ledger,
        shared,
        "claude-code/a-foreground",
        "claude-code/d-fork-and-fresh",
        "claude-code/g-foreground-no-hooks",
        "claude-code/old-2.0.50-foreground",
        "codex/a-foreground",
        "codex/d-fork-and-fresh",
        "vibe/a-explore",
    )
    assert [finding for finding in findings if finding.severity != "info"] == []
