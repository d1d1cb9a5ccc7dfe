from datetime import UTC, datetime

import pytest

from ledger import NotFound
from ledger.events import Event
from ledger.store import Log
from support.events import answered, append, at, delegation, event, saw, told


def test_what_nobody_stated_is_unknown(ledger):
    append(ledger, event("task.spawned", "top", child="child"))
    child = ledger.trace("child")
    assert (child.status, child.agent, child.context.choice) == ("unknown", None, "unknown")
    assert (child.authority.declared.basis, child.authority.declared.tools) == ("unknown", None)


def test_a_later_revision_reopens_a_task(ledger):
    append(ledger, told("top"), event("task.ended", "top", status="failed", reason="No quota."))
    assert (ledger.trace("top").status, ledger.trace("top").end_reason) == ("failed", "No quota.")
    append(ledger, told("top"))
    assert (ledger.trace("top").status, ledger.trace("top").end_reason) == ("running", None)


def test_facts_merge_by_when_they_were_captured_then_basis_then_order(ledger):
    def described(**fields):
        return event("task.described", "top", **fields)

    append(
        ledger,
        described(authority={"tools": ["at the spawn"]}, effective={"tools": ["first"], "basis": "observed"}),
        described(effective={"tools": ["second"], "basis": "observed"}),
        described(effective={"tools": ["guessed"], "basis": "inferred"}),
        described(
            authority={"tools": ["from the file"]}, definition={"description": "?"}, after_the_fact=True
        ),
    )
    assert ledger.trace("top").definition_after_the_fact is True
    authority = ledger.trace("top").authority
    assert (authority.declared.tools, authority.declared_position) == (("at the spawn",), 0)
    assert (authority.effective.tools, authority.effective_position) == (("second",), 1)


def test_opaque_instructions_are_not_shown_as_text(ledger):
    append(ledger, told("top", "gAAAAAB", instructions_state="opaque"), answered("top"))
    (link,) = ledger.trace("top").results[0].chain
    assert (link.instructions, link.instructions_state) == (None, "opaque")


def test_an_event_of_an_unknown_kind_is_skipped_with_a_warning(ledger):
    append(ledger, told("top"))
    Log(ledger.home).append([Event(kind="task.teleported", task="top")], writer="a later version")
    traced = ledger.trace("top")
    assert len(traced.revisions) == 1
    assert "task.teleported" in traced.warnings[0]


def test_a_task_is_named_by_either_id_or_its_beginning(ledger):
    append(ledger, event("task.started", "abc1", source_id="session-77"), told("abc"), told("xyz9"))
    names = ["abc1", "session-77", "sess", "abc", "x"]
    assert [ledger.trace(name).task for name in names] == ["abc1", "abc1", "abc1", "abc", "xyz9"]
    with pytest.raises(NotFound, match=r"'ab' matches 2 tasks.*\n  abc\n  abc1  session-77"):
        ledger.trace("ab")


@pytest.mark.parametrize("name", ["nothing", "", "%", "_", "a' OR '1", "\udcff", "\0"])
def test_a_name_that_matches_nothing_says_where_to_look(ledger, name):
    append(ledger, told("abc"))
    with pytest.raises(NotFound, match="`ledger tasks` lists them"):
        ledger.trace(name)


def test_a_reference_to_nothing_is_reported(ledger):
    append(ledger, told("top"), saw("top", "typo"))
    assert ledger.trace("top").warnings[0].endswith("not in the ledger: 1, such as typo.")


def test_a_retracted_spawn_can_be_followed_by_the_right_one(ledger):
    append(ledger, event("task.spawned", "wrong", child="kid", id="s"))
    append(ledger, event("event.retracted", "wrong", event="s", reason="A bug."), *delegation("right", "kid"))
    assert (ledger.trace("kid").parent, ledger.trace("wrong").children) == ("right", ())


def test_digits_that_could_be_a_position_or_a_task_judge_nothing(ledger):
    append(ledger, told("other"), answered("other"), told("1a"), answered("1a", "r2"), answered("97b", "r3"))
    with pytest.raises(NotFound, match="is a position and begins a task's id"):
        ledger.reconcile("1", "superseded", reason="Which?")
    assert [ledger.reconcile(name, "superseded", reason="x").result for name in ("#1", "3", "97")] == [
        "r",
        "r2",
        "r3",
    ]


def test_tasks_can_be_filtered(ledger):
    ours = {"agent": "main", "runtime": "vibe", "project": "/srv/Shop", "person": "dev"}
    append(ledger, event("task.started", "top", time=at(10), **ours), told("top", time=at(20)))
    append(ledger, event("task.started", "other", time=at(40), role="reader"))
    append(ledger, *delegation("lead", "child"))
    append(ledger, told("lead", id="first"), told("child", parent_revision="first"), told("lead"))
    append(ledger, answered("child"), saw("lead"))

    def found(**wanted):
        return [task.task for task in ledger.tasks(**wanted)]

    def second(number):
        return datetime(2026, 1, 1, 0, 0, number, tzinfo=UTC)

    assert found(runtime="Vibe") == found(project="shop") == found(person="dev") == ["top"]
    assert found(since=second(15), until=second(30)) == ["top"]
    assert found(agent="reader") == found(since=second(30), until=second(50)) == ["other"]
    assert found(late=True) == ["child"]
    assert found(project="%") == []
