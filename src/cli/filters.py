"""The options that narrow a question to some tasks. Their names are those of `Scope`."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypedDict

import typer

from . import session
from .options import Since, Until

_Runtime = Annotated[str | None, typer.Option(metavar="NAME", help="Only this runtime, such as codex.")]
_Project = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT", help="Only projects whose path contains this text. Give . for the current folder."
    ),
]
_Person = Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's tasks.")]
_Agent = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only agents with this name or role, without their subagents."),
]
_AgentAndBelow = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only agents with this name or role, and their subagents."),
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
        filters = {name: _as_meant(name, arguments.pop(name, None)) for name in options}
        command(filters=filters, **arguments)

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def explain_no_match(
    home: Path | None, filters: Mapping[str, Any], task: str | None = None, *, below_agent: bool = False
) -> None:
    """Warn if the filters leave no task, and name the nearest values. Call it when an answer is empty."""
    if all(value is None for value in filters.values()):
        return

    from ledger.analytics.nearest import why_empty
    from ledger.chain.scope import Scope

    from .views.filters import warn_of_empty_scope

    with session.log_and_engine(home) as (log, engine):
        empty = why_empty(log, engine, Scope(task=task, **filters), below_agent=below_agent)
    if empty:
        warn_of_empty_scope(empty)


def _as_meant(name: str, value: object) -> object:
    from ledger.chain.scope import project_filter

    if not isinstance(value, str):
        return value
    text = value.strip() or value  # An empty filter would let every project pass.
    return project_filter(text) if name == "project" else text
