"""The recorder, opened with a server's URL."""

import socket
from contextlib import closing

import pytest

from ledger import (
    READ_ONLY,
    READ_WRITE,
    AuthorityWidened,
    Envelope,
    InvalidEvent,
    InvalidSettings,
    LateResult,
    Ledger,
    NotFound,
    StorageError,
)
from ledger.sdk.remote_backend import RemoteBackend
from ledger.store.tokens import Tokens
from support.command import Command
from support.server import serving


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with closing(Tokens(folder)) as tokens:
        rights = {"checkout": "write", "billing": "write", "auditors": "read"}
        secrets = {name: tokens.create(name, right) for name, right in rights.items()}
    with serving(Command(folder, folder)) as server, Ledger.open(folder, url="") as stored:
        server.secrets, server.stored = secrets, stored
        yield server


@pytest.fixture
def service(team, home):
    return lambda name="checkout", **options: Ledger.open(
        home, url=team.url, token=team.secrets[name], **options
    )


@pytest.mark.parametrize("background", [False, True])
def test_every_step_works_through_the_server(team, service, home, background):
    with service(background=background) as ledger, ledger.task("lead", "Commas \ud83d.") as lead:
        child = ledger.resume(lead.spawn("child", "Check.", context="fresh").handover())
        lead.revise("Tabs.")
        with child.tool("read", {"n": 2**70}) as call:
            call.output = "long " * 20_000
        cited = call.cite("line 1")
        result = child.finish(Envelope(assessment="Fine.", evidence=[cited], revision=child.parent_revision))
        with pytest.raises(LateResult, match="Tabs"):
            lead.accept(result)
        lead.reconcile(result, "applicable", reason="It holds.")
        lead.accept(result, checked=[cited])
    traced = team.stored.trace(lead)
    (answer,), (called,) = traced.children[0].results, traced.children[0].tool_calls
    assert (traced.status, answer.late, answer.verdict) == ("completed", True, "applicable")
    assert (answer.chain[1].instructions, called.arguments) == ("Commas \ud83d.", {"n": 2**70})
    assert team.stored.entry(answer.accepted_position)["entry"]["writer"] == "recorder@checkout"
    assert team.stored.evidence(cited) == b"long " * 20_000
    assert not home.exists()


def test_a_revision_between_the_check_and_the_append_is_caught(service, monkeypatch):
    read = RemoteBackend.acceptance_state

    def read_and_lose_the_race(*arguments):
        monkeypatch.undo()
        now = read(*arguments)
        lead.revise("Tabs.")
        return now

    with service() as ledger:
        lead = ledger.task("lead", "Commas.")
        result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
        monkeypatch.setattr(RemoteBackend, "acceptance_state", read_and_lose_the_race)
        with pytest.raises(LateResult):
            lead.accept(result)


def test_a_token_reads_back_only_the_content_that_it_wrote(service):
    with service() as own, service("billing") as other:
        lead = own.task("lead", "A private matter.", authority=READ_ONLY)
        result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
        lead.revise("Another private matter.")
        ours, theirs = own.resume(lead.handover()), other.resume(lead.handover())
        assert (ours.instructions, theirs.instructions) == ("Another private matter.", None)
        with pytest.raises(AuthorityWidened):
            ours.spawn("child", "Write.", context="fresh", authority=READ_WRITE)
        with pytest.raises(LateResult) as refusal:
            theirs.accept(result)
        assert "private" not in str(refusal.value)
        with pytest.raises(NotFound):
            theirs.accept(result.task[:8])


def test_refusals_name_their_cause(team, service, home):
    with service("auditors") as ledger, pytest.raises(StorageError, match="needs one that may write"):
        ledger.task("lead", "Work.")
    with service() as ledger:
        with pytest.raises(InvalidEvent, match="digits"), ledger.task("lead", "Go.").tool("count", 10**4100):
            pass
        with pytest.raises(InvalidSettings, match="only recording works"):
            ledger.tasks()
    with Ledger.open(home, url=f"{team.url}/else") as ledger, pytest.raises(StorageError, match="nothing at"):
        ledger.task("lead", "Work.")
    for url in ("https://user:hunter2@localhost", "https://:hunter2@localhost"):
        with pytest.raises(InvalidSettings, match="no user or query"):
            Ledger.open(home, url=url)


def test_events_wait_for_a_server_that_starts_later(cli, ledger, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    with Ledger.open(tmp_path, url=f"http://127.0.0.1:{port}", background=True) as early:
        lead = early.task("lead", "Work.")
        assert not early.flush(0.1)
        with serving(cli, "--port", port):
            assert early.flush(60)
    assert ledger.trace(lead).agent == "lead"
