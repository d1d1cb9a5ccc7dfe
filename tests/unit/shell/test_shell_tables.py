"""The tables that SQL gets of the command lines in a log."""

import pytest

from ledger.chain.shell_tables import add_shell_tables
from ledger.chain.warehouse import Warehouse
from support.events import append, event


def tables(ledger, arguments, *, tool="shell", runtime=None, project="/shop"):
    append(
        ledger,
        event("task.started", "t", runtime=runtime, project=project),
        event("tool.called", "t", tool=tool, effect="execute", arguments=arguments),
    )
    with Warehouse(ledger._log) as views:
        add_shell_tables(views)
        add_shell_tables(views)
        return [
            views.connection.execute(f"FROM shell_{name}").fetchall()
            for name in ("calls", "commands", "writes")
        ]


def test_a_call_gives_its_commands_and_writes(ledger):
    assert tables(ledger, {"command": "cd src && cat > a.py <<'E'\nx = 1\nE\ngit mv a.py b.py"}) == [
        [(1, True)],
        [
            (1, 0, "cd", None, ["src"], "."),
            (1, 1, "cat", None, [], "src"),
            (1, 2, "git", "mv", ["a.py", "b.py"], "src"),
        ],
        [(1, 1, "src/a.py", "write", None, "x = 1\n"), (1, 2, "src/b.py", "move", "src/a.py", None)],
    ]


@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        ("rm a", "a"),
        ({"cmd": "rm a", "workdir": "/shop/web", "shell": "/bin/zsh"}, "/shop/web/a"),
        ({"command": ["bash", "-lc", "rm a"], "cwd": "file:///my%20shop"}, "/my shop/a"),
    ],
)
def test_the_arguments_say_where_the_line_starts(ledger, arguments, target):
    assert tables(ledger, arguments, runtime="codex")[2] == [(1, 0, target, "remove", None, None)]


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (None, {}),
        ({"code": "rm a"}, {}),
        ({"command": ["rm", 1]}, {}),
        ({"command": "rm a"}, {"tool": "PowerShell", "runtime": "claude-code"}),
        ({"cmd": "rm a", "shell": "pwsh"}, {"runtime": "codex"}),
        ({"cmd": "rm a"}, {"runtime": "codex", "project": "C:\\shop"}),
    ],
)
def test_a_call_without_a_line_in_bash_is_not_understood(ledger, arguments, call):
    assert tables(ledger, arguments, **call) == [[(1, False)], [], []]


def test_stopping_a_process_is_no_command_line(ledger):
    assert tables(ledger, {"shell_id": "1"}, tool="KillShell", runtime="claude-code") == [[], [], []]
