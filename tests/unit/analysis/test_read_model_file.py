"""When the stored read model is used, and when it is discarded."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from ledger import InvalidSettings, Ledger
from ledger.chain import cache
from ledger.chain.engine import Engine
from ledger.readmodel import file
from ledger.status import status
from support.events import answered, append, delegation, event, saw, told


@pytest.fixture
def late(ledger):
    append(ledger, told("top"), *delegation("top", "child"), told("top", "Go on then."), answered("child"))
    append(ledger, saw("top"), told("other"))
    return ledger


@pytest.fixture
def refreshed(monkeypatch):
    """The tasks whose entries each refresh has read."""
    ask, seen = Engine.ask, []

    def spy(_, questions, records, parameters, **policy):
        seen.append({record.task for record in records})
        return ask(questions, records, parameters, **policy)

    monkeypatch.setattr(Engine, "ask", spy)
    return seen


def forge(ledger, statement):
    (path,) = file.all_in(ledger.home)
    with closing(sqlite3.connect(path)) as model:
        model.executescript(statement)
    return path


def test_only_the_families_that_are_needed_and_have_changed_are_refreshed(late, refreshed):
    late.trace("child"), late.trace("top"), late.tasks(), late.tasks(), late.trace("other")
    append(late, told("other", "More."))
    late.trace("top"), late.tasks()
    assert refreshed == [{"top", "child"}, {"other"}, {"other"}]


def test_the_audit_of_one_task_leaves_other_families_alone(late):
    assert late.audit("child").findings[0].rule == "late-result"
    with closing(sqlite3.connect(*file.all_in(late.home))) as model:
        assert dict(model.execute("SELECT top, audited FROM families")) == {"top": True, "other": False}


def test_a_policy_outdates_only_what_it_bears_on(late, refreshed):
    assert [task.unreconciled for task in late.tasks(late=True)] == [1]
    (late.home / "policy.toml").write_text("[rules.late-result]\nseverity = 'low'")
    assert (late.audit().findings[0].severity, len(refreshed)) == ("low", 1)
    (late.home / "policy.toml").write_text("continuations = ['go on then']")
    assert [task.unreconciled for task in late.tasks(late=True)] == [0]
    assert "late-result" not in [finding.rule for finding in late.audit().findings]


def test_a_broken_policy_stops_what_depends_on_it_and_nothing_else(late):
    late.tasks()
    (late.home / "policy.toml").write_text("continuations = 5")
    with pytest.raises(InvalidSettings, match="continuations"):
        late.tasks()
    assert [source.events for source in status(late._log).sources] == [7] and late.verify().intact


def test_the_model_of_another_log_is_not_used(late, tmp_path):
    late.tasks()
    with Ledger.open(tmp_path) as other:
        append(other, *(told("elsewhere") for _ in range(7)))
        shutil.copytree(late.home / "cache", tmp_path / "cache")
        assert [task.task for task in other.tasks()] == ["elsewhere"]


def test_a_trace_does_not_wait_for_the_cache(late):
    with cache.locked(late.home):
        assert late.trace("child").results[0].needs_verdict
    assert not file.all_in(late.home)


def test_an_edited_model_is_discarded(late):
    before = late.tasks()
    forge(late, "UPDATE tasks SET late_results = 0")
    assert late.verify().intact and late.tasks() == before


def test_a_model_that_ends_within_a_page_is_discarded(late, refreshed):
    before = late.tasks()
    (path,) = file.all_in(late.home)
    path.write_bytes(path.read_bytes()[:-100])
    file.seal(path)
    refreshed.clear()
    assert late.tasks() == before
    assert refreshed == [{"top", "child", "other"}]


@pytest.mark.parametrize(
    ("statement", "place"),
    [
        ("UPDATE tasks SET late_results = 0", "table tasks"),
        ("DELETE FROM findings", "table findings"),
        ("UPDATE parts SET work = (SELECT work FROM parts WHERE task = 'other')", "table parts"),
        ("PRAGMA foreign_keys = ON; DELETE FROM families WHERE top = 'top'", "table parts"),
        ("DELETE FROM families", "constraints"),
        ("PRAGMA ignore_check_constraints = ON; UPDATE families SET audited = 'later'", "constraints"),
        (
            "UPDATE state SET seen = 0; UPDATE parts SET top = 'top';"
            " UPDATE families SET stamp = '' WHERE top = 'other'",
            "table parts",
        ),
        (
            "INSERT INTO families VALUES ('ghost', '', 0);"
            " INSERT INTO tasks (task, top) VALUES ('ghost', 'ghost')",
            "up to date",
        ),
        ("CREATE TRIGGER hide AFTER INSERT ON findings BEGIN DELETE FROM findings; END", "schema"),
    ],
)
def test_a_forged_model_that_readers_would_believe_is_named_by_verify(late, statement, place):
    late.audit()
    assert late.verify().intact
    file.seal(forge(late, statement))
    damage = late.verify().first_damage
    assert (damage.check, damage.damage) == ("read model", "altered") and place in damage.detail


def test_a_filter_folds_case_as_the_sql_over_the_whole_log_does(ledger):
    append(ledger, event("task.started", "top", agent="İstanbul", project="/ΟΔΟΣΑ"))
    assert len(ledger.tasks(agent="istanbul", project="ΟΔΟΣ")) == 1


def test_a_model_that_hides_new_entries_is_named_by_verify(late):
    late.tasks()
    append(late, event("task.ended", "other", status="failed"))
    assert late.verify().intact
    file.seal(forge(late, "UPDATE state SET seen = seen + 1"))
    assert late.verify().first_damage.check == "read model"
