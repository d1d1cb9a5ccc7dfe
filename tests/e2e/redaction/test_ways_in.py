import base64
import io
import json
import shutil
import subprocess

import pytest

from ledger import Authority, Definition, Envelope
from ledger.ingest.hooks.installing import command
from ledger.sources.claude_code import READER
from support.sessions import claude_session, codex_session, vibe_session
from support.waiting import eventually

BODY = "aB3dE5gH7jK9" * 3
SECRET = "ghp_" + BODY
MARKER = "[REDACTED:github-token]"
PADDING = "Long enough to be compressed. " * 50


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def test_the_recorder_writes_no_secret_in_any_field(ledger, stored):
    authority = Authority(tools=[SECRET], permissions={SECRET: "ask"}, read_paths=[SECRET], label=SECRET)
    lead = ledger.task(SECRET, f"{PADDING} {SECRET}", authority=authority, person=SECRET)
    child = lead.spawn(
        SECRET, SECRET, context="fresh", purpose=SECRET, model=SECRET, definition=Definition(path=SECRET)
    )
    with child.tool(SECRET, {SECRET: [SECRET]}, targets=[SECRET]) as call:
        call.output = SECRET.encode()
    with pytest.raises(OSError, match=SECRET), child.tool("push"):
        raise OSError(SECRET)
    lead.revise(SECRET, label=SECRET)
    result = child.finish(Envelope(assessment=SECRET, findings=[SECRET]))
    lead.reconcile(result, "applicable", reason=SECRET)
    assert ledger.reconcile(result, "superseded", reason=SECRET).reconciliation.reason == MARKER

    first, second = ledger.trace(child).tool_calls
    assert (first.arguments, second.error) == ({MARKER: [MARKER]}, f"OSError: {MARKER}")
    assert base64.b64decode(first.output["base64"]).decode() == MARKER
    assert len(ledger.tasks()) == 2
    assert f"{PADDING} {MARKER}" in stored()
    assert BODY not in stored()


def test_a_name_that_markers_make_too_long_can_still_be_read(ledger, configure):
    configure("[redaction.patterns]\ndigit = '7'")
    name = "7 " * 100
    task = ledger.task(name, "Go.", authority=Authority(permissions={name: "ask"}))
    assert ledger.trace(task).authority.declared.permissions == {"[REDACTED:name]": "ask"}


def test_evidence_is_kept_under_the_digest_of_what_is_stored(ledger, stored):
    task = ledger.task("lead", "Go.")
    assert (
        ledger.evidence(task.evidence(b"\xff " + SECRET.encode(), name=SECRET)) == b"\xff " + MARKER.encode()
    )
    with task.tool("env") as call:
        call.output = PADDING * 50 + SECRET
    assert ledger.trace(task).tool_calls[0].output == PADDING * 50 + MARKER
    assert BODY not in stored()


def test_the_append_command_writes_no_secret(cli, ledger, stored):
    started = {"kind": "task.started", "task": "t", "source_id": SECRET, "host": SECRET}
    cli("append", stdin=lines(started, {"kind": "task.revised", "task": "t", "instructions": SECRET}))
    assert ledger.trace("t").revisions[0].instructions == MARKER
    assert BODY not in stored()


@pytest.mark.parametrize("settings", ["", "redaction.structure_only = true"])
def test_a_retry_with_the_same_id_adds_nothing(ledger, configure, settings):
    configure(settings)
    event = lines({"kind": "task.revised", "task": "t", "id": "r", "instructions": SECRET}).encode()
    assert [ledger.append(io.BytesIO(event))[0].new for _ in range(2)] == [True, False]


@pytest.mark.parametrize("session", [claude_session, codex_session, vibe_session])
def test_an_import_writes_no_secret(ledger, stored, tmp_path, session):
    session(tmp_path, f"Use {SECRET}.")
    ledger.import_logs(tmp_path)
    assert ledger.tasks()[0].instructions == f"Use {MARKER}."
    assert BODY not in stored()


def test_an_edit_of_the_source_writes_no_secret(ledger, stored, tmp_path):
    session = claude_session(tmp_path, "Use EUR.")
    ledger.import_logs(tmp_path)
    session.path.write_text(session.path.read_text().replace("EUR", SECRET))
    assert ledger.import_logs(tmp_path).changed == 1
    assert f"Use {MARKER}." in stored()
    assert BODY not in stored()


def test_a_hook_writes_no_secret(cli, ledger, home, stored, private_home):
    session = claude_session(private_home, SECRET)
    hook = next(each for each in READER.hooks.wanted if each.event == "Stop")
    payload = {"session_id": session.session, "transcript_path": str(session.path), "prompt": SECRET}
    line = command(home, "claude-code", hook)
    subprocess.run(line, shell=True, input=json.dumps(payload).encode(), env=cli.environment, check=True)
    eventually(lambda: [task.instructions for task in ledger.tasks()] == [MARKER])
    assert BODY not in stored()


@pytest.mark.parametrize("after", ["", "redaction.patterns.money = 'EUR'", "redaction.structure_only = true"])
@pytest.mark.parametrize("before", ["", "redaction.structure_only = true"])
def test_importing_again_adds_nothing_whatever_the_settings_became(
    ledger, configure, tmp_path, before, after
):
    for session in (claude_session, codex_session, vibe_session):
        session(tmp_path / "logs", f"Use EUR and {SECRET}.")
    configure(before)
    first = ledger.import_logs(tmp_path / "logs")
    configure(after)
    again = ledger.import_logs(shutil.copytree(tmp_path / "logs", tmp_path / "copy"))
    assert (again.unchanged, again.added, again.changed, again.known) == (0, 0, 0, first.added)
