import os

import pytest

from ledger import Ledger
from ledger_cli.demo_story import play
from support.collectors import over_http


@pytest.fixture(autouse=True)
def no_telemetry_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def collector():
    with over_http() as listening:
        yield listening


@pytest.fixture
def second(tmp_path):
    with Ledger.open(tmp_path / "second") as opened:
        yield opened


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's ledger, with a verdict on the tester's answer. Tests add nothing to it."""
    with Ledger.open(tmp_path_factory.mktemp("demo") / "home") as ledger:
        _, (_, tester) = play(ledger, lambda *_: None)
        ledger.reconcile(tester.id, "superseded", reason="The separator changed.", person="auditor")
        yield ledger


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        Ledger.open(tmp_path_factory.mktemp("all") / "home") as ledger,
    ):
        # A session's fixture runs before `private_home`.
        patch.setattr("os.environ", {"HOME": str(tmp_path_factory.mktemp("user"))})
        ledger.import_logs(*(shared / "corpus" / runtime for runtime in ("claude-code", "codex", "vibe")))
        patch.undo()
        yield ledger
