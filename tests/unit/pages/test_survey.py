from ledger.server.pages import dashboard as surveys


def test_on_a_large_log_an_audit_serves_on_until_somebody_decides(ledger, monkeypatch):
    monkeypatch.setattr(surveys, "_LARGE_LOG", 3)
    monkeypatch.setattr(surveys, "_REUSE_FACTOR", 1000)
    lead = ledger.task("lead", "Commas.")
    result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
    lead.revise("Tabs.")
    first = surveys.dashboard(ledger._log)
    ledger.task("other", "Work.")
    assert (surveys.dashboard(ledger._log) is first, len(first.waiting)) == (True, 1)
    ledger.reconcile(result, "superseded", reason="Tabs.")
    assert surveys.dashboard(ledger._log).waiting == []
