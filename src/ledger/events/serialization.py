"""Divides an event into structure, which is hashed for ever, and content, which can be erased."""

from datetime import datetime
from functools import cache
from typing import Any

from ledger.entry_fields import Fields, format_time
from ledger.events.fields import Mixed, Model, Structure

_PLAIN = (str, int, dict, list)  # Asking Pydantic whether these are models would cost more than the rest.


def divide(model: Model) -> tuple[Fields, Fields]:
    """Return structure and content as JSON values. A field that is None is in neither."""
    structure: Fields = {}
    content: Fields = {}
    marks = _marks(type(model))
    for name, value in vars(model).items():
        if value is None:
            continue
        mark = marks[name]
        if mark is Mixed:
            structure[name], inner = divide(value)
            if inner:
                content[name] = inner
        else:
            (structure if mark else content)[name] = value if type(value) is str else _as_json(value)
    return structure, content


def as_fields(model: Model) -> Fields:
    """A model as JSON values. Pydantic's own JSON mode refuses lone surrogates."""
    return {name: _as_json(value) for name, value in vars(model).items() if value is not None}


def _as_json(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, datetime):
        return format_time(value)
    return as_fields(value) if isinstance(value, Model) else value


@cache
def _marks(model: type[Model]) -> dict[str, type | None]:
    return {
        name: next((mark for mark in (Structure, Mixed) if mark in field.metadata), None)
        for name, field in model.model_fields.items()
    }
