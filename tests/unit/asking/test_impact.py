import json
from random import Random

import pytest

from support.audits import audit_of
from support.events import answered, append, at, event, told
from support.worlds import World


def said(task, words, second, **fields):
    return told(task, words, id=words.rstrip(".").replace(" ", "-"), time=at(second), **fields)


def wrote(task, name, second, outcome="ok", **fields):
    call = {"id": name, "tool": "write", "effect": "write", "targets": [name], "time": at(second)} | fields
    return [event("tool.called", task, **call), event("tool.returned", task, call=name, outcome=outcome)]


def position(ledger, name):
    with ledger._log.snapshot() as log:
        return log.with_id(name).position


@pytest.fixture
def impact(ledger, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(name, *options):
        found = json.loads(run("impact", position(ledger, name), *options, "--json"))
        return [
            [each["path"] for each in found["files"] if each["relation"] == it] for it in ("under", "after")
        ]

    return files


@pytest.fixture
def story(ledger):
    append(
        ledger,
        event("task.started", "lead", time=at(0)),
        said("lead", "Look.", 1),
        event("task.spawned", "lead", child="old", time=at(2)),
        said("old", "Read.", 2),
        said("lead", "Use CHF.", 3),
        *wrote("old", "before", 4),
        *wrote("lead", "own", 5),
        *wrote("lead", "refused", 5, "denied"),
        *wrote("lead", "failed", 5, "error"),
        said("old", "Convert.", 6, parent_revision="Use-CHF"),
        *wrote("old", "follow-up", 7),
        event("task.spawned", "old", child="nested", time=at(8)),
        said("nested", "Round.", 8),
        said("lead", "ok", 9),
        *wrote("lead", "after-ok", 10),
        event("task.started", "fork", forked_from="lead", time=at(11)),
        said("fork", "continue", 12),
        *wrote("fork", "continued", 13),
        said("fork", "Add tests.", 14),
        *wrote("fork", "fork-later", 15),
        said("lead", "Write docs.", 16),
        *wrote("lead", "docs", 17),
        said("lead", "Use euros.", 18),
        *wrote("lead", "mended", 19),
        *wrote("nested", "straggler", 20),
        answered("nested", time=at(21)),
        event("task.started", "early-fork", forked_from="lead", time=at(2)),
        said("early-fork", "go on", 22),
        *wrote("early-fork", "unrelated", 23),
    )


UNDER = ["own", "follow-up", "after-ok", "continued", "straggler"]


def test_work_under_an_instruction_is_kept_apart_from_work_after_it(story, impact):
    assert impact("Use-CHF") == [UNDER, ["fork-later", "docs", "mended"]]


def test_a_childs_instruction_reaches_nothing_above_it(story, impact):
    assert impact("Read") == [["before"], ["follow-up", "straggler"]]


def test_until_an_instruction_keeps_what_a_child_did_without_hearing_of_it(ledger, story, impact):
    assert impact("Use-CHF", "--until", f"#{position(ledger, 'Use-euros')}") == [
        UNDER,
        ["fork-later", "docs"],
    ]


def test_until_a_time_ends_everything(story, impact):
    assert impact("Use-CHF", "--until", at(13)) == [UNDER[:3], []]


def test_work_of_unknown_origin_may_be_after_it_unless_it_came_earlier(ledger, impact):
    append(
        ledger,
        *(said("lead", "Look.", 1), said("lead", "Use CHF.", 5)),
        *wrote("lead", "earlier", 2, revision="lost"),
        *wrote("lead", "later", 6, revision="lost"),
        event("task.started", "stray", parent="lead", time=at(7)),
        said("stray", "Work.", 7),
        *wrote("stray", "strays", 8),
    )
    assert impact("Use-CHF") == [[], ["later", "strays"]]


def test_sessions_that_claim_to_continue_each_other_are_followed_once(ledger, impact):
    append(
        ledger,
        *(event("task.started", a, forked_from=b, time=at(1)) for a, b in (("one", "two"), ("two", "one"))),
        *(said("one", "ok", 1), said("two", "yes", 1), *wrote("two", "file", 2)),
    )
    assert impact("ok") == [["file"], []]


@pytest.mark.parametrize("seed", range(3))
def test_the_answers_under_an_instruction_are_those_whose_chain_has_it(
    ledger, run, tmp_path, monkeypatch, seed
):
    monkeypatch.chdir(tmp_path)
    append(ledger, *World(Random(seed), "true").events)
    (ledger.home / "policy.toml").write_text("continuations = []")
    with ledger.connect() as views:
        query = (
            "SELECT position, list(result ORDER BY result) FROM chains JOIN revisions USING (task, revision)"
        )
        expected = views.sql(f"{query} GROUP BY position ORDER BY count(*) DESC, position LIMIT 3").fetchall()
    assert len(expected) == 3
    for instruction, results in expected:
        found = json.loads(run("impact", instruction, "--json"))["results"]
        assert sorted(each["result"] for each in found if each["relation"] == "under") == results


def test_what_is_no_instruction_or_no_later_one_is_refused(ledger, story, cli):
    call, first, second = (position(ledger, name) for name in ("own", "Look", "Use-CHF"))
    for command in (["impact"], ["withdraw", "--reason", "Wrong."]):
        error = cli(*command, call, status=2).stderr
        assert "is a tool.called, not an instruction. `ledger turns lead`" in error
    assert "no later instruction" in cli("impact", second, "--until", first, status=2).stderr
    assert "came later than that" in cli("impact", second, "--until", at(1), status=2).stderr
    assert "reason: is empty" in cli("withdraw", first, "--reason", " ", status=2).stderr


def test_a_withdrawal_gives_a_finding_for_each_task_that_acted_under_it(
    ledger, story, run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert ledger.audit().tasks == 5  # The fork's stored findings must not outlast the withdrawal.
    wrong = position(ledger, "Use-CHF")
    first, again = (json.loads(run("withdraw", wrong, "--reason", "Euros.", "--json")) for _ in range(2))
    assert (first["recorded"], again["recorded"], again["position"]) == (True, False, first["position"])

    whole = audit_of(ledger, "built-on-withdrawn")
    assert [each for each in ledger.audit().findings if each.rule == "built-on-withdrawn"] == whole.findings
    why = f'The instruction #{wrong}, "Use CHF.", was withdrawn: "Euros." Under it, the task'
    assert {each.task: each.detail for each in whole.findings} == {
        "lead": f"{why} wrote after-ok, own.",
        "old": f"{why} wrote follow-up.",
        "nested": f"{why} answered and wrote straggler.",
        "fork": f"{why} wrote continued.",
    }
    assert {each.cause for each in whole.findings} == {first["position"]}
    assert [each.count for each in whole.not_checkable] == [2]


def test_a_withdrawal_outlasts_erasure_and_ends_with_its_retraction(ledger, story):
    append(ledger, event("revision.withdrawn", "old", id="w", revision="Read", reason="Secret."))
    ledger.erase("old", reason="Asked.")
    (finding,) = audit_of(ledger, "built-on-withdrawn").findings
    assert "(not readable), was withdrawn: (not readable)" in finding.detail
    append(ledger, event("event.retracted", "old", event="w", reason="It was right."))
    assert audit_of(ledger, "built-on-withdrawn").findings == []
