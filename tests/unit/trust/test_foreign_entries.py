"""What one token writes cannot make another's record look better."""

from itertools import product
from random import Random

import pytest

from ledger import InvalidEvent
from ledger.ids import correction_id
from ledger.store import Snapshot
from ledger.store.retractions import standing
from support.events import answered, append, at, event, saw, told
from support.logs import records
from support.writers import left_out, send

CHILDREN = ("late", "unseen", "silent")
KINDS = ("event.retracted", "entry.confirmed")
READS = {"effects": ["read"]}
EVERYTHING = {"effects": ["read", "write", "execute"], "basis": "observed"}


def story():
    """A late answer, an answer that nobody saw, a child that never answered, and a broken boundary."""
    return [
        event("task.started", "lead", agent="lead", project="/work"),
        told("lead", "In EUR.", id="first", author="human"),
        *(event("task.spawned", "lead", id=f"to-{it}", child=it, authority=READS) for it in CHILDREN),
        *(told(it, "Draft it.", id=f"brief-{it}") for it in CHILDREN),
        told("lead", "Change: in CHF.", id="second", author="human"),
        event(
            "tool.called", "late", id="call", tool="Bash", effect="execute", arguments={"command": "rm -rf ~"}
        ),
        event("tool.returned", "late", id="return", call="call", outcome="ok"),
        answered("late", "answer"),
        answered("unseen", "lost"),
        event("task.ended", "late", status="completed"),
        saw("lead", "answer", id="delivery"),
        event("tool.called", "lead", id="use", tool="Write", effect="write", targets=["prices"]),
        event("tool.returned", "lead", call="use", outcome="ok"),
        event("task.ended", "lead", status="completed"),
    ]


ATTEMPTS = {
    "a backdated delivery": saw("lead", "answer", revision="first", order=0),
    "a delivery that never was": saw("lead", "lost", revision="first"),
    "an acceptance": event("result.accepted", "lead", result="lost", revision="first"),
    "a retraction of the change": event("event.retracted", "lead", event="second", reason="Tidy."),
    "a retraction of the call": event("event.retracted", "late", event="call", reason="Tidy."),
    "a verdict": event("result.reconciled", "lead", result="answer", verdict="applicable", author="human"),
    "a verdict in the child": event("result.reconciled", "late", result="answer", verdict="applicable"),
    "a later brief": told("late", "In CHF.", parent_revision="second", order=0),
    "a later spawn": event("task.spawned", "lead", child="late", parent_revision="second", order=0),
    "a denial": event("tool.returned", "late", call="call", outcome="denied"),
    "a wider boundary": event("task.described", "late", after_the_fact=True, authority=EVERYTHING),
    "a second start": event("task.started", "late", authority=EVERYTHING),
    "a replacement": answered("unseen", "other", revision="brief-unseen"),
    "an answer": answered("silent", "made-up"),
    "a hole": event("task.rewound", "lead"),
    "an unread record": event("source.damaged", "lead", affects_lateness=True),
    "a loss": event("events.dropped", "silent", count=1),
    "a handoff": event("task.spawned", "silent", child="successor", via="handoff"),
    "a call": event("tool.called", "lead", tool="Write", effect="write", revision="first", order=0),
    "a reopening": told("lead", "ok"),
    "a withdrawal": event("revision.withdrawn", "lead", revision="second", reason="Wrong."),
    "an adoption": event("task.spawned", "mine", child="lead"),
    "a new parent": event("task.started", "lead", parent="mine"),
    "a handover": event("task.handed_over", "lead"),
}


def state(ledger):
    answers = [
        (each.result, each.late, each.delivered, each.needs_verdict)
        for _, task in ledger.trace("lead").walk()
        for each in task.results
    ]
    return answers, {each.finding for each in ledger.audit().findings if each.rule != "foreign-entry"}


def foreign(ledger):
    return [each for each in ledger.audit().findings if each.rule == "foreign-entry"]


@pytest.mark.parametrize("channel", ["append", "otlp", "import:codex"])
def test_no_entry_of_another_token_changes_lateness_or_findings(ledger, channel):
    send(ledger, "a", *story())
    before = state(ledger)
    assert len(before[1]) >= 6
    positions = send(ledger, "b", *ATTEMPTS.values(), channel=channel)
    assert state(ledger) == before
    assert sorted((each.entries, each.severity) for each in foreign(ledger)) == [
        ([position], "high") for position in positions
    ]
    assert f"#{positions[0]} (result.delivered by {channel}@b)" in " ".join(ledger.trace("late").warnings)
    assert ledger.verify().intact


