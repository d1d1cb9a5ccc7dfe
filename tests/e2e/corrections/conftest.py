from functools import partial

import pytest

from support import released
from support.claude_code import Agent


@pytest.fixture
def old(released_packages, cli):
    """Runs the released `ledger` on the same ledger as `cli`."""
    return partial(released.run, released_packages, cli)


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def main(logs):
    session = Agent(logs / ".claude" / "projects" / "shop")
    session.prompt("Use EUR.")
    return session
