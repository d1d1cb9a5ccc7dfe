"""The public surface equals its list. After a deliberate addition, write the list anew:

PYTHONPATH=tests .venv/bin/python tests/contract/test_public_surface.py > tests/contract/public_surface.txt
"""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import typer
from pydantic import BaseModel

import ledger
import ledger.a2a
from ledger.server import receiver
from ledger.server.app import create_app
from ledger_cli.app import app


def call(name, function):
    """Without annotations, whose spelling differs between versions of Python."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return f"{name}{inspect.Signature([each for each in bare if each.name not in ('self', 'cls')])}"


def is_ours(thing):
    return inspect.isclass(thing) and thing.__module__.startswith("ledger.")


def classes_in(hint):
    return (
        [hint] if is_ours(hint) else [found for part in typing.get_args(hint) for found in classes_in(part)]
    )


def fields_of(kind):
    if issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        return {field.name: field.type for field in dataclasses.fields(kind)}
    assigned = re.findall(r"\bself\.([a-z]\w*)(?:: .+)? = ", inspect.getsource(kind))
    return dict.fromkeys(assigned) | inspect.get_annotations(kind)


def returned_by(method):
    """A class that is imported on demand is named in quotes."""
    hint = method.__annotations__.get("return")
    return getattr(ledger, re.sub(r"list\[(.*)\]", r"\1", hint), None) if isinstance(hint, str) else hint


def members(kind, seen):
    """A class's fields and methods, then those of each class that these hand out."""
    if kind in seen:
        return
    seen.add(kind)
    fields = fields_of(kind)
    names = (name for base in reversed(kind.__mro__) if is_ours(base) for name in vars(base))
    own = {name: getattr(kind, name) for name in names if name[0] != "_" and name not in fields}
    methods = {name: member for name, member in own.items() if inspect.isroutine(member)}
    if attributes := [*fields, *(name for name in own if name not in (*methods, "model_config"))]:
        yield f"{kind.__name__}: {' '.join(attributes)}"
    yield from (call(f"{kind.__name__}.{name}", method) for name, method in methods.items())
    for hint in (*fields.values(), *(returned_by(method) for method in methods.values())):
        for handed_out in classes_in(hint):
            yield from members(handed_out, seen)


def python_names(module, seen):
    for name in module.__all__:
        thing, full = getattr(module, name), f"{module.__name__}.{name}"
        if is_ours(thing) and issubclass(thing, Exception):
            yield f"{full} < {thing.__base__.__name__}"
        elif is_ours(thing):
            yield full
            yield from members(thing, seen)
        else:
            yield call(full, thing) if inspect.isfunction(thing) else full


def commands(name, command):
    words = (
        word if word.startswith("-") else word.upper()
        for parameter in command.params
        for word in (*parameter.opts, *parameter.secondary_opts)
    )
    yield " ".join((name, *words))
    for below, each in sorted(getattr(command, "commands", {}).items()):
        yield from commands(f"{name} {below}", each)


def routes():
    yield from (
        f"{method} {route.path}" for route in receiver.router.routes for method in sorted(route.methods)
    )
    for path, methods in create_app(service=None, allowed_names=None).openapi()["paths"].items():
        for method, operation in methods.items():
            query = (each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
            yield " ".join((method.upper(), path, *query))


def surface():
    seen = set()
    return [
        *python_names(ledger, seen),
        *python_names(ledger.a2a, seen),
        call("LedgerPlugin", ledger.a2a.LedgerPlugin),
        *commands("ledger", typer.main.get_command(app)),
        *routes(),
    ]


def test_the_public_surface_is_the_one_that_was_promised():
    assert surface() == Path(__file__).with_name("public_surface.txt").read_text().splitlines()


def test_all_that_was_released_is_still_there():
    """released_surface.txt is the list of commit eeda053, and never changes. A line may only gain words."""

    def extends(now, then):
        rest = iter(now)
        return now[0] == then[0] and all(word in rest for word in then)

    def words(lines):
        return [re.findall(r"[^\s(),]+", line) for line in lines]

    today, released = surface(), Path(__file__).with_name("released_surface.txt").read_text().splitlines()
    assert [then for then in words(released) if not any(extends(now, then) for now in words(today))] == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
