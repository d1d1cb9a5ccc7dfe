import pytest
from typer.testing import CliRunner

from ledger_cli.app import app


@pytest.fixture
def run(home, monkeypatch):
    """Runs `ledger` in this process, and returns what it printed. Errors are raised."""
    monkeypatch.setenv("LEDGER_HOME", str(home))

    def invoke(*arguments, stdin=None):
        done = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return invoke
