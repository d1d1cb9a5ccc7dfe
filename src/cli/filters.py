"""The options that narrow a question to some tasks. Their names are those of `Scope`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypedDict

import typer

from .options import Since, Until

_Runtime = Annotated[str | None, typer.Option(metavar="NAME", help="Only this runtime, such as codex.")]
_Project = Annotated[str | None, typer.Option(metavar="TEXT", help="Only projects whose path has this text.")]
_Person = Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's tasks.")]
_Agent = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only agents of this name or role, not the tasks below them."),
]
_AgentAndBelow = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only agents of this name or role, and the tasks below them."),
]


class Filters(TypedDict):
    """The filter options of commands that list or export tasks."""

    since: Since
    until: Until
    runtime: _Runtime
    agent: _Agent
    project: _Project
    person: _Person


class FindingFilters(TypedDict):
    """The filter options of commands that work on findings.

    A late answer is found on the child that gave it, so here `--agent` also selects the agent's children.
    """

    since: Since
    until: Until
    runtime: _Runtime
    agent: _AgentAndBelow
    project: _Project


class AuditFilters(FindingFilters):
    """The filter options of `audit` and `report`."""

    person: _Person


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Expand a command's `filters` parameter into one option for each key. Typer has no option groups."""
    signature = inspect.signature(command)
    options = signature.parameters["filters"].annotation.__annotations__
    parameters: list[inspect.Parameter] = []
    for each in signature.parameters.values():
        if each.name == "filters":
            parameters += (
                each.replace(name=name, annotation=options[name], default=None) for name in options
            )
        else:
            parameters.append(each)

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        filters = {name: arguments.pop(name, None) for name in options}
        command(filters=filters, **arguments)

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper
