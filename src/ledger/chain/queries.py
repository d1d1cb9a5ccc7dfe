"""Loads the SQL of queries/, and orders views by the dependencies that they state."""

import re
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

FOLDER = Path(import_module("ledger_queries").__path__[0])

_NEEDS = re.compile(r"^-- needs: (.*)$", re.MULTILINE)


@cache
def query(name: str) -> str:
    """The text of one file, such as "views/results"."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def queries_in(folder: str) -> dict[str, str]:
    names = sorted(file.name for file in (FOLDER / folder).iterdir())
    stems = (name.removesuffix(".sql") for name in names if name.endswith(".sql"))
    return {stem: query(f"{folder}/{stem}") for stem in stems}


def needs(sql: str) -> list[str]:
    """The views and facts that a query reads, from its line `-- needs: a, b`."""
    return [name for line in _NEEDS.findall(sql) for name in line.split(", ")]


@cache
def in_dependency_order(folder: str) -> tuple[str, ...]:
    """The names of a folder's queries, each after those of the folder that it needs."""
    graph = {name: needs(sql) for name, sql in queries_in(folder).items()}
    return tuple(name for name in TopologicalSorter(graph).static_order() if name in graph)
