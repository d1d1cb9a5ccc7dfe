import pytest

from ledger.sources.checks import check_agents


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def check(write):
    return lambda name, text: check_agents([write(name, text)])[0]
