import shutil
from datetime import UTC, datetime, timedelta

import pytest

from ledger import InvalidSettings, StorageError
from ledger.config.settings import Settings
from ledger.config.unattended import Retention
from ledger.integrity import holds
from ledger.unattended.health import last_run
from ledger.unattended.retention import enforce
from support.events import append, told
from support.outside import configure, said
from support.server import serving
from support.sessions import claude_session
from support.waiting import eventually
from support.watching import watching

MONTH = Retention(days=30)


def aged(task, days):
    return told(task, f"Words of {task}.", time=(datetime.now(UTC) - timedelta(days=days)).isoformat())


def instructions(ledger):
    return {task.task: ledger.trace(task.task).revisions[0].instructions for task in ledger.tasks()}


def files_of(home):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in home.glob("cache/*")}


@pytest.mark.parametrize(
    ("running", "url"), [(serving, "postgresql"), (watching, "sqlite")], indirect=["url"]
)
def test_what_is_due_goes_on_record_unless_it_is_held(ledger, log, cli, running):
    append(ledger, aged("old", 31.1), aged("held", 400), aged("young", 29.9))
    holds.place(log, "held", reason="Case 1.", person=None)
    configure(ledger.home, retention={"days": 30})
    assert "after 30 days, unless held `ledger watch` and `ledger serve` do this" in said(
        cli("status").stdout
    )
    with running(cli):
        assert eventually(lambda: last_run(ledger.home, "retention")).failure is None
    assert instructions(ledger) == {"old": None, "held": "Words of held.", "young": "Words of young."}
    assert ledger.entry(4)["payload"]["reason"].startswith("Retention period of 30 days")
    assert ledger.verify().intact


def test_a_run_with_nothing_to_erase_changes_nothing_and_a_release_ends_a_hold(ledger, log, monkeypatch):
    append(ledger, aged("old", 40), aged("held", 40))
    holds.place(log, "held", reason="Case 1.", person=None)
    assert enforce(log, MONTH).endswith("Erased 1 payload. Legal holds keep 1 more.")
    ledger.audit()
    cached, signed = files_of(ledger.home), ledger.checkpoint()
    with monkeypatch.context() as patch:
        patch.setattr(log, "scrub", lambda: pytest.fail("the database was rewritten"))
        assert enforce(log, MONTH) is None
    assert cached and (files_of(ledger.home), ledger.checkpoint()) == (cached, signed)

    holds.release(log, "held", reason="Closed.", person=None)
    assert enforce(log, MONTH).endswith("Erased 1 payload.")


def test_importing_again_brings_nothing_back(ledger, log, private_home, tmp_path):
    session = claude_session(private_home)
    session.path.write_text(session.path.read_text().replace('"2026-', '"2020-'))
    ledger.import_logs()
    assert list(instructions(ledger).values()) == ["Use EUR."]
    assert "original chunk" in enforce(log, MONTH)

    session.path.write_text(session.path.read_text() + "\n")
    ledger.import_logs()
    ledger.import_logs(shutil.copytree(session.path.parent, tmp_path / "copy"))
    assert list(instructions(ledger).values()) == [None]
    assert enforce(log, MONTH) is None
    with log.snapshot() as snapshot:
        assert snapshot.originals.totals()[0] == 0


def test_somebodys_erasure_that_was_never_recorded_is_reported(ledger, log):
    append(ledger, aged("old", 40))
    (ledger.home / "erasing").write_text('{"erasures": 1, "events": []}')
    with pytest.raises(StorageError, match="cut short before it was recorded"):
        enforce(log, MONTH)
    assert enforce(log, MONTH)


def test_the_report_states_the_period(ledger):
    append(ledger, told("a"))
    assert "Retention: No period is set" in ledger.report().as_markdown()
    configure(ledger.home, retention={"days": 180})
    assert "erased after 180 days, unless a legal hold" in ledger.report().as_html()


@pytest.mark.parametrize("days", [0, -1, True, 1.5, "30", 10**9])
def test_a_period_is_a_whole_number_of_days(home, days):
    configure(home, retention={"days": days})
    with pytest.raises(InvalidSettings, match=r"retention\.days"):
        Settings.load(home)
