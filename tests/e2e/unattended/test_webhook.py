import base64
import json
import threading

import pytest
from standardwebhooks import Webhook

from ledger import InvalidSettings, LedgerError
from ledger.config.settings import Settings
from ledger.unattended import jobs
from ledger.unattended.health import last_run
from ledger.unattended.webhook import deliver
from support.events import append, late_answer
from support.outside import answering, configure, said
from support.server import serving
from support.waiting import eventually
from support.watching import watching

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.fixture
def receiver(home):
    with answering(lambda _: (204, b"")) as server:
        server.section = {"url": f"{server.url}/hooks/PRIVATE", "secret_file": "secret"}
        configure(home, webhook=server.section)
        (home / "secret").write_text(SECRET)
        yield server


def received(receiver):
    """What the convention's own library accepts."""
    return [Webhook(SECRET).verify(each.body, each.headers)["data"] for each in receiver.requests]


def deliver_now(log):
    deliver(log, Settings.load(log.home).webhook, threading.Event())


def test_each_new_finding_arrives_across_an_outage_and_a_restart(ledger, cli, receiver):
    with serving(cli):
        append(ledger, *late_answer("first"))
        eventually(lambda: receiver.requests)
        receiver.answer = lambda _: (503, b"")
        append(ledger, *late_answer("second"))
        eventually(lambda: (run := last_run(ledger.home, "webhook")) and run.failure)
    status = cli("status").stdout + cli("status", "--json").stdout
    assert "is not delivered to 127.0.0.1" in said(status) and "PRIVATE" not in status

    append(ledger, *late_answer("third"))
    receiver.answer = lambda _: (204, b"")
    with watching(cli):
        eventually(lambda: received(receiver)[-1]["task"] == "third")
    first, *tries, third = (each.headers["webhook-id"] for each in receiver.requests)
    assert len(tries) > 1 and len({first, *tries, third}) == 3
    assert {each["finding"] for each in received(receiver)} == {
        each.finding for each in ledger.audit().findings if each.severity == "high"
    }
    stored = b"".join(path.read_bytes() for path in ledger.home.glob("ledger.db*"))
    assert SECRET[6:].encode() not in stored and b"PRIVATE" not in stored


def test_recorded_text_and_lesser_findings_go_only_if_asked(ledger, log, receiver):
    append(ledger, *late_answer("kid"))
    deliver_now(log)
    (finding,) = received(receiver)
    assert (finding["rule"], finding["severity"]) == ("late-result", "high")
    assert "CHF" not in json.dumps(finding)

    asking = {"url": receiver.url, "content": True, "severity": " Info"}
    configure(ledger.home, webhook=receiver.section | asking)
    deliver_now(log)
    details = [each["detail"] for each in received(receiver)[1:]]
    assert details == [each.detail for each in ledger.audit().findings] and "CHF" in details[0]


def test_a_redirect_is_no_delivery(ledger, log, receiver):
    append(ledger, *late_answer("kid"))
    receiver.answer = lambda _: (307, b"", ("Location", "/elsewhere"))
    with pytest.raises(LedgerError, match="redirects are not followed"):
        deliver_now(log)
    receiver.answer = lambda _: (200, b"")
    deliver_now(log)
    deliver_now(log)
    assert [each.path for each in receiver.requests] == ["/hooks/PRIVATE"] * 2


@pytest.mark.parametrize(
    "saved", [f"\ufeff{SECRET} \r\n".encode(), SECRET.encode("utf-16"), SECRET[6:].rstrip("=").encode()]
)
def test_a_secret_reads_as_people_save_it(ledger, log, receiver, saved):
    append(ledger, *late_answer("kid"))
    (ledger.home / "secret").write_bytes(saved)
    deliver_now(log)
    assert len(received(receiver)) == 1


def test_no_error_shows_a_secret(log, home, receiver):
    (home / "secret").write_text("PRIVATE!")
    for mistake in ({}, {"secret_file": "whsec_PRIVATE/x"}, {"secret": "PRIVATE"}, {"url": "ftp://PRIVATE"}):
        configure(home, webhook=receiver.section | mistake)
        with pytest.raises(InvalidSettings) as refusal:
            deliver_now(log)
        assert "PRIVATE" not in str(refusal.value)


def test_a_failing_rule_leaves_no_recorded_text_in_the_jobs_failure(ledger, log, receiver):
    append(ledger, *late_answer("kid"))
    rule = "SELECT task, [instructions::INTEGER] AS entries FROM revisions"
    (ledger.home / "policy.toml").write_text(f'[rules.own]\nseverity = "high"\nsql = "{rule}"')
    with pytest.raises(LedgerError, match=r"^a rule cannot be run; `ledger audit` says why$"):
        jobs.Webhook().run(log, Settings.load(log.home), threading.Event())
