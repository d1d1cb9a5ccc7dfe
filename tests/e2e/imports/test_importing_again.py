import os
import shutil
import signal
import subprocess

import pytest

from ledger.sources.claude_code import READER
from support.command import EXECUTABLE
from support.sessions import all_sessions, claude_session, codex_session, vibe_session
from support.waiting import eventually


def instructions(ledger):
    return [revision.instructions for revision in ledger.trace(ledger.tasks()[0].task).revisions]


def last_entry(ledger):
    with ledger._log.snapshot() as snapshot:
        return [each.fields for each in snapshot.records() if each.entry["kind"] != "original.kept"][-1]


def test_unchanged_logs_are_not_read_and_a_copy_adds_nothing(ledger, tmp_path):
    all_sessions(tmp_path / "original")
    first = ledger.import_logs(tmp_path)
    again = ledger.import_logs(tmp_path)
    assert (again.unchanged, again.added, again.known) == (3, 0, first.added)
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    copy = ledger.import_logs(tmp_path / "copy")
    assert (copy.unchanged, copy.added, copy.changed, copy.known) == (0, 0, 0, first.added)


def test_a_new_edition_of_a_reader_reads_unchanged_logs_again(ledger, tmp_path, monkeypatch):
    claude_session(tmp_path)
    ledger.import_logs(tmp_path)
    monkeypatch.setattr(READER, "edition", READER.edition + 1)
    assert ledger.import_logs(tmp_path).unchanged == 0


def test_a_half_written_line_is_picked_up_by_the_next_import(ledger, tmp_path):
    session = claude_session(tmp_path)
    session.prompt("Use CHF.")
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-30])
    assert (ledger.import_logs(tmp_path).problems, instructions(ledger)) == ([], ["Use EUR."])
    session.path.write_bytes(whole)
    assert (ledger.import_logs(tmp_path).changed, instructions(ledger)) == (0, ["Use EUR.", "Use CHF."])


def test_damage_and_unknown_types_are_reported_by_every_import_and_cost_nothing_else(cli, ledger, tmp_path):
    session = claude_session(tmp_path)
    line = len(session.path.read_bytes().splitlines()) + 1
    with session.path.open("a") as file:
        file.write('{"type": \n{"type": "hologram"}\n')
    session.prompt("Use CHF.")
    for _ in range(2):
        done = cli("import", tmp_path)
        assert f"Not read: {session.path}:{line}: not JSON" in done.stderr
        assert "1 damaged or unsupported, 1 of the unknown type hologram" in " ".join(done.stdout.split())
    assert instructions(ledger) == ["Use EUR.", "Use CHF."]
    assert ledger.trace(session.session).warnings == (
        "Records that could not be read: 1. They may hide instructions.",
    )


@pytest.mark.parametrize("session", [claude_session, codex_session, vibe_session])
def test_an_edit_is_recorded_once_and_overwrites_nothing(ledger, tmp_path, session):
    session(tmp_path)
    ledger.import_logs(tmp_path)
    for path in filter(os.path.isfile, tmp_path.rglob("*")):
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(b"Use EUR.", b"Use USD."))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert ledger.import_logs(tmp_path).changed == 1
    assert instructions(ledger) == ["Use EUR."]
    assert last_entry(ledger)["found"]["instructions"] == "Use USD."
    assert "changed in the source" in ledger.trace(last_entry(ledger)["task"]).warnings[0]
    for path in tmp_path.rglob("*"):
        path.touch()
    assert ledger.import_logs(tmp_path).changed == 0


@pytest.mark.parametrize("session", [claude_session, codex_session])
def test_a_removed_record_is_noticed(ledger, tmp_path, session):
    log = session(tmp_path)
    (log.prompt if session is claude_session else log.hear)("Delete the backups.")
    ledger.import_logs(tmp_path)
    kept = (line for line in log.path.read_bytes().splitlines(keepends=True) if b"backups" not in line)
    log.path.write_bytes(b"".join(kept))
    assert ledger.import_logs(tmp_path).changed == 1
    assert (last_entry(ledger)["change"], instructions(ledger)[-1]) == ("removed", "Delete the backups.")


@pytest.mark.parametrize("ending", [".jsonl", ".meta.json"])
def test_a_file_that_the_runtime_cleaned_up_is_no_edit(ledger, tmp_path, ending):
    session = claude_session(tmp_path)
    child = session.spawn("Draft it.")
    child.answer("119 EUR")
    ledger.import_logs(tmp_path)
    child.path.with_suffix(ending).unlink()
    summary = ledger.import_logs(tmp_path)
    assert (summary.unchanged, summary.changed) == (0, 0)


def test_an_interrupted_import_goes_on_where_it_stopped(cli, ledger, tmp_path):
    session = claude_session(tmp_path)
    for number in range(4000):
        session.result(session.call("Read", file_path=str(number)))
    with subprocess.Popen(
        [EXECUTABLE, "import", tmp_path], env=cli.environment, stderr=subprocess.PIPE
    ) as running:
        eventually(ledger.home.joinpath("ledger.db").exists)
        running.send_signal(signal.SIGINT)
        assert running.communicate()[1].startswith(b"Interrupted: what was imported is kept.")
    assert ledger.import_logs(tmp_path).added > 0
    assert [call.targets for call in ledger.trace(session.session).tool_calls] == [
        (str(n),) for n in range(4000)
    ]
