"""The hooks' own files hold no secret, and do not pile up."""

import os
import sys
import time

from ledger.config.hook_files import HookFiles
from ledger.ingest.hooks.health import failures


def test_a_hook_deletes_the_files_of_idle_sessions_and_the_oldest_of_too_many(fire, home):
    files, folder = HookFiles(str(home)), home / "hooks"
    files.note_failure("codex", "Long ago.")
    files.note_answer("idle", "child")
    files.claim_note("idle", "a")
    for path in folder.iterdir():
        os.utime(path, (0, time.time() - 8 * 24 * 3600))
    files.sweep()
    assert [path.name for path in folder.iterdir()] == ["failures.log"]

    for number in range(250):
        files.claim_note(f"task{number}", "a")
        os.utime(folder / f"noted-task{number}", (0, time.time() - number))
    fire("claude-code", "Stop", {"transcript_path": str(home / "gone.jsonl"), "session_id": "s"})
    assert {path.name for path in folder.glob("noted-*")} == {f"noted-task{number}" for number in range(200)}


def test_a_note_is_claimed_once_and_takes_one_line(home):
    files = HookFiles(str(home))
    assert [files.claim_note("task", digest) for digest in "abab"] == [True, True, False, False]
    assert (home / "hooks/noted-task").read_text() == "a\nb\n"


def test_a_failure_is_logged_without_its_secret(run_line, home):
    run_line(
        f"{sys.executable} -m ledger_cli.hook {home} DB_PASSWORD=tulip capture", '{"transcript_path": "a"}'
    )
    assert "no hooks for 'DB_PASSWORD=[REDACTED:password]'" in failures(home)[0].cause
