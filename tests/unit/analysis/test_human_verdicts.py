"""Whose verdict counts, with and without the policy's `require_human_verdict`."""

import pytest

from ledger import LateResult
from ledger.config.policy import Policy
from ledger.ingest.hooks.notes import note_on
from support.events import answered, append, at, delegation, event, saw, told

REQUIRED = "require_human_verdict = true"
LATE_RULES = ["acted-on-late-result", "built-on-late-result", "late-result"]


def judged_and_used(ledger, author, second=5):
    """An imported task. The verdict is appended later, and so has no `order`."""

    def placed(step):
        return {"order": [step], "time": at(step)}

    append(
        ledger,
        told("lead", "Use commas.", **placed(1)),
        event("task.spawned", "lead", child="kid", **placed(2)),
        told("kid", time=at(2)),
        told("lead", "Use tabs.", **placed(3)),
        answered("kid", time=at(3)),
        saw("lead", **placed(4)),
        event("tool.called", "lead", id="c", tool="edit", effect="write", **placed(6)),
        event("tool.returned", "lead", call="c", outcome="ok", **placed(7)),
        answered("lead", "own", **placed(9)),
        event(
            "result.reconciled",
            "lead",
            result="r",
            verdict="applicable",
            author=author,
            person="pat",
            time=at(second),
        ),
    )


def late_rules(audit):
    return sorted(finding.rule for finding in audit.findings if finding.rule in LATE_RULES)


def standing(ledger):
    (answer,) = ledger.trace("kid").results
    [(in_sql,)] = ledger.connect().sql("SELECT verdict FROM results WHERE task = 'kid'").fetchall()
    assert in_sql == answer.verdict and ledger.tasks(late=True)[0].unreconciled == answer.needs_verdict
    return answer.verdict, answer.needs_verdict, late_rules(ledger.audit())


@pytest.mark.parametrize("author", ["agent", None])
def test_the_policy_decides_whether_another_verdict_than_a_persons_counts(ledger, author):
    judged_and_used(ledger, author)
    assert standing(ledger) == ("applicable", False, [])
    (ledger.home / "policy.toml").write_text(REQUIRED)
    assert standing(ledger) == (None, True, LATE_RULES)
    assert ledger.trace("kid").results[0].disregarded_verdict.author == author
    assert ledger.verify().intact
    (ledger.home / "policy.toml").unlink()
    assert standing(ledger) == ("applicable", False, [])


def test_a_persons_verdict_stands_even_before_a_later_one_of_an_agent(ledger):
    judged_and_used(ledger, "human")
    append(ledger, event("result.reconciled", "lead", result="r", verdict="superseded", author="agent"))
    (ledger.home / "policy.toml").write_text(REQUIRED)
    assert standing(ledger) == ("applicable", False, [])


def test_an_agents_verdict_excuses_only_what_it_did_afterwards(ledger):
    judged_and_used(ledger, "agent", second=8)
    assert late_rules(ledger.audit()) == ["acted-on-late-result"]


def test_another_policy_file_is_not_answered_from_the_stored_findings(ledger, tmp_path):
    judged_and_used(ledger, "agent")
    assert late_rules(ledger.audit()) == []
    (strict := tmp_path / "strict.toml").write_text(REQUIRED)
    assert late_rules(ledger.audit(policy=strict)) == LATE_RULES
    assert "verdicts: only a person" in ledger.report(policy=strict).as_markdown()


def test_an_agents_verdict_never_goes_by_a_persons_name(ledger, cli, tmp_path):
    judged_and_used(ledger, "agent")
    assert "Verdict: applicable, by the agent against" in cli("trace", "kid").stdout
    (ledger.home / "policy.toml").write_text(REQUIRED)
    ledger.bundle(bundle := tmp_path / "kid.zip", "lead")
    for source in ([], ["--bundle", bundle, "--key", ledger.checkpoint().key]):
        assert (
            "Verdict: none that counts, as the policy requires a person's."
            " Given was: applicable, by the agent"
        ) in " ".join(cli("trace", "kid", *source).stdout.replace("#9", "").split())


def test_accept_waits_for_the_person_too(ledger):
    lead = ledger.task("lead", "Use commas.")
    child = lead.spawn("kid", "Parse.", context="fresh")
    lead.revise("Use tabs.")
    lead.reconcile(result := child.finish("Done."), "applicable", reason="Fine.")
    (ledger.home / "policy.toml").write_text(REQUIRED)
    with pytest.raises(LateResult, match="The policy requires a person's verdict before you accept it"):
        lead.accept(result)
    ledger.reconcile(result, "applicable", reason="Fine.")
    lead.accept(result)


def test_the_note_says_who_may_record_the_verdict(ledger):
    append(ledger, told("lead"), *delegation("lead", "kid"), told("lead", "Tabs."), answered("kid"))
    top = ledger.trace("lead")
    notes = (
        note_on(top.children[0].results[0], top, [], Policy(require_human_verdict=required))
        for required in (False, True)
    )
    assert [note.splitlines()[-1] for note in notes] == [
        'If you have the ledger\'s MCP tool "reconcile", record your verdict with it, for result "#4".',
        'Only a person may record the verdict, so tell the human that result "#4" waits for one.',
    ]
