"""Follows the manual's `console` blocks in a real shell, and compares what the commands print.

Each page begins with an empty home, in a copy of `examples/`. In the output, `...` stands for any text.
"""

import doctest
import os
import re
import shutil
import subprocess

import pytest

from support.command import EXECUTABLE
from support.manual import PAGES, ROOT, blocks

_MARK = "\x1e"
_REPORT_STATUS = f'status=$?; printf "{_MARK}%s{_MARK}" $status; (exit $status)'
_COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run_in_one_shell(commands, home):
    """The output and the exit status of each."""
    shutil.copytree(ROOT / "examples", home / "clone/examples")
    shutil.copytree(ROOT / "examples/logs", home / ".claude/projects/-srv-shop")
    environment = {
        "HOME": home,
        "TMPDIR": home,
        "LEDGER_SYSTEM_CONFIG": home / "etc",
        "PATH": f"{EXECUTABLE.parent}:{os.defpath}",
        "LOGNAME": "you",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
    }
    script = "exec 2>&1\n" + "".join(f"{command}\n{_REPORT_STATUS}\n" for command in commands)
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=home / "clone",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    parts = done.stdout.replace(str(home), "/home/you").split(_MARK)[:-1]
    return zip(parts[::2], map(int, parts[1::2]), strict=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    steps = _COMMAND_AND_OUTPUT.findall("".join(blocks(page, "console")))
    outcomes = run_in_one_shell([command for command, _ in steps], tmp_path)
    for (command, shown), (printed, status) in zip(steps, outcomes, strict=True):
        assert status < 2, f"$ {command}\n{printed}"
        if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            assert printed == shown, f"$ {command}"
