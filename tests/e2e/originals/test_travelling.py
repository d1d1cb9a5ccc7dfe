"""Originals travel in backups, and in bundles and pushes on request."""

import base64
import json
from contextlib import closing

import pytest

from ledger import Ledger
from ledger.client import Client
from ledger.errors import TamperError
from ledger.integrity.bundles.verifying import verify
from ledger.sources.claude_code.layout import task_of
from ledger.store.originals import pack
from support.bundles import entry_of, lines_of, unzipped, with_lines
from support.originals import chunks, everything, kept_text, position_of, restored
from support.pushes import Device
from support.server import serving
from support.spans import agent, send, span

FOR_GOOD = ("--reason", "On request.", "--yes")


def originals_in(members):
    return {content for name, content in members.items() if name.startswith("originals/")}


@pytest.mark.both_databases
def test_a_backup_has_them(ledger, cli, session, logs, tmp_path):
    ledger.import_logs(logs)
    cli("backup", tmp_path / "backup")
    cli("restore", tmp_path / "backup", "--home", tmp_path / "restored", LEDGER_URL="")
    with Ledger.open(tmp_path / "restored", url="") as other:
        assert kept_text(other) == kept_text(ledger) != b""


def test_a_bundle_has_them_on_request_and_only_those_of_its_tasks(ledger, cli, session, logs, tmp_path):
    ledger.import_logs(logs)
    child, file = task_of(session.session, session.reviewer.agent), tmp_path / "case.zip"
    assert cli.json("bundle", task_of(session.session), "-o", file)["originals"] == 0
    assert b"original" not in file.read_bytes().replace(str(tmp_path).encode(), b"")
    without = cli.json("trace", child)
    cli("bundle", child, "--originals", "-o", file)
    assert originals_in(unzipped(file)) == {
        session.reviewer.path.read_bytes(),
        session.reviewer.meta.read_bytes(),
    }
    assert "1 whole, and 1 ancestor" in cli("verify", file).stdout
    assert cli.json("trace", child, "--bundle", file)["results"] == without["results"]
    assert (
        "--no-payloads" in cli("bundle", child, "--originals", "--no-payloads", "-o", file, status=2).stderr
    )


def test_a_bundle_has_spans_only_if_it_has_their_whole_trace(ledger, cli, tmp_path):
    send(ledger, agent(1, None, 0, 9, "lead", "Go."), agent(2, 1, 1, 2, "child", "Help."))
    tasks = {task.agent: task.task for task in ledger.tasks()}
    made = [
        cli.json("bundle", tasks[name], "--originals", "-o", tmp_path / name) for name in ("lead", "child")
    ]
    assert [each["originals"] for each in made] == [1, 0]


def test_a_bundle_proves_its_originals_and_their_erasure(ledger, cli, session, logs, tmp_path):
    ledger.import_logs(logs)
    cli("erase", "--matching", "Only the log knows", *FOR_GOOD)
    cli("bundle", task_of(session.session), "--originals", "-o", tmp_path / "case.zip")
    members = unzipped(tmp_path / "case.zip")
    assert len(originals_in(members)) == 2 and verify(members, None)
    name = max(name for name in members if name.startswith("originals/"))
    others = [line for line in lines_of(members) if not entry_of(line)["kind"].startswith("original.")]
    for forged, cause in [
        (members | {name: members[name] + b" "}, "not what was recorded"),
        ({each: members[each] for each in members if each != name}, "left out"),
        (members | {"originals/00": b""}, "not covered"),
        (with_lines(members, others), "left out"),
        (
            members | {"manifest.json": members["manifest.json"].replace(b'"format":2', b'"format":1')},
            "format",
        ),
    ]:
        with pytest.raises(TamperError, match=cause):
            verify(forged, None)


@pytest.fixture
def server(ledger, cli):
    ledger._log.create()
    with serving(cli) as running:
        yield running
    cli("verify")


@pytest.fixture
def device(tmp_path, ledger, session, logs):
    device = Device(tmp_path, ledger)
    with device.ledger:
        device.ledger.import_logs(logs)
        yield device


@pytest.mark.both_databases
def test_a_push_sends_them_on_request_also_afterwards(device, server, ledger, cli, session, logs, tmp_path):
    assert (device.push(server).stayed, chunks(ledger)) == ({}, [])
    position = position_of(ledger, "result.returned")
    assert "push --originals" in cli("show", position, "--original", status=1).stderr
    assert device.cli.json("push", server.url, "--originals")["added"] == 3
    session.write({"type": "note"})
    device.ledger.import_logs(logs)
    send(device.ledger, span(1, None, 0, 1))
    assert [device.push(server, originals=True).added for _ in range(2)] == [2, 0]
    assert device.push(server, originals=True, again=True).added == 0
    assert kept_text(ledger) == kept_text(device.ledger)
    assert restored(ledger, tmp_path / "there") == restored(device.ledger, tmp_path / "here")
    assert json.loads(cli("show", position, "--original").stdout)


def test_the_server_redacts_them_again_and_its_erasure_outlasts_a_push(device, server, ledger, cli, settings):
    settings("[redaction.patterns]\nname = 'Müller|heron'")
    send(device.ledger, span(1, None, 0, 1, {"bird": "heron"}))
    device.push(server, originals=True)
    assert kept_text(ledger).count(b"[REDACTED:name]") == 2
    cli("erase", "--matching", "zebra", *FOR_GOOD)
    other = Device(device.home.parent, ledger)
    with other.ledger:
        other.ledger.import_logs(device.home.parent / "claude")
        assert not other.push(server, originals=True).refused
    assert b"zebra" not in everything(ledger)


def test_a_server_that_keeps_none_says_so_and_takes_the_rest(device, server, ledger, settings):
    settings("[originals]\nkeep = false")
    assert "is set to keep no originals" in device.cli("push", server.url, "--originals", status=2).stderr
    assert (len(ledger.tasks()), chunks(ledger)) == (2, [])


def test_an_original_that_is_not_what_it_says_is_refused(device, server, ledger):
    chunk = chunks(device.ledger)[0]
    with device.ledger._log.snapshot() as snapshot:
        data = base64.b64encode(snapshot.originals.packed(chunk)).decode()
    sound = {
        "id": "a",
        "task": chunk.entry["task"],
        "entry": chunk.entry,
        "content": chunk.content,
        "evidence": data,
    }
    faults = [
        {"evidence": "?"},
        {"evidence": base64.b64encode(pack(b"Other.")).decode()},
        {"content": None},
        {"content": chunk.content | {"lines": 1}},
        {"entry": chunk.entry | {"tasks": []}},
        {"entry": {"kind": "task.started", "writer": "append"}},
    ]
    body = json.dumps({"after": {}, "parcels": [sound | fault for fault in faults]}).encode()
    with closing(Client(server.url, device.token)) as client:
        outcomes = json.loads(client.request("POST", "/pushes", body))["outcomes"]
    assert [each["fate"] for each in outcomes] == ["refused"] * len(faults)
    assert ledger.tasks() == chunks(ledger) == []
