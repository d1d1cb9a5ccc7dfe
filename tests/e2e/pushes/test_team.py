"""Three ledgers, two servers and one PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

from ledger import Ledger
from ledger.store import Unreachable
from ledger_cli.demo_story import play
from support.command import Command
from support.events import append, told
from support.logs import records
from support.manual import blocks
from support.postgres import execute
from support.pushes import network_to, traces
from support.server import serving
from support.sessions import all_sessions


def ids(ledger):
    """Each ledger records its own erasures, and originals travel only on request."""
    return {
        each.entry["id"]
        for each in records(ledger._log)
        if each.entry["kind"] not in ("content.erased", "original.kept")
    }


def test_three_ledgers_push_with_interruptions_through_two_servers_into_one_postgresql(
    postgres, new_device, tmp_path, monkeypatch
):
    monkeypatch.setattr("ledger.replication.sender.MAX_ENTRIES", 4)
    url = postgres.new_database()
    with Ledger.open(tmp_path / "team", url=url) as team:
        coder, service, discreet = devices = [new_device(team) for _ in range(3)]
        all_sessions(tmp_path / "logs")
        coder.ledger.import_logs(tmp_path / "logs")
        append(coder.ledger, *(told("odd", f"\ud800\0 {number}", time=None) for number in range(12)))
        _, (reviewer, tester) = play(service.ledger, lambda *_: None)
        service.cli("reconcile", tester.id, "superseded", "--reason", "Semicolons.")
        service.cli("erase", reviewer.id, "--reason", "Asked for.", "--yes")
        (discreet.home / "settings.toml").write_text("[redaction]\nstructure_only = true")
        play(discreet.ledger, lambda *_: None)

        # Roles belong to the whole server, where another test makes those of the manual.
        execute(url, blocks("docs/guides/postgresql.md", "sql")[0].replace("ledger_", "push_"))
        as_writer = url.replace("postgres@", "push_writer@")
        hosts = [Command(tmp_path / name, tmp_path, as_writer) for name in ("one", "two")]

        def push_until_done(device):
            with network_to(one, two) as network:
                network.mishaps = [None, None, "answer lost", None, "request lost", None, None, "portal"]
                for interruptions in range(10):
                    try:
                        pushed = device.push(network)
                    except Unreachable:
                        continue
                    return interruptions, pushed.refused, pushed.conflicting, pushed.started_over
            raise AssertionError("it never got through")

        with serving(hosts[0]) as one, serving(hosts[1]) as two, ThreadPoolExecutor() as threads:
            assert list(threads.map(push_until_done, devices)) == [(3, [], [], None)] * 3
            one.kill()
            assert service.push(two).added == 0

        local = {task: trace for device in devices for task, trace in traces(device.ledger).items()}
        assert len(local) == 6 and traces(team) == local
        (cited,) = team.trace(tester.id).results[0].envelope.evidence
        with team._log.snapshot() as snapshot:
            assert b"FAILED" in snapshot.evidence(cited.digest)
        assert {record.entry["writer"] for record in records(team._log)} == {
            *(
                f"{way}@{coder.name}"
                for way in ("append", "import:codex", "import:vibe", "import:claude-code")
            ),
            f"recorder@{service.name}",
            f"push@{service.name}",
            f"recorder@{discreet.name}",
        }
        assert ids(team) == set().union(*(ids(device.ledger) for device in devices))
        assert hosts[1].json("verify")["size"] == len(records(team._log))
        assert all(each["last_contact"] for each in hosts[0].json("token", "list"))
