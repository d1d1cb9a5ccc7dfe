"""Spares a process the work that its one command does not need."""

import atexit
import gc

import typer

# Most of their time goes into loading libraries, which makes many objects and next to no garbage.
_BRIEF = ("trace", "tasks", "show")


def prepare_to_run(app: typer.Typer, arguments: list[str]) -> None:
    name = next(iter(arguments), None)
    # Typer would inspect the options of every command before it runs one.
    if named := [command for command in app.registered_commands if command.name == name]:
        app.registered_commands, app.registered_groups = named, []
    if name in _BRIEF:
        gc.disable()
    atexit.register(gc.freeze)  # Python would search all objects for cycles once more, just before it exits.
