"""Turns what Python programs pass around into JSON values, losing as little as possible."""

import base64
import dataclasses
import math
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from os import PathLike
from typing import Any

from pydantic import BaseModel

from ledger.errors import InvalidEvent
from ledger.events.limits import MAX_NESTING


def as_json(value: object, containers: tuple[int, ...] = ()) -> Any:
    """`containers` identifies the values that this one lies in."""
    if len(containers) > MAX_NESTING:
        raise InvalidEvent(f"a value is nested more than {MAX_NESTING} levels deep")
    if id(value) in containers:
        return f"<the enclosing {type(value).__name__}>"
    containers, value = (*containers, id(value)), _unwrapped(value)
    if isinstance(value, Mapping):
        if len(set(map(str, value))) == len(value):
            return {str(key): as_json(member, containers) for key, member in value.items()}
        value = list(value.items())  # As text, the keys 1 and "1" would overwrite each other.
    if isinstance(value, list | tuple | set | frozenset):
        return [as_json(member, containers) for member in value]
    return _scalar(value)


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