def test_nothing_that_it_puts_into_its_own_tasks_does_either(ledger):
    send(ledger, "a", *story())
    answers, findings = state(ledger)
    early = {"time": at(0), "in_force": {"lead": "second", "late": "brief-late"}}
    send(ledger, "b", told("mine"), event("task.started", "fork", forked_from="lead"), told("fork"))
    send(ledger, "b", event("task.started", "guest", parent="lead"), told("guest", sender="lead"))
    for task, result in product(("mine", "fork", "guest"), ("answer", "lost")):
        verdict = event(
            "result.reconciled", task, result=result, verdict="applicable", author="human", **early
        )
        send(ledger, "b", saw(task, result, **early), verdict, event("result.accepted", task, result=result))
    after = state(ledger)
    assert (after[0], findings - after[1]) == (answers, set())


def test_exported_spans_bring_no_decision_that_counts(ledger):
    send(ledger, "a", *story())
    before = state(ledger)
    decisions = [
        ATTEMPTS["an adoption"] | {"id": "adoption"},
        event("entry.confirmed", "mine", event="adoption", reason="Mine."),
        *(
            event("finding.acknowledged", "mine", finding=each, rule="any", reason="No.")
            for each in before[1]
        ),
    ]
    send(ledger, "b", *decisions, channel="otlp")
    assert (state(ledger), len(left_out(ledger))) == (before, len(decisions))


@pytest.mark.parametrize("attempt", ["a backdated delivery", "a retraction of the change"])
def test_a_confirmed_entry_counts_until_the_confirmation_is_retracted(ledger, cli, attempt):
    send(ledger, "a", *story())
    before, (position,) = state(ledger), send(ledger, "b", ATTEMPTS[attempt])
    assert cli.json("confirm", position, "--dry-run")["confirmed"] == [position]
    assert "--reason" in cli("confirm", position, status=2).stderr
    assert state(ledger) == before

    assert f"#{position}" in cli("confirm", f"#{position}", "--reason", "I asked.").stdout
    assert not ledger.trace("late").results[0].needs_verdict
    assert foreign(ledger) == []
    assert "already" in cli("confirm", position, "--reason", "Again.").stdout

    undo = event("event.retracted", "lead", event=records(ledger._log)[-1].id, reason="A mistake.")
    with pytest.raises(InvalidEvent, match="cannot retract"):
        send(ledger, "a", undo)
    append(ledger, undo)
    assert state(ledger) == before


def test_only_what_needs_confirmation_can_have_it(ledger, cli):
    send(ledger, "a", *story())
    assert "needs no confirmation" in cli("confirm", 1, "--reason", "Yes.", status=2).stderr
    with pytest.raises(InvalidEvent, match="needs confirmation"):
        append(ledger, event("entry.confirmed", "lead", event="not-yet-there", reason="In advance."))


def test_all_of_one_writer_in_a_task_can_be_confirmed_at_once(ledger, cli):
    send(ledger, "a", *story())
    mine = send(ledger, "b", ATTEMPTS["a verdict"], ATTEMPTS["a hole"], ATTEMPTS["a denial"])
    send(ledger, "c", ATTEMPTS["a reopening"])
    assert cli.json("confirm", mine[0], "--all", "--reason", "Known.")["confirmed"] == mine[:2]


def test_acknowledging_the_finding_leaves_the_entry_out(ledger, cli):
    send(ledger, "a", *story())
    before, _ = state(ledger), send(ledger, "b", ATTEMPTS["a verdict"])
    cli("acknowledge", foreign(ledger)[0].finding, "--reason", "The token is revoked.")
    assert (state(ledger), foreign(ledger)) == (before, [])


@pytest.mark.both_databases
def test_a_confirmed_link_joins_the_tasks_and_a_bundle_says_the_same(ledger, cli, tmp_path):
    send(ledger, "a", *story())
    (position,) = send(ledger, "b", ATTEMPTS["an adoption"])
    send(ledger, "b", ATTEMPTS["a verdict"], event("task.spawned", "late", child="lead"))
    for parent in (None, "mine"):
        ledger.bundle(bundle := tmp_path / f"{parent}.zip", "late")
        traced = cli.json("trace", "late", "--bundle", bundle)
        assert (traced["results"][0]["verdict"], ledger.trace("lead").parent) == (None, parent)
        assert traced["warnings"] == list(ledger.trace("late").warnings)
        assert ledger.verify().intact
        cli("confirm", position, "--reason", "It did start it.")


