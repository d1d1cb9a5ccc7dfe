"""An import keeps the log's own records, and gives them back."""

import gzip
import json
import shutil

import pytest

from ledger import InvalidEvent, Ledger
from ledger.events import TaskStarted
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
from ledger.ingest.logs.reading import LogImporter
from ledger.ingest.originals.restoring import below, kept_logs, restore
from support.originals import chunks, everything, kept_text, position_of, restored
from support.pushes import traces

SECRET = "ghp_" + "a1B2" * 9


def files_of(session):
    return {path: path.read_bytes() for path in (session.path, session.reviewer.path, session.reviewer.meta)}


@pytest.mark.both_databases
def test_a_log_comes_back_byte_for_byte_with_what_was_not_understood(ledger, cli, session, logs, tmp_path):
    session.write({"type": "from-the-future", "n": 2**70})
    with session.path.open("ab") as file:
        file.write(b'{"cut": \xff\n\n')
    session.prompt("And the tabs?")
    ledger.import_logs(logs)
    assert restored(ledger, tmp_path / "back") == (files_of(session), True)
    assert cli.json("status")["originals"]["chunks"] == 3
    assert "in 3 chunks" in cli("status").stdout
    assert cli.json("verify")["size"] == cli.json("status")["entries"]


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "vibe"])
def test_the_originals_of_real_sessions_trace_like_their_sources(ledger, shared, tmp_path, runtime):
    ledger.import_logs(shared / "corpus" / runtime, settle=True)
    files, complete = restored(ledger, tmp_path / "back")
    assert complete and all(path.read_bytes() == text for path, text in files.items())
    with Ledger.open(tmp_path / "other") as other:
        other.import_logs(tmp_path / "back", settle=True)
        results = [
            {task.task: len(each.trace(task.task).results) for task in each.tasks()}
            for each in (ledger, other)
        ]
    assert results[0] == results[1]


def test_originals_change_no_answer(ledger, cli, session, logs, tmp_path):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/settings.toml").write_text("[originals]\nkeep = false")
    with Ledger.open(tmp_path / "bare") as bare:
        assert ledger.import_logs(logs) == bare.import_logs(logs)
        assert (len(chunks(ledger)), chunks(bare)) == (3, [])
        assert (traces(ledger), ledger.tasks()) == (traces(bare), bare.tasks())
    for command in (["export", "jsonl"], ["query", "SELECT count(*), count(DISTINCT task) FROM events"]):
        with_them, without = cli(*command), cli(*command, "--home", tmp_path / "bare")
        assert (with_them.stdout, with_them.stderr) == (without.stdout, without.stderr)


@pytest.mark.parametrize("watching", [False, True])
def test_a_growing_log_adds_only_its_new_lines(ledger, session, logs, tmp_path, watching):
    options = Options(bookmarks=Bookmarks() if watching else None)
    session.prompt(f"Use {SECRET}.")
    for _ in range(3):
        import_logs(ledger._log, [logs], options)
        session.write({"type": "custom-title", "customTitle": "Commas"})
    line = json.dumps({"type": "last-prompt", "lastPrompt": "Half"}).encode() + b"\n"
    for part in (line[:20], line[20:]):
        with session.path.open("ab") as file:
            file.write(part)
        import_logs(ledger._log, [logs], options)
    assert [chunk.content["lines"] for chunk in chunks(ledger)[3:]] == [1, 1, 1, 1]
    expected = session.path.read_bytes().splitlines()
    assert restored(ledger, tmp_path / "back")[0][session.path].splitlines()[-4:] == expected[-4:]


def test_a_long_log_is_cut_into_chunks_and_an_edit_costs_only_the_rest(ledger, session, logs, tmp_path):
    for number in range(60):
        session.write({"type": "progress", "note": f"Step {number}. " * 50_000})
    ledger.import_logs(logs)
    before = len(chunks(ledger))
    session.path.write_bytes(session.path.read_bytes().replace(b"Step 59.", b"Stop 59."))
    ledger.import_logs(logs)
    assert (before > 16, len(chunks(ledger))) == (True, before + 1)
    assert restored(ledger, tmp_path / "back") == (files_of(session), True)


def test_an_edited_log_keeps_both_versions(ledger, cli, session, logs, tmp_path):
    ledger.import_logs(logs)
    session.path.write_bytes(session.path.read_bytes().replace(b"Review the parser", b"Delete the parser"))
    ledger.import_logs(logs)
    first = position_of(ledger, "task.revised", instructions="Review the parser, please.")
    assert "Review the parser" in cli("show", first, "--original").stdout
    assert "Delete the parser" in cli("show", position_of(ledger, "source.changed"), "--original").stdout
    assert restored(ledger, tmp_path / "back")[0] == files_of(session)


def test_a_log_that_was_cut_short_comes_back_short(ledger, session, logs, tmp_path):
    ledger.import_logs(logs)
    whole = session.path.read_bytes()
    session.prompt("One more.")
    ledger.import_logs(logs)
    session.path.write_bytes(whole)
    ledger.import_logs(logs)
    assert restored(ledger, tmp_path / "back")[0][session.path] == whole
    assert b"One more." in kept_text(ledger)


