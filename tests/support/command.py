"""Runs `ledger` with a clean environment, by default in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import forking

EXECUTABLE = Path(sys.executable).with_name("ledger")
_READ_AT_START = ("PYTHON", "TZ", "LANG", "LC_", "OTEL_")  # By Python or a library, so a fork is too late.


class Command:
    def __init__(self, ledger_home, user_home, url=None, *, run=forking.run):
        self._run = run
        self.environment = {
            "HOME": str(user_home),
            "LEDGER_HOME": str(ledger_home),
            "LEDGER_SYSTEM_CONFIG": str(Path(user_home, "etc")),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
        } | ({"LEDGER_URL": url} if url else {})

    def __call__(self, *arguments, stdin="", status=0, **environment):
        command = [str(part) for part in (EXECUTABLE, *arguments)]
        if any(name.startswith(_READ_AT_START) for name in environment):
            done = subprocess.run(
                command,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                env=self.environment | environment,
                timeout=120,
            )
        else:
            done = self._run(command, stdin, self.environment | environment)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)
