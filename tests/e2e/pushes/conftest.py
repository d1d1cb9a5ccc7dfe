import pytest

from ledger import Ledger
from support.command import Command
from support.pushes import Device
from support.server import serving


@pytest.fixture(scope="package")
def team_cli(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    return Command(folder / "home", folder)


@pytest.fixture(scope="package")
def team(team_cli):
    with Ledger.open(team_cli.environment["LEDGER_HOME"], url="") as ledger:
        ledger._log.create()
        yield ledger


@pytest.fixture(scope="package")
def server(team, team_cli):
    """Whatever the tests push, the log must verify in the end."""
    with serving(team_cli, "--max-body", "1") as running:
        yield running
    team_cli("verify")


@pytest.fixture
def new_device(tmp_path, team):
    made = []

    def make(team=team):
        made.append(Device(tmp_path, team))
        return made[-1]

    yield make
    for device in made:
        device.ledger.close()


@pytest.fixture
def device(new_device):
    return new_device()
