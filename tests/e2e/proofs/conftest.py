import pytest

from support.outside import Authority, answering, witnessing


@pytest.fixture
def witness(ledger, new_folder):
    with witnessing(new_folder("witness"), ledger.checkpoint().key) as section:
        yield section


@pytest.fixture(scope="session")
def authority(new_folder):
    return Authority(new_folder("authority"), "Test Root")


@pytest.fixture
def tsa(authority):
    with answering(authority.answer) as server:
        server.section = {"url": server.url, "certificate": str(authority.root)}
        yield server
