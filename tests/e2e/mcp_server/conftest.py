import pytest

from support.mcp_client import connected


@pytest.fixture
def shop(private_home):
    """The project of the sessions in `support.sessions`."""
    (folder := private_home / "shop").mkdir()
    return folder


@pytest.fixture
def ask(cli, shop):
    with connected(cli, shop) as connection:
        yield connection
