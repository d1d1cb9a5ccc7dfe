"""Sessions as people really have them. Each file here tests one kind of fault, in every runtime."""

import pytest

from support import sessions, vibe_unified
from support.growing import assert_grows_into_the_same


@pytest.fixture
def main(tmp_path):
    return sessions.claude_session(tmp_path)


@pytest.fixture
def thread(tmp_path):
    return sessions.codex_session(tmp_path)


@pytest.fixture
def vibe(tmp_path):
    return vibe_unified.started(tmp_path / ".vibe", "Use EUR.")


@pytest.fixture
def imported(ledger, tmp_path):
    """Imports the idle logs, none of which may seem edited, and traces an agent."""

    def trace(agent):
        assert ledger.import_logs(tmp_path, settle=True).changed == 0
        return ledger.trace(agent.id)

    return trace


@pytest.fixture
def trace(imported, tmp_path, tmp_path_factory):
    """As `imported`. Afterwards, a watcher must make the same of the logs if they grow line by line."""
    yield imported
    assert_grows_into_the_same(tmp_path, tmp_path_factory.mktemp("growing"), "resumed")
