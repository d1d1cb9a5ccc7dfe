"""Devices and services with a token each, against a real server."""

import shutil
from uuid import uuid4

import pytest

from ledger import Ledger
from ledger.events.parsing import parse_event
from ledger.ingest.corrections.rereading import reread
from ledger.sources.claude_code import READER
from support.events import answered, append, as_lines, at, delegation, event, saw, told
from support.writers import left_out


@pytest.fixture
def newly_left_out(team):
    before = len(left_out(team))
    return lambda: left_out(team)[before:]


def late_story():
    lead = uuid4().hex
    opening = told(lead, "In EUR.", id=f"{lead}1"), *delegation(lead, child := uuid4().hex)
    events = (
        *opening,
        told(lead, "In CHF.", id=f"{lead}2"),
        answered(child, f"{lead}r"),
        saw(lead, f"{lead}r"),
    )
    attempts = [
        saw(lead, f"{lead}r", revision=f"{lead}1", order=0),
        event("event.retracted", lead, event=f"{lead}2", reason="Tidy."),
        event(
            "result.reconciled", lead, result=f"{lead}r", verdict="applicable", author="human", person="Boss"
        ),
    ]
    return child, events, attempts


@pytest.mark.parametrize("way", ["events", "recorder", "push", "spans"])
def test_no_way_in_clears_another_devices_late_answer(server, team, new_device, newly_left_out, way):
    (child, events, attempts), owner, other = late_story(), new_device(), new_device()
    assert server.post("/api/v1/events", as_lines(events), token=owner.token).ok
    if way == "events":
        assert server.post("/api/v1/events", as_lines(attempts), token=other.token).ok
    elif way == "recorder":
        assert server.post("/api/v1/recorder/events", json={"events": attempts}, token=other.token).ok
    else:
        append(other.ledger, *attempts)
        if way == "push":
            other.push(server)
        else:
            headers = f"Authorization=Bearer%20{other.token}"
            other.cli(
                "export", "otlp", "--endpoint", server.url, "--content", OTEL_EXPORTER_OTLP_HEADERS=headers
            )

    (answer,) = team.trace(child).results
    assert (answer.late, answer.needs_verdict, len(newly_left_out())) == (True, True, 3)
    assert other.name in team.trace(child).warnings[0]
    found = team.audit(events[0]["task"]).findings
    assert sorted(each.rule for each in found if each.severity == "high") == [
        *["foreign-entry"] * 3,
        "late-result",
    ]


@pytest.mark.parametrize("background", [False, True])
def test_tasks_can_be_handed_from_service_to_service(server, team, new_device, newly_left_out, background):
    a, b, c = services = [
        Ledger.open(each.home, url=server.url, token=each.token, background=background)
        for each in (new_device(), new_device(), new_device())
    ]

    def handed(task, sender, receiver):
        handover = task.handover()
        assert sender.flush()
        return receiver.resume(handover)

    lead = a.task("lead", "In EUR.")
    early, child = (
        lead.spawn("early", "Draft.", context="fresh").finish("10 EUR"),
        lead.spawn("worker", "Check.", context="fresh"),
    )
    with child.tool("read") as call:
        call.output = "Begun here."
    lead.revise("In CHF.")
    at_b = handed(child, a, b)
    checked = handed(at_b, b, c).finish("Checked.")
    assert c.flush()
    lead_at_b = handed(lead, a, b)
    for result in (early, checked):
        lead_at_b.reconcile(result.id, "applicable", reason="It holds in CHF.")
        lead_at_b.accept(result.id)
    lead_at_b.finish("Done.")
    for service in services:
        service.close()

    answers = [each.results[0] for each in team.trace(lead.id).children]
    assert [(each.late, each.verdict) for each in answers] == [(True, "applicable")] * 2
    assert (newly_left_out(), team.trace(lead.id).status) == ([], "completed")


@pytest.mark.parametrize(
    "recording", ["claude-code/c-late-result", "claude-code/old-2.0.50-foreground", "codex/c-late-result"]
)
def test_two_devices_import_one_log_at_different_lengths(
    server, team, new_device, newly_left_out, shared, tmp_path, recording
):
    short, whole = new_device(), new_device()
    for device in (short, whole):
        shutil.copytree(shared / "corpus" / recording, tmp_path / "logs" / device.name)
    for log in (tmp_path / "logs" / short.name).rglob("*.jsonl"):
        lines = log.read_bytes().splitlines(keepends=True)
        log.write_bytes(b"".join(lines[: len(lines) // 2]))
    for device in (short, whole):
        device.ledger.import_logs(tmp_path / "logs" / device.name)
        pushed = device.push(server)
        assert pushed.added and pushed.conflicting == []
    for task in whole.ledger.tasks():
        assert [each.late for each in team.trace(task.task).results] == [
            each.late for each in whole.ledger.trace(task.task).results
        ]
    assert newly_left_out() == []


def test_another_devices_originals_cannot_rewrite_a_session(server, team, new_device, tmp_path, monkeypatch):
    name, owner, other = f"{uuid4()}.jsonl", new_device(), new_device()

    def typed(device, **marks):
        about = {"type": "user", "sessionId": name[:-6], "isSidechain": False, "timestamp": at(1)}
        first, change = (
            about | {"uuid": each, "message": {"role": "user", "content": each}} for each in ("EUR.", "CHF.")
        )
        (log := tmp_path / f"of-{device.name}" / name).parent.mkdir()
        log.write_text(as_lines([first, change | marks]))
        device.ledger.import_logs(log)

    typed(owner)
    typed(other, isMeta=True)  # In this copy, nobody typed the change.
    owner.push(server)
    other.push(server, originals=True)
    (task,) = owner.ledger.tasks()
    monkeypatch.setattr(READER, "edition", READER.edition + 1)
    assert reread(team._log, task.task, dry_run=False).retracted == 1
    assert [each.instructions for each in team.trace(task.task).revisions] == ["EUR.", "CHF."]
    assert left_out(team)[-1] == ("event.retracted", f"import:claude-code@{other.name}")


def test_the_owner_confirms_what_it_sends_too_and_no_other_version(server, team, new_device, newly_left_out):
    (_, events, attempts), owner, other = late_story(), new_device(), new_device()
    same, differing = (each | {"id": uuid4().hex, "time": None} for each in attempts[1:])
    append(owner.ledger, *events)
    owner.push(server)
    append(other.ledger, same, differing | {"edition": 9})
    other.push(server)
    append(owner.ledger, same, differing | {"verdict": "superseded"})
    assert len(owner.push(server).conflicting) == 1
    assert [kind for kind, _ in newly_left_out()] == ["result.reconciled"]


@pytest.mark.parametrize("way", ["browser", "mcp"])
def test_a_pushed_verdict_is_not_authenticated_whatever_way_it_claims(server, team, device, way):
    child, events, attempts = late_story()
    append(device.ledger, *events)
    verdict = parse_event(attempts[2])
    device.ledger._log.append([verdict], writer=way)
    device.push(server)
    given = team.trace(child).results[0].reconciliation
    assert (given.reviewer, given.authenticated) == (None, False)