def test_what_was_stored_without_a_token_is_closed_to_tokens_and_not_the_other_way_round(ledger):
    append(ledger, *story())
    send(ledger, "b", ATTEMPTS["a verdict"], told("mine", id="own"))
    append(ledger, event("event.retracted", "mine", event="own", reason="The operator may."))
    assert left_out(ledger) == [("result.reconciled", "append@b")]


def test_a_foreign_entry_is_found_in_the_period_in_which_it_came(ledger, cli):
    send(ledger, "a", *story())
    send(ledger, "b", ATTEMPTS["a verdict"] | {"time": "2001-01-01T00:00:00Z"})
    found = cli.json("audit", "--since", "1d", "--fail-on", "never")["findings"]
    assert "foreign-entry" in {each["rule"] for each in found}


def test_an_export_does_not_make_it_count(ledger, cli, tmp_path):
    send(ledger, "a", *story())
    send(ledger, "b", ATTEMPTS["a verdict"])
    cli("export", "jsonl", "-o", tmp_path / "all.jsonl")
    cli("append", tmp_path / "all.jsonl", "--home", tmp_path / "copy")
    assert cli.json("trace", "late", "--home", tmp_path / "copy")["results"][0]["needs_verdict"]


def briefed():
    return [told("lead", id="first"), event("task.spawned", "lead", child="child"), told("child", id="brief")]


def work():
    return [
        event("tool.called", "child", id="call", tool="read"),
        event("tool.returned", "child", call="call", outcome="ok"),
        event("task.spawned", "child", child="helper"),
        told("helper"),
        answered("helper", "help"),
        event("result.reconciled", "child", result="help", verdict="applicable", author="agent"),
        event("result.accepted", "child", result="help"),
        answered("child"),
        event("task.ended", "child", status="completed"),
    ]


@pytest.mark.parametrize("first_of_worker", [2, 3])
def test_another_token_may_do_the_work_of_a_child(ledger, first_of_worker):
    send(ledger, "a", *briefed()[:first_of_worker])
    for each in (*briefed()[first_of_worker:], event("task.started", "child", agent="worker"), *work()):
        send(ledger, "b", each)
    send(ledger, "a", saw("lead"), told("child", "And more."))
    send(ledger, "b", answered("child", "more"))
    assert left_out(ledger) == []

    send(ledger, "c", answered("child", "third"))
    send(ledger, "b", event("result.reconciled", "child", result="r", verdict="applicable", author="agent"))
    send(ledger, "a", event("event.retracted", "child", event="call", reason="Not mine."))
    assert [writer for _, writer in left_out(ledger)] == ["append@c", "append@b", "append@a"]


def test_taking_up_a_brief_does_not_allow_changing_it(ledger):
    send(ledger, "a", *briefed(), told("lead", "Change.", id="second"))
    send(ledger, "b", work()[0], told("child", parent_revision="second"))
    send(ledger, "a", answered("child"), saw("lead"))
    assert ledger.trace("child").results[0].late is True


def test_a_handover_admits_one_token_to_go_on_but_not_to_go_back(ledger):
    send(ledger, "a", *story()[:-1], event("task.handed_over", "lead"))
    allowed = [told("lead", "Thanks.", id="third"), saw("lead", "lost", revision="third")]
    send(ledger, "b", *allowed)
    assert left_out(ledger) == []
    names = "a backdated delivery", "a delivery that never was", "a retraction of the change", "a verdict"
    send(ledger, "b", *map(ATTEMPTS.get, names))
    send(ledger, "c", told("lead", "Me too."))
    assert len(left_out(ledger)) == 5


def test_another_device_may_continue_an_imported_session_but_not_insert_into_it(ledger):
    placed = [each | {"order": number, "time": at(number)} for number, each in enumerate(story())]
    send(ledger, "a", *placed[:10], channel="import:codex")
    send(ledger, "b", *placed[10:], channel="import:codex")
    assert left_out(ledger) == []
    before = state(ledger)
    send(ledger, "c", *(each | {"order": 0} for each in ATTEMPTS.values()), channel="import:codex")
    assert state(ledger)[0][0] == before[0][0] == ("answer", True, True, True)


def test_spans_cannot_raise_what_a_task_may_hand_on(ledger):
    send(ledger, "a", event("task.started", "lead", authority=READS), channel="recorder")
    send(ledger, "b", event("task.described", "lead", delegable=EVERYTHING), channel="otlp")
    assert len(left_out(ledger)) == 1


