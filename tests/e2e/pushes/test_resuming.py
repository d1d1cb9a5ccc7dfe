"""The cursor, being offline, and who has been in contact."""

import json
import re
import shutil
import subprocess
from uuid import uuid4

import pytest

from ledger import Ledger
from ledger.audit.report.gathering import gather
from ledger.chain.warehouse import Warehouse
from support import forking
from support.command import EXECUTABLE, Command
from support.events import append, told
from support.pushes import network_to, traces
from support.server import serving
from support.sessions import claude_session
from support.waiting import eventually


@pytest.fixture
def network(server):
    with network_to(server) as relay:
        yield relay


def say(ledger, count=1):
    task = uuid4().hex
    append(ledger, *(told(task) for _ in range(count)))
    return task


def contact(cli, device):
    return next(each for each in cli.json("token", "list") if each["name"] == device.name)["last_contact"]


def test_offline_nothing_is_lost_and_status_says_how_far_behind_the_push_is(network, device):
    say(device.ledger, 3)
    network.is_down = True
    said = " ".join(device.cli("push", network.url, status=2).stderr.split())
    assert f"cannot reach {network.url}" in said and "Nothing is lost" in said
    assert "3 entries behind, never reached" in device.cli("status").stdout
    network.is_down = False
    assert device.push(network).added == 3
    say(device.ledger)
    assert "1 entry behind, last contact" in device.cli("status").stdout
    pushed = device.push(network)
    assert (pushed.added, pushed.known) == (1, 0)


def test_a_batch_that_a_proxy_finds_too_large_is_sent_in_parts(network, device):
    say(device.ledger, 5)
    network.mishaps = [None, "too large", "too large"]
    pushed = device.push(network)
    assert (pushed.added, pushed.refused) == (5, [])


def test_the_token_comes_from_a_file_or_the_environment(server, device, tmp_path):
    (file := tmp_path / "token").write_text(device.token + "\n")
    del device.cli.environment["LEDGER_TOKEN"]
    assert "LEDGER_TOKEN" in device.cli("push", server.url, status=2).stderr
    assert device.cli.json("push", server.url, "--token-file", file)["device"] == device.name
    assert not any(device.token in each.read_text() for each in device.home.glob("pushes/*"))


def test_a_server_restored_from_an_older_backup_gets_what_it_lost(network, team_cli, device, tmp_path):
    say(device.ledger, 2)
    device.push(network)
    team_cli("backup", tmp_path / "backup")
    say(device.ledger, 3)
    device.push(network)
    restored = Command(tmp_path / "restored", tmp_path)
    restored("restore", tmp_path / "backup")
    with Ledger.open(tmp_path / "restored") as ledger, serving(restored) as successor:
        say(ledger, 10)  # It is longer than before, so its size alone tells nothing.
        network.servers = [successor]
        pushed = device.push(network)
        assert (pushed.added, pushed.known) == (3, 2) and "server's ledger" in pushed.started_over
        assert traces(ledger, traces(device.ledger)) == traces(device.ledger)


def test_a_ledger_that_was_replaced_under_its_cursor_is_sent_from_the_start(server, new_device):
    old, new = new_device(), new_device()
    say(old.ledger, 2)
    old.push(server)
    say(new.ledger, 3)
    shutil.copytree(old.home / "pushes", new.home / "pushes")
    assert new.cli.json("status")["pushes"][0]["behind"] == 3
    pushed = new.push(server)
    assert pushed.added == 3 and "this ledger" in pushed.started_over


def test_a_damaged_cursor_costs_only_a_second_sending(server, device):
    say(device.ledger, 2)
    device.push(server)
    next(device.home.glob("pushes/*.json")).write_text("{")
    assert device.push(server).known == 2


def test_watch_imports_while_offline_says_so_once_and_catches_up(network, team, device, tmp_path):
    network.is_down = True
    command = [EXECUTABLE, "watch", "--interval", "0.05", "--push", network.url]
    with forking.Process(
        command, env=device.cli.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as watcher:
        try:
            eventually(lambda: network.requests >= 3)
            session = claude_session(tmp_path)
            assert "Added" in watcher.stdout.readline()
            network.is_down = False
            assert "Pushed" in watcher.stdout.readline()
        finally:
            watcher.terminate()
        assert (watcher.stderr.read().count("Not pushed"), watcher.wait()) == (1, 0)
    assert team.trace(session.session).revisions[0].instructions == "Use EUR."


def test_a_push_with_nothing_new_is_a_contact_and_silence_shows_as_never(server, team, team_cli, new_device):
    idle, silent = new_device(), new_device()
    assert idle.push(server).added == 0
    first = contact(team_cli, idle)
    idle.push(server)
    assert first < contact(team_cli, idle)
    with Warehouse(team._log) as warehouse:
        report = gather(warehouse)
    for text in (team_cli("status").stdout, report.as_markdown(), report.as_html()):
        words = re.sub(r"<[^>]*>|[`|]", " ", text)
        assert re.search(rf"{idle.name}\s+\d{{4}}-", words) and re.search(rf"{silent.name}\s+never", words)
    reported = {each["name"]: each["last_contact"] for each in json.loads(report.as_json())["devices"]}
    assert reported[idle.name] and reported[silent.name] is None


def test_services_that_send_spans_or_events_are_contacts_too(server, team_cli, new_device):
    by_otlp, by_api, pushing = new_device(), new_device(), new_device()
    assert server.post("/v1/traces", json={}, token=by_otlp.token).ok
    assert server.post("/api/v1/events", json=[], token=by_api.token).ok
    pushing.push(server)  # This saves all contacts, which otherwise takes some seconds.
    assert contact(team_cli, by_otlp) and contact(team_cli, by_api)