def test_a_moved_or_compressed_log_is_not_stored_again(ledger, session, logs, tmp_path):
    ledger.import_logs(logs)
    before, text = kept_text(ledger), session.path.read_bytes()
    moved = shutil.move(logs.parent, logs.parents[1] / "moved") / "projects/-shop" / session.path.name
    moved.with_suffix(".jsonl.gz").write_bytes(gzip.compress(text))
    moved.unlink()
    ledger.import_logs(moved.parent)
    (kept,) = kept_logs(ledger._log)
    back = restore(ledger._log, kept, tmp_path / "back")
    assert (kept_text(ledger), back.complete, len(back.sources)) == (before, True, 3)
    assert (back.path, back.path.read_bytes()) == (below(tmp_path / "back", str(moved)), text)


def test_a_secret_and_an_image_are_in_no_table(ledger, cli, session, logs):
    image = {"type": "image", "source": {"type": "base64", "data": "iVBORw0KGgo1" * 1000}}
    session.user([{"type": "text", "text": f"Use\n{SECRET}"}, image], promptSource="sdk")
    ledger.import_logs(logs)
    assert SECRET.encode() not in everything(ledger) and b"iVBORw0KGgo1" not in kept_text(ledger)
    assert chunks(ledger)[0].content["redacted"] == [len(session.path.read_bytes().splitlines())]


@pytest.mark.both_databases
@pytest.mark.parametrize("kept_before", [False, True])
def test_what_structure_only_recording_left_out_is_never_kept(ledger, session, logs, settings, kept_before):
    if kept_before:
        ledger.import_logs(logs)
    for text, words in [("[redaction]\nstructure_only = true", "Discreet."), ("", "Open."), ("", "Again.")]:
        settings(text)
        session.prompt(words)
        ledger.import_logs(logs)
    assert b"Discreet." not in everything(ledger) and len(chunks(ledger)) == 3 * kept_before


def test_a_setting_keeps_none_and_the_next_import_catches_up(ledger, session, logs, settings):
    settings("[originals]\nkeep = false")
    ledger.import_logs(logs)
    assert b"Only the log knows" not in everything(ledger)
    settings("")
    assert ledger.import_logs(logs).added == 0
    assert b"Only the log knows" in kept_text(ledger)
    assert ledger.import_logs(logs).unchanged == 1


def test_a_dry_run_keeps_none(ledger, session, logs):
    ledger.import_logs(logs, dry_run=True)
    assert not ledger._log.exists


def test_originals_that_lag_behind_the_events_are_incomplete(ledger, session, logs, settings, tmp_path):
    ledger.import_logs(logs)
    settings("[originals]\nkeep = false")
    session.prompt("And the tabs?")
    session.answer("Fine too.")
    ledger.import_logs(logs)
    assert restored(ledger, tmp_path / "back")[1] is False


def test_nothing_more_is_kept_once_a_session_enters_an_excluded_project(
    ledger, session, logs, settings, tmp_path, monkeypatch
):
    settings('[projects]\nexclude = ["/private"]')
    read = LogImporter.read

    def read_and_grow(*arguments):
        bookmark = read(*arguments)
        session.user("The private matter.", cwd="/private", promptSource="sdk")
        return bookmark

    with monkeypatch.context() as patch:
        patch.setattr(LogImporter, "read", read_and_grow)
        ledger.import_logs(logs)
    session.prompt("Back again.")
    ledger.import_logs(logs)
    assert b"Review the parser" in kept_text(ledger) and b"private matter" not in everything(ledger)
    assert restored(ledger, tmp_path / "back")[1] is False


def test_show_prints_the_line_behind_an_entry(ledger, cli, session, logs):
    ledger.import_logs(logs)
    position = position_of(ledger, "task.revised", instructions="Check the zebra commas.")
    line = session.reviewer.path.read_text().splitlines()[0]
    shutil.rmtree(logs)
    assert cli("show", position, "--original").stdout == line + "\n"
    shown = cli.json("show", position, "--original")
    assert (shown["state"], shown["text"], shown["path"], shown["line"]) == (
        "kept",
        line,
        str(session.reviewer.path),
        1,
    )
    assert cli("show", shown["kept_at"], "--original").stdout.startswith(line)


def test_show_says_why_there_is_none(ledger, cli, session, logs, settings):
    ledger.task("lead", instructions="Go.")
    settings("[originals]\nkeep = false")
    ledger.import_logs(logs)
    imported = position_of(ledger, "result.returned")
    assert "not read from a log or a span" in cli("show", 0, "--original", status=1).stderr
    assert "settings.toml keeps no originals" in cli.json("show", imported, "--original", status=1)["reason"]
    assert "there is no entry" in cli("show", 9000, "--original", status=2).stderr


def test_no_writer_can_put_an_event_among_the_originals(ledger, cli, session, logs):
    ledger.import_logs(logs)
    with pytest.raises(InvalidEvent, match="reserved"):
        ledger._log.append([TaskStarted(task=chunks(ledger)[0].entry["task"])], writer="append")
    assert "kind:" in cli("append", stdin='{"kind": "original.kept", "task": "a"}', status=2).stderr


def test_a_kept_path_cannot_lead_out_of_the_folder(tmp_path):
    assert below(tmp_path, "/../../etc/./a.jsonl.zst") == tmp_path / "etc/a.jsonl"
