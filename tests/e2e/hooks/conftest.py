import json
import subprocess

import pytest

from ledger.ingest.hooks.installing import command
from ledger.sources import readers

HOOKS = {reader.runtime: reader.hooks.wanted for reader in readers() if reader.hooks}


@pytest.fixture
def fire(cli, home):
    """Runs an installed command line through a shell, as the runtimes do."""

    def run(runtime, event, payload, action=None):
        (hook,) = (each for each in HOOKS[runtime] if each.event == event and action in (None, each.action))
        text = (
            json.dumps({"hook_event_name": event, "cwd": "/shop"} | payload)
            if isinstance(payload, dict)
            else payload
        )
        # Without the ending that hides every failure, so that the hook's own status is tested.
        line = command(home, runtime, hook).removesuffix(" || true")
        done = subprocess.run(
            line, shell=True, input=text, text=True, capture_output=True, env=cli.environment
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else None

    return run
