"""What the server makes of a device's entries."""

import base64
import json
import os
import shutil
from uuid import uuid4

import pytest

from ledger.store.snapshot import evidence_digest
from support.events import append, event, told
from support.logs import records
from support.pushes import traces
from support.sessions import codex_session


@pytest.fixture
def task():
    return uuid4().hex


def entries_of(ledger, task):
    return [record.fields for record in records(ledger._log) if record.entry["task"] == task]


def holds_text(team, text):
    return any(text in json.dumps(record.fields) for record in records(team._log))


def erase(cli, *selection):
    cli("erase", *selection, "--reason", "Asked for.", "--yes")


def send(server, device, task, content=(), evidence=None, **entry):
    """As another program than `ledger push` might."""
    parcel = {"id": uuid4().hex, "task": task, "entry": {"writer": "recorder"} | entry}
    batch = {"after": {}, "parcels": [parcel | {"content": dict(content), "evidence": evidence}]}
    return server.post("/api/v1/pushes", json=batch, token=device.token).json()["outcomes"][0]


def test_a_device_cannot_claim_the_name_of_another(server, team, device, task):
    send(server, device, task, kind="task.started", writer="import:codex@laptop-7")
    assert [entry["writer"] for entry in entries_of(team, task)] == [f"import:codex@{device.name}"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"kind": "hold.released", "content": {"reason": "Done."}}, "not taken from a device"),
        ({"kind": "content.erased", "events": ["a"], "content": {"reason": "x"}}, "not taken from a device"),
        ({"kind": "task.dreamed"}, "unknown to this server"),
        ({"kind": "task.started", "writer": "root"}, "no way into a ledger"),
        ({"kind": "task.ended", "status": "bored"}, "status: "),
        (
            {
                "kind": "evidence.kept",
                "content": {"evidence": {"digest": evidence_digest(b"true")}},
                "evidence": base64.b64encode(b"forged").decode(),
            },
            "does not match its digest",
        ),
    ],
)
def test_what_the_server_refuses_leaves_a_mark_in_its_task(server, team, device, task, entry, cause):
    outcome = send(server, device, task, **entry)
    assert outcome["fate"] == "refused" and cause in outcome["cause"]
    (mark,) = entries_of(team, task)
    assert (mark["kind"], mark["reason"].endswith(outcome["cause"])) == ("events.dropped", True)


def test_holds_and_erasures_on_a_device_stay_there_and_the_push_says_so(server, team, team_cli, device, task):
    append(device.ledger, told(task, "Keep this."))
    device.push(server)
    team_cli("hold", task, "--reason", "Case 1.")
    device.cli("hold", task, "--reason", "Mine.")
    device.cli("hold", task, "--release", "--reason", "Mine.")
    erase(device.cli, task)
    done = device.cli("push", server.url, "--again")
    assert "1 hold.placed, 1 hold.released, 1 content.erased" in done.stdout
    assert "an erasure does not travel" in done.stderr
    assert [entry["kind"] for entry in entries_of(team, task)] == ["task.revised", "hold.placed"]
    assert team.trace(task).revisions[0].instructions == "Keep this."


def test_an_erasure_on_the_server_outlasts_a_push_from_any_device(server, team, team_cli, new_device):
    first, second = new_device(), new_device()
    with first.ledger.task("lead", "Treat Zebulon.", person="nurse-zebulon") as lead:
        kept = lead.evidence("Zebulon's chart.")
    shutil.copytree(first.home, second.home, dirs_exist_ok=True)
    first.push(server)
    erase(team_cli, "--person", "nurse-zebulon")
    for device in (first, second):
        pushed = device.push(server, again=True)
        assert (pushed.added, pushed.conflicting) == (0, [])
    team_cli("evidence", kept.digest, status=2)
    assert not any(b"ebulon" in file.read_bytes() for file in team.home.glob("ledger.db*"))


@pytest.mark.parametrize("erased", ["first", "edited"])
def test_an_erased_text_does_not_come_back_as_a_change(server, team, team_cli, new_device, tmp_path, erased):
    words = {"first": uuid4().hex, "edited": uuid4().hex}
    codex_session(tmp_path / "logs", words["first"])
    early, late, later = new_device(), new_device(), new_device()
    for device in (early, late):
        device.ledger.import_logs(tmp_path / "logs")
    (log,) = (tmp_path / "logs").rglob("*.jsonl")
    log.write_text(log.read_text().replace(words["first"], f"{words['first']} {words['edited']}"))
    for device in (early, late, later):
        device.ledger.import_logs(tmp_path / "logs")
    early.push(server)
    assert holds_text(team, words["edited"])
    erase(team_cli, "--matching", words[erased])
    assert (late.push(server).added, later.push(server).added) == (1, 0)
    assert not holds_text(team, words[erased])