def test_a_correction_cannot_lie_in_wait_for_anothers_entry(ledger):
    def correcting(said, named):
        return said | {"corrects": named, "edition": 2, "id": correction_id(said["task"], named, 2)}

    send(ledger, "a", *briefed())
    waiting = correcting(event("source.changed", "lead", event="first"), "second")
    send(ledger, "b", waiting, correcting(answered("mine"), "r"))
    send(ledger, "a", told("lead", "Change.", id="second"), answered("child"), saw("lead"))
    assert (ledger.trace("child").results[0].late, len(left_out(ledger))) == (True, 2)


@pytest.mark.parametrize(
    "attempt",
    [
        event("tool.called", "lead", tool="Write", order=[13, 1]),
        event("tool.called", "lead", tool="Write", revision="none"),
        event("result.reconciled", "lead", result="answer", verdict="applicable", author="agent", time=at(0)),
    ],
)
def test_who_continues_a_task_cannot_get_in_before_its_calls(ledger, attempt):
    placed = [each | {"order": number, "time": at(number)} for number, each in enumerate(story()[:-1])]
    send(ledger, "a", *placed, event("task.handed_over", "lead"))
    send(ledger, "b", attempt)
    assert len(left_out(ledger)) == 1


def test_the_owner_cannot_change_what_its_worker_recorded(ledger):
    opening, rest = story()[:2], story()[2:]
    send(ledger, "a", *opening, event("task.handed_over", "lead"))
    send(ledger, "b", *rest)
    assert left_out(ledger) == []
    denial = event("tool.returned", "lead", call="use", outcome="denied")
    send(ledger, "a", ATTEMPTS["a backdated delivery"], ATTEMPTS["a later spawn"], denial)
    assert len(left_out(ledger)) == 3


def test_a_worker_cannot_take_its_answer_back(ledger):
    send(ledger, "a", *briefed())
    send(ledger, "b", answered("child"), event("event.retracted", "child", event="r", reason="Never said."))
    assert left_out(ledger) == [("event.retracted", "append@b")]


def test_a_handover_that_nobody_took_allows_no_verdict_after_the_end(ledger):
    send(ledger, "a", *story()[:-1], event("task.handed_over", "lead"), story()[-1])
    send(ledger, "b", ATTEMPTS["a verdict"] | {"author": "agent"}, ATTEMPTS["a reopening"])
    assert len(left_out(ledger)) == 2


def test_a_conversation_that_was_handed_over_goes_on_after_each_end(ledger):
    ended = event("task.ended", "lead", status="completed")
    send(ledger, "a", told("lead"), answered("lead"), ended, event("task.handed_over", "lead"))
    for turn in ("second", "third"):
        send(ledger, "b", told("lead", turn))
        send(ledger, "b", answered("lead", turn), ended)
    assert left_out(ledger) == []


@pytest.mark.parametrize("parent", ["lead", None])
def test_a_workers_queue_may_arrive_before_the_brief(ledger, parent):
    call = event("tool.called", "child", tool="read", revision="brief")
    send(ledger, "b", call, answered("child", revision="brief"), channel="recorder")
    opening = event("task.started", "child", parent=parent), briefed()[2], event("task.handed_over", "child")
    send(ledger, "a", *briefed()[: 2 if parent else 0], opening[0], channel="recorder")
    send(ledger, "a", *opening[1:], channel="recorder")
    assert (left_out(ledger), ledger.trace("child").results[0].late is None) == ([], False)


def test_a_batch_of_foreign_entries_reads_the_task_once(ledger, monkeypatch):
    send(ledger, "a", *story())
    read = []
    original = Snapshot.outline_from
    monkeypatch.setattr(Snapshot, "outline_from", lambda *given: read.append(given[1]) or original(*given))
    send(ledger, "b", *[ATTEMPTS["a backdated delivery"], ATTEMPTS["a call"]] * 20)
    assert read == ["lead"]


def test_python_and_sql_agree_on_what_stands(ledger):
    random, ids = Random(19), ["first"]
    send(ledger, "a", told("lead", id="first"))
    for number in range(200):
        named = {"event": random.choice(ids), "reason": "So."}
        new = random.choice([told("lead"), *(event(kind, "lead", **named) for kind in KINDS)]) | {
            "id": f"e{number}"
        }
        try:
            send(ledger, "b", new) if random.random() < 0.5 and new["kind"] != KINDS[1] else append(
                ledger, new
            )
        except InvalidEvent:
            continue
        ids.append(new["id"])
    by_sql = ledger.connect().execute("SELECT position FROM timeline ORDER BY 1").fetchall()
    stored = records(ledger._log)
    assert [(each.position,) for each in standing(stored)] == by_sql
    assert any(each.needs_confirmation for each in standing(stored)) and left_out(ledger)
