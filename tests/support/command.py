"""Runs the installed command in a process of its own, with a clean environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import forking

EXECUTABLE = Path(sys.executable).with_name("ledger")


class Command:
    def __init__(self, ledger_home, user_home, url=None):
        self.environment = {
            "HOME": str(user_home),
            "LEDGER_HOME": str(ledger_home),
            "LEDGER_SYSTEM_CONFIG": str(Path(user_home, "etc")),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
        } | ({"LEDGER_URL": url} if url else {})

    def __call__(self, *arguments, stdin="", status=0, **environment):
        command = [str(part) for part in (EXECUTABLE, *arguments)]
        if environment:  # Python and the libraries read some variables only as they load.
            done = subprocess.run(
                command,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                env=self.environment | environment,
                timeout=120,
            )
        else:
            done = forking.run(command, stdin, self.environment)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)
