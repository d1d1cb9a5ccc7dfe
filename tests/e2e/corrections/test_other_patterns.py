"""What the released version redacted otherwise is no edit, and what it hashed is still compared."""

import shutil
from dataclasses import replace

from support import a2a_wire, spans
from support.logs import records
from support.sessions import codex_session, vibe_session

# Once missed, once cut short, once mangled, and found by both.
SAID = "tool --token aB3dE5gH7jK9mN1p\nDB_PASSWORD=abcd;efgh1\naccess_token: OAuth2Token\npassword = 'tulip'"


def kinds(ledger):
    return [record.kind for record in records(ledger._log)]


def test_reading_again_claims_no_change(old, ledger, cli, logs, main, tmp_path):
    main.prompt(SAID)
    codex_session(logs, SAID)
    vibe_session(logs, SAID)
    a2a_wire.Capture(logs / "wire.jsonl").send(
        a2a_wire.message("m1", SAID), a2a_wire.task("t1", "input-required", SAID)
    )
    sent = (
        spans.agent(1, None, 0, 9, "lead", SAID, SAID),
        replace(spans.tool(2, 1, 1, 2, "shell", SAID), name=SAID),
    )
    (logs / "spans.json").write_text(spans.as_json(*sent))
    old("import", logs)
    answers = kinds(ledger).count("result.returned")
    assert "[REDACTED:token]\npassword" in ledger.trace("t1").revisions[0].instructions

    ledger.import_logs(logs)
    ledger.import_logs(shutil.copytree(logs, tmp_path / "copy"))
    spans.send(ledger, *sent)
    cli("reread")

    assert "source.changed" not in kinds(ledger)
    assert kinds(ledger).count("result.returned") == answers


def test_an_edit_that_it_reported_is_not_reported_again(old, ledger, logs, main):
    main.prompt(SAID)
    old("import", logs)
    main.path.write_text(main.path.read_text().replace("tulip", "lilac"))
    old("import", logs)
    ledger.import_logs(logs)
    assert kinds(ledger).count("source.changed") == 1
