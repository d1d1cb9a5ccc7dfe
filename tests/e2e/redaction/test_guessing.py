"""No stored hash or id confirms a guess at a secret.

Two ledgers record the same but for a password of the same length. A hash that covered the password would tell
them apart, so all that they store must be equal, apart from what is random or tells the time.
"""

import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from ledger import Ledger
from ledger.ingest.logs import changes
from support import a2a_wire, spans
from support.events import append, event
from support.logs import records
from support.originals import everything
from support.sessions import claude_session, codex_session, vibe_session

RIGHT, WRONG = "tulip-42x", "lilac-97y"
SAID = f"Log in with DB_PASSWORD={RIGHT} now."
# The commitment is salted, and covers the payload that is compared anyway.
INCIDENTAL = {"recorded", "commitment", "stamp", "person_id", "host_id"}


def stored(ledger):
    entries = [
        {name: value for name, value in record.fields.items() if name not in INCIDENTAL}
        for record in records(ledger._log)
    ]
    for entry in entries:
        if entry["kind"] in ("original.kept", "source.changed", "evidence.kept"):  # Random, or salted.
            entry["id"] = entry["time"] = None
    with ledger._log.snapshot() as log, closing(sqlite3.connect(ledger.home / "ledger.db")) as database:
        logs = [name for (name,) in database.execute("SELECT log FROM imported ORDER BY log")]
        tables = [
            database.execute(query).fetchall()
            for query in (
                "SELECT * FROM span",
                "SELECT outline, facts, content FROM pending",
                "SELECT * FROM evidence",
            )
        ]
        cursors = [(name, log.imported_ids(name).all()) for name in logs]
    return entries, tables, cursors, [finding.finding for finding in ledger.audit().findings]


def replace_in(folder, old, new):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def write_claude_code(folder):
    session = claude_session(folder, SAID)
    session.prompt(f"<system-reminder>{SAID}</system-reminder>\nThe event leaves that part out.")
    child = session.spawn(SAID, background=False)
    child.answer(SAID)
    session.hand_back(child, SAID)
    session.answer(SAID)


def write_codex(folder):
    thread = codex_session(folder, SAID)
    thread.output(thread.call("shell", command=["mysql", f"-p{RIGHT}"]), SAID)
    thread.finish(SAID)


def write_a2a(folder):
    folder.mkdir()
    wire = a2a_wire.Capture(folder / "wire.jsonl")
    wire.send(a2a_wire.message("m1", SAID), a2a_wire.task("t1", "input-required", SAID))
    wire.send(a2a_wire.message("", SAID), a2a_wire.task("t2", "completed", SAID))


@pytest.mark.parametrize("write", [write_claude_code, write_codex, write_a2a])
def test_an_import_stores_the_same_for_any_password(write, tmp_path):
    write(logs := tmp_path / "logs")
    found = []
    for password in (RIGHT, WRONG):
        replace_in(logs, RIGHT, password)
        with Ledger.open(tmp_path / f"ledger-{len(found)}", url="") as ledger:
            assert ledger.import_logs(logs).added
            assert password.encode() not in everything(ledger)
            found.append(stored(ledger))
    assert found[0] == found[1]


def test_spans_evidence_and_appended_events_store_the_same_for_any_password(tmp_path):
    found = []
    for password in (RIGHT, WRONG):
        said = SAID.replace(RIGHT, password)
        with Ledger.open(tmp_path / f"ledger-{len(found)}", url="") as ledger:
            spans.send(
                ledger,
                replace(spans.agent(1, None, 0, 9, "lead", said, said), name=said),
                replace(spans.tool(2, 1, 1, 2, "shell", said), name=said),
                replace(spans.tool(4, 3, 1, 2, "waiting", said), name=said),
            )
            source = {"path": "a.log", "fingerprint": password.encode().hex()}
            append(ledger, event("task.revised", "t", id="r", time=None, instructions=said, source=source))
            ledger._log.keep_evidence(said.encode(), task="t", writer="recorder")
            found.append(stored(ledger))
    assert found[0] == found[1]


def test_an_edit_stores_no_hash_of_its_secret_in_the_ledger_or_a_bundle(ledger, tmp_path, monkeypatch):
    session = claude_session(tmp_path / "logs", "Use EUR.")
    ledger.import_logs(session.path)
    replace_in(tmp_path / "logs", "Use EUR.", SAID)
    seen, edit = [], changes.edit
    monkeypatch.setattr(changes, "edit", lambda *given: seen.append(given[1:3]) or edit(*given))
    assert ledger.import_logs(session.path).changed == 1

    read, known = next(each for each in seen if each[0].kind == "task.revised")
    guess = read.source.fingerprint
    derived = changes.event_id(read.task, "source.changed", read.id, known.salt.hex(), guess)
    ledger.bundle(tmp_path / "bundle.zip", read.task, originals=True)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        handed_out = b"".join(map(bundle.read, bundle.namelist()))
    assert not re.search(f"{guess}|{derived}".encode(), everything(ledger) + handed_out)


@pytest.mark.parametrize("session", [claude_session, codex_session])
def test_an_edit_beside_a_secret_is_noticed_once(session, ledger, configure, tmp_path):
    logs = tmp_path / "logs"
    session(logs, SAID)
    ledger.import_logs(logs)

    def changed_by(old, new):
        replace_in(logs, old, new)
        return ledger.import_logs(logs).changed

    assert changed_by(RIGHT, WRONG) == 0
    assert changed_by(" now.", " and drop the table now.") == 1
    configure("redaction.patterns.verb = 'Log in'")
    assert changed_by(WRONG, RIGHT) == 0
    assert changed_by("the table", "all tables") == 1


@pytest.mark.parametrize("after", ["", "redaction.patterns.other = 'with'"])
def test_patterns_may_come_and_go_between_two_readings(ledger, configure, tmp_path, after):
    for session in (claude_session, codex_session, vibe_session):
        session(tmp_path / "logs", SAID)
    span = replace(spans.agent(1, None, 0, 9, "lead", SAID, SAID), name=SAID)
    configure("redaction.patterns.verb = 'Log in'")
    ledger.import_logs(tmp_path / "logs")
    spans.send(ledger, span)
    configure(after)
    again = ledger.import_logs(shutil.copytree(tmp_path / "logs", tmp_path / "copy"))
    assert (again.added, again.changed, spans.send(ledger, span).added) == (0, 0, [])


def test_a_ceiling_is_named_after_its_redacted_paths(tmp_path):
    vibe_session(logs := tmp_path / "logs")
    found = []
    for home in (tmp_path / "one", tmp_path / "other"):
        home.mkdir()
        (home / "settings.toml").write_text("redaction.patterns.folder = '/proj[a-z]{3}'")
        with Ledger.open(home, url="") as ledger:
            ledger.import_logs(logs)
            found.append([record.id for record in records(ledger._log) if "delegable" in record.entry])
        replace_in(logs, '["/project"]', '["/projxyz"]')
    assert found[0] == found[1] != []
