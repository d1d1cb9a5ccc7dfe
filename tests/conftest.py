import os
from pathlib import Path

import pytest

from ledger import Ledger
from support.command import Command

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test may find the ledger, the logs or the settings of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("LEDGER_", "XDG_", "VIBE_", "CODEX_", "CLAUDE_")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs the recordings and vectors in ../shared"
        )
    return SHARED


@pytest.fixture
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("ledger") / "home"


@pytest.fixture
def ledger(home):
    with Ledger.open(home) as opened:
        yield opened


@pytest.fixture
def cli(home, private_home):
    """Runs `ledger` on the same ledger as the `ledger` fixture."""
    return Command(home, private_home)
