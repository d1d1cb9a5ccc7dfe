"""Parses the command lines of tool calls, and gives SQL what they run and write."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from ledger import paths, shell
from ledger.chain.queries import query
from ledger.chain.table_writer import TableWriter
from ledger.chain.warehouse import Views
from ledger.sources.runtimes import Runtime, runtimes
from ledger.store import cancellation

_NOT_READ = shell.Script((), understood=False)
_FILE_URL = re.compile(r"file://(?:/(?=[A-Za-z]:))?(.*)", re.DOTALL)


class ShellCall(NamedTuple):
    """A call that executes, with its command line parsed."""

    position: int
    task: str
    project: str | None
    script: shell.Script
    writes: list[shell.Write]
    keeps_folder: bool
    """Whether the task's next line may start where this one ends."""


def add_shell_tables(views: Views) -> None:
    """Adds `shell_calls`, `shell_commands` and `shell_writes`, unless they are there.

    queries/schema/shell.sql describes them.
    """
    if not views.rows("FROM duckdb_tables() WHERE table_name = 'shell_calls'"):
        deque(filling_shell_tables(views), maxlen=0)


def filling_shell_tables(views: Views) -> Iterator[ShellCall]:
    """Makes the tables anew, and yields each call on the way, by task and in order."""
    views.connection.execute(query("schema/shell"))
    with (
        TableWriter(views.connection, "shell_calls") as calls,
        TableWriter(views.connection, "shell_commands") as commands,
        TableWriter(views.connection, "shell_writes") as writes,
    ):
        for call in _calls(views):
            calls.add(call.position, call.script.understood)
            places = {command: place for place, command in enumerate(call.script.commands)}
            for each, place in places.items():
                commands.add(call.position, place, each.program, each.subcommand, each.arguments, each.folder)
            for write in call.writes:
                place = places[write.command]
                writes.add(call.position, place, write.target, write.action, write.source, write.text)
            yield call


def _calls(views: Views) -> Iterator[ShellCall]:
    for call in views.rows(query("questions/executions")):
        cancellation.check()
        runtime = runtimes().get(call["runtime"])
        if not (runtime and call["tool"] in runtime.tools_without_commands):
            script = _script(call, runtime)
            writes, keeps_folder = [*shell.writes_of(script)], bool(runtime and runtime.keeps_folder)
            yield ShellCall(call["position"], call["task"], call["project"], script, writes, keeps_folder)


def _script(call: dict[str, Any], runtime: Runtime | None) -> shell.Script:
    try:
        arguments = orjson.loads(call["arguments"] or "null")
    except orjson.JSONDecodeError:  # Nested too deeply, or a number that is too large.
        return _NOT_READ
    named = arguments if isinstance(arguments, dict) else {}
    known = [runtime] if runtime and runtime.command_arguments else runtimes().values()
    given = (named[name] for each in known for name in each.command_arguments if name in named)
    command = next(given, arguments)
    folders = (named.get(name) for each in known for name in each.folder_arguments)
    folder = _as_path(next((each for each in folders if isinstance(each, str)), "."))
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shell.parse(command, folder)
    if isinstance(command, str) and _is_bash(call, named.get("shell"), runtime):
        return shell.parse(command, folder)
    return _NOT_READ


def _is_bash(call: dict[str, Any], named_shell: object, runtime: Runtime | None) -> bool:
    if any(call["tool"] in each.tools_in_other_languages for each in runtimes().values()):
        return False
    if isinstance(named_shell, str):
        return shell.is_like_bash(named_shell)
    return not (runtime and runtime.powershell_on_windows and paths.is_windows(call["project"] or ""))


def _as_path(folder: str) -> str:
    if url := _FILE_URL.fullmatch(folder):
        folder = unquote(url[1])
    return paths.with_slashes(folder) if paths.is_windows(folder) else folder
