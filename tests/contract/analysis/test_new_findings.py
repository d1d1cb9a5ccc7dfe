"""A poller gets each open finding once, however it comes to be one."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from ledger import InvalidQuery
from ledger.audit.acknowledgements import acknowledge
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.readmodel import new_findings
from ledger.readmodel.new_findings import poll
from ledger.store import Log
from support.events import append, event, late_answer, told


class Poller:
    def __init__(self, log, severity="high", **scope):
        self.log, self.severity, self.scope, self.cursor = log, severity, Scope(**scope), "0"

    def __call__(self):
        answer = poll(self.log, Engine(), self.scope, self.severity, self.cursor)
        self.cursor = answer.cursor
        return [each.task for each in answer.findings]


@pytest.mark.both_databases
def test_a_cursor_holds_on_every_server_and_can_be_used_again(ledger, log, url, tmp_path):
    news = Poller(log)
    assert news() == []
    append(ledger, *late_answer("a"))
    assert (news(), news()) == (["a"], [])
    earlier = news.cursor
    append(ledger, told("lead-of-a", "Go on."), *late_answer("b"))
    with closing(Log(tmp_path if url else log.home, url)) as news.log:
        assert (news(), news()) == (["b"], [])
    news.log, news.cursor = log, earlier
    assert news() == ["b"]
    assert ledger.verify().intact


def test_a_finding_about_old_entries_is_new_when_it_appears(ledger, log):
    news = Poller(log)
    append(ledger, *late_answer("a"), *late_answer("b"))
    ledger.reconcile("a", "applicable", reason="Fine.")
    assert news() == ["b"]
    append(
        ledger,
        event(
            "event.retracted",
            (verdict := ledger.entry(12)["entry"])["task"],
            event=verdict["id"],
            reason="Hasty.",
        ),
    )
    assert news() == ["a"]

    finding = next(each for each in ledger.audit().findings if each.task == "b")
    acknowledge(log, [finding], reason="Seen.", person=None)
    acknowledge(log, [finding], reason="Not really.", person=None, reopen=True)
    assert (news(), news()) == (["b"], [])
    acknowledge(log, [finding], reason="Seen.", person=None)
    assert news() == []


def test_a_finding_is_new_when_the_policy_raises_it(ledger, log):
    news = Poller(log)
    append(ledger, *late_answer("a"))
    (ledger.home / "policy.toml").write_text('[rules.late-result]\nseverity = "low"')
    assert news() == []
    assert poll(log, Engine(), Scope(), "medium", None).findings == []
    assert [each.task for each in poll(log, Engine(), Scope(), "low", None).findings] == ["a"]
    (ledger.home / "policy.toml").unlink()
    assert news() == ["a"]


def test_a_cursor_knows_only_its_scope_and_what_enters_it(ledger, log):
    everything, shop = Poller(log), Poller(log, project="shop")
    append(ledger, *late_answer("a"), *late_answer("b"), event("task.started", "lead-of-b", project="/shop"))
    assert (everything(), shop()) == (["a", "b"], ["b"])
    before = shop.cursor
    append(ledger, *late_answer("c"))
    assert (everything(), shop(), shop.cursor) == (["c"], [], before)
    append(ledger, event("task.started", "lead-of-a", project="/shop"))
    assert (everything(), shop()) == ([], ["a"])
    for wrong in (everything.cursor, "", "1", "x" * 5000):
        shop.cursor = wrong
        with pytest.raises(InvalidQuery, match="with the same filters"):
            shop()
    with pytest.raises(InvalidQuery, match="does not go with since"):
        Poller(log, since=datetime.now(UTC))()


def test_neither_a_slower_audit_nor_a_clock_that_is_behind_loses_or_repeats_one(ledger, log, monkeypatch):
    slow, quick, audit = Poller(log), Poller(log), new_findings.audit

    def overtaken(*arguments):
        monkeypatch.setattr(new_findings, "audit", audit)
        found = audit(*arguments)
        append(ledger, *late_answer("b"))
        assert quick() == ["a", "b"]
        return found

    append(ledger, *late_answer("a"))
    monkeypatch.setattr(new_findings, "audit", overtaken)
    assert (slow(), quick()) == (["a", "b"], [])
    monkeypatch.setattr(new_findings.time, "time_ns", lambda: 10**15)
    append(ledger, *late_answer("c"))
    assert quick() == ["c"]
