import pytest

from support.command import Command
from support.server import serving


@pytest.fixture(scope="module")
def module_cli(tmp_path_factory):
    return Command(tmp_path_factory.mktemp("served") / "home", tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def server(module_cli):
    """One for all of a module's tests, so each uses tasks of its own."""
    with serving(module_cli, "--max-body", 1) as running:
        yield running