def test_two_devices_that_imported_one_log_do_not_conflict(server, new_device, tmp_path):
    codex_session(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    first, second = new_device(), new_device()
    first.ledger.import_logs(tmp_path / "a")
    second.ledger.import_logs(tmp_path / "b")
    added, again = first.push(server).added, second.push(server)
    assert added and (again.added, again.known, again.conflicting) == (0, added, [])


def test_a_conflict_is_kept_once_beside_the_first_version(server, team, new_device, task):
    first, second = new_device(), new_device()
    append(first.ledger, told(task, "Commas.", id=task, time=None))
    append(second.ledger, told(task, "Tabs.", id=task, time=None), told(f"{task}-next", "More."))
    first.push(server)
    assert "entry #0: the server has this id with another instr" in (
        second.cli("push", server.url, status=1).stderr
    )
    second.push(server, again=True)
    stored = [each.instructions for name in (task, f"{task}-next") for each in team.trace(name).revisions]
    assert stored == ["Commas.", "More."]
    (change,) = (entry for entry in entries_of(team, task) if entry["kind"] == "source.changed")
    assert (change["found"]["instructions"], change["writer"]) == ("Tabs.", f"push@{second.name}")


def test_entries_that_cannot_be_stored_hold_up_no_others(server, team, new_device, task):
    first, second = new_device(), new_device()
    append(first.ledger, event("task.spawned", f"{task}-other", child=f"{task}-child"))
    first.push(server)
    append(
        second.ledger,
        told(task, "Before."),
        told(task, os.urandom(600_000).hex()),
        event("task.spawned", task, child=f"{task}-child"),
        event("tool.called", task, tool="dense", arguments=[0] * 40_000),
        told(task, "After."),
    )
    refused = second.cli.json("push", server.url, status=1)["refused"]
    assert [each["position"] for each in refused] == [1, 2, 3]
    for each, cause in zip(refused, ("limit of 1 MiB", "already a child", "fields"), strict=True):
        assert cause in each["cause"]
    trace = team.trace(task)
    assert [each.instructions for each in trace.revisions] == ["Before.", "After."]
    assert any("dropped" in warning and "3" in warning for warning in trace.warnings)
    assert any("Instructions were among them" in warning for warning in trace.warnings)
    assert second.push(server).refused == []
    assert "3 entries refused" in second.cli("status").stdout


@pytest.fixture
def team_settings(team):
    yield team.home / "settings.toml"
    (team.home / "settings.toml").unlink()


def test_the_server_redacts_by_its_own_settings_and_citations_still_lead_to_the_evidence(
    server, team, team_cli, team_settings, device
):
    team_settings.write_text("[redaction.patterns]\ncase = 'CASE-\\d+'")
    lead = device.ledger.task("lead", "Close CASE-17.")
    cited = lead.evidence("CASE-17 is open.")
    device.push(server)
    append(
        device.ledger,
        event(
            "result.returned", lead.id, envelope={"assessment": "No.", "evidence": [{"digest": cited.digest}]}
        ),
    )
    device.push(server)
    assert not holds_text(team, "CASE-17") and not holds_text(team, cited.digest)
    digest = team.trace(lead.id).results[0].envelope.evidence[0].digest
    assert team_cli("evidence", digest).stdout == "[REDACTED:case] is open."
    assert device.push(server, again=True).conflicting == []


def test_a_server_that_records_only_structure_takes_no_content(server, team, team_cli, team_settings, device):
    team_settings.write_text("[redaction]\nstructure_only = true")
    lead = device.ledger.task("lead", "Ask Quentin.")
    cited = lead.evidence("Quentin's answer.")
    device.push(server)
    assert team.trace(lead.id).revisions[0].instructions_state == "not_captured"
    assert not holds_text(team, "Quentin")
    team_cli("evidence", cited.digest, status=2)


def test_a_retraction_travels_without_the_reason_that_was_withheld(server, team, device, task):
    (device.home / "settings.toml").write_text("[redaction]\nstructure_only = true")
    append(device.ledger, told(task, id=task), event("event.retracted", task, event=task, reason="Wrong."))
    assert device.push(server).added == 2
    assert traces(team, [task]) == traces(device.ledger, [task])
    assert "reason" not in entries_of(team, task)[1]
