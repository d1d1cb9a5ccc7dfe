import json
import subprocess

import pytest

from ledger.ingest.hooks.installing import command
from ledger.sources import readers

HOOKS = {reader.runtime: reader.hooks.wanted for reader in readers() if reader.hooks}


@pytest.fixture
def run_line(cli):
    """Through a shell, as the runtimes do."""
    return lambda line, text: subprocess.run(
        line, shell=True, input=text, text=True, capture_output=True, env=cli.environment
    )


@pytest.fixture
def fire(run_line, home):
    """Runs an installed command line."""

    def run(runtime, event, payload, action=None):
        (hook,) = (each for each in HOOKS[runtime] if each.event == event and action in (None, each.action))
        text = (
            json.dumps({"hook_event_name": event, "cwd": "/shop"} | payload)
            if isinstance(payload, dict)
            else payload
        )
        # Without the ending that hides every failure, so that the hook's own status is tested.
        line = command(home, runtime, hook).removesuffix(" || true")
        done = run_line(line, text)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else None

    return run
