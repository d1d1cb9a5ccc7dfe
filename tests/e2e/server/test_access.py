from contextlib import closing

import pytest

from ledger.errors import InvalidSettings, NotFound
from ledger.store.tokens import Tokens
from support.events import as_lines, told
from support.server import serving

JSON = {"Content-Type": "application/json"}
READS = ["/api/v1/tasks", "/api/v1/trace/job", "/api/v1/findings", "/api/v1/checkpoint"]
WRITES = {"/api/v1/events": as_lines([told("job")]), "/v1/traces": "{}"}


@pytest.fixture
def tokens(home):
    with closing(Tokens(home)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Host": "["}, 421),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(server, headers, status):
    answers = [server.post(path, body, headers=JSON | headers) for path, body in WRITES.items()]
    answers += [server.get(path, headers=headers) for path in ("/openapi.json", "/api/v1/checkpoint")]
    assert {answer.status_code for answer in answers} == {status}


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--allow-host", "ledger.example")])
def test_beyond_loopback_it_does_not_start_without_tokens(cli, option):
    assert "needs tokens" in cli("serve", "--port", 0, *option, status=2).stderr


def test_tokens_keep_writing_and_reading_apart(cli, ledger, tokens):
    writer, reader = cli("token", "create", "ci", "write").stdout.strip(), tokens.create("auditor", "read")

    def statuses(token):
        writes = {
            server.post(path, body, token=token, headers=JSON).status_code for path, body in WRITES.items()
        }
        return writes, {server.get(path, token=token).status_code for path in READS}

    with serving(cli, "--allow-host", "ledger.example") as server:
        assert statuses(None) == statuses("ldg_guessed") == ({401}, {401})
        assert statuses(writer) == ({200}, {403})
        release = {"kind": "hold.released", "task": "job", "reason": "Mine."}
        for path, body in [("events", [release]), ("recorder/events", {"events": [release]})]:
            assert "cannot send hold.released" in server.post(f"/api/v1/{path}", json=body, token=writer).text
        assert statuses(reader) == ({403}, {200})
        assert server.get(READS[0], token=reader, headers={"Host": "Ledger.example"}).status_code == 200
        cli("token", "revoke", "ci")
        tokens.revoke("auditor")
        assert statuses(writer) == statuses(None) == ({401}, {401})
    assert ledger.entry(0)["entry"]["writer"] == "append@ci"
    assert not any(
        writer[4:].encode() in path.read_bytes() for path in ledger.home.glob("*") if path.is_file()
    )
    assert [(each["name"], bool(each["revoked"])) for each in cli.json("token", "list")] == [
        ("auditor", True),
        ("ci", True),
    ]


def test_a_name_is_plain_and_never_reused(tokens):
    tokens.create("ci", "write")
    tokens.revoke("ci")
    with pytest.raises(InvalidSettings, match="there is or was a token named ci"):
        tokens.create("ci", "read")
    with pytest.raises(InvalidSettings, match="up to 64 letters"):
        tokens.create("ci@home", "read")
    with pytest.raises(NotFound, match="no token named 'cd'"):
        tokens.revoke("cd")
