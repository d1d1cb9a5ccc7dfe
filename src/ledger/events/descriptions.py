"""Puts the docstring below each field into a model's JSON Schema.

Pydantic's `use_attribute_docstrings` would read the source as each class is defined, in every process.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    ours = [each for each in reversed(model.__mro__) if each.__module__.startswith("ledger.")]
    for name, description in dict(pair for each in ours for pair in _docstrings(each)).items():
        if name in schema["properties"]:
            schema["properties"][name]["description"] = description


def _docstrings(model: type) -> Iterator[tuple[str, str]]:
    for statements in pairwise(_class_bodies(model.__module__).get(model.__name__, ())):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)


@cache
def _class_bodies(module: str) -> dict[str, list[ast.stmt]]:
    try:
        source = inspect.getsource(sys.modules[module])
    except OSError:  # It was installed without its source.
        return {}
    return {node.name: node.body for node in ast.parse(source).body if isinstance(node, ast.ClassDef)}
