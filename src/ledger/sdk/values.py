"""Turns what Python programs pass around into JSON values, losing as little as possible."""

import base64
import dataclasses
import math
import sys
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from os import PathLike
from typing import Any

from pydantic import BaseModel

from ledger.errors import InvalidEvent
from ledger.events.fields import Model
from ledger.limits import MAX_NESTING

_PLAIN = {str, int, bool, type(None)}


def as_json(value: object, max_parts: float = math.inf) -> Any:
    """A deep copy of the value as JSON values, which later changes to the original do not affect."""
    try:
        return _Copier(max_parts).copy(value, ())
    except InvalidEvent:
        raise
    except Exception as error:
        raise InvalidEvent(f"reading a value raised {type(error).__name__}") from error


class _Copier:
    """Copies one value, within limits on its depth and its number of parts."""

    def __init__(self, max_parts: float) -> None:
        self._max_parts, self._parts = max_parts, 0

    def copy(self, value: object, containers: tuple[int, ...]) -> Any:
        """Copy a value that other threads may be changing. `containers` has its enclosing values' ids."""
        if len(containers) > MAX_NESTING:
            raise InvalidEvent(f"a value is nested more than {MAX_NESTING} levels deep")
        if type(value) in _PLAIN:
            return value
        if id(value) in containers:
            return f"<the enclosing {type(value).__name__}>"
        containers, value = (*containers, id(value)), _unwrapped(value)
        if not isinstance(value, Mapping | list | tuple | set | frozenset):
            return _scalar(value)
        self._parts += len(value)
        if self._parts > self._max_parts:
            raise InvalidEvent(f"a value has more than {self._max_parts:,} parts")
        if isinstance(value, Mapping):
            value = list(dict(value).items())
            named = {str(key): member for key, member in value}
            if len(named) == len(value):  # Else, as text, the keys 1 and "1" would overwrite each other.
                return {name: self.copy(member, containers) for name, member in named.items()}
        return [self.copy(member, containers) for member in tuple(value)]


def size_of(value: object) -> int:
    """Roughly the memory that events or JSON values take, in bytes."""
    match value:
        case Model():
            return 64 * len(vars(value)) + sum(map(size_of, filter(None, vars(value).values())))
        case dict():
            return sys.getsizeof(value) + sum(map(size_of, (*value, *value.values())))
        case list() | tuple():
            return sys.getsizeof(value) + sum(map(size_of, value))
    return sys.getsizeof(value)


def _unwrapped(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def _scalar(value: object) -> Any:
    match value:
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case str() | int() | None:
            return value
        case bytes() | bytearray():
            return {"base64": base64.b64encode(value).decode()}
        case date() | time():
            return value.isoformat()
        case PathLike():
            return str(value)
    try:
        return repr(value)
    except Exception:  # That is no reason to fail a tool that worked.
        return object.__repr__(value)
