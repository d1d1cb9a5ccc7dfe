"""The types of event fields, and the mark that decides whether a field can ever be erased."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from ledger.events.descriptions import describe_fields
from ledger.limits import MAX_ENTRY_INTEGER, MAX_INTEGER_DIGITS, MAX_NAME_LENGTH, MAX_NESTING

ID_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_.:/@#=+-]*$"
_INTEGER_LIMIT = 10**MAX_INTEGER_DIGITS


class Model(BaseModel):
    """The base of the ledger's Pydantic models: frozen, and with no unknown fields."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, json_schema_extra=describe_fields
    )


class Structure:
    """Marks a field as part of the hashed entry, for ever. Unmarked fields go to the erasable payload."""


class Mixed:
    """Marks a field that holds a model whose own fields are divided between entry and payload."""


def check_json(value: Any) -> Any:
    """Accept exactly what JSON can carry and give back unchanged."""
    level, depth = _members(value), 1
    while level:
        if depth > MAX_NESTING:
            raise ValueError(f"is nested more than {MAX_NESTING} levels deep")
        level, depth = [member for item in level for member in _members(item)], depth + 1
    return value


def _members(value: Any) -> Any:
    match value:
        case str() | None:
            return ()
        case dict() if all(isinstance(key, str) for key in value):
            return value.values()
        case list():
            return value
        case int() if abs(value) >= _INTEGER_LIMIT:
            raise ValueError(f"holds an integer of more than {MAX_INTEGER_DIGITS} digits")
        case float() if not math.isfinite(value):
            raise ValueError("holds a number that is not finite")
        case int() | float():
            return ()
    raise ValueError(f"holds a {type(value).__name__} that JSON cannot carry")


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("lies outside the years 1 to 9999") from None


def _as_sequence(order: object) -> object:
    return (order,) if isinstance(order, int) else order


Id = Annotated[str, Field(pattern=ID_PATTERN, max_length=MAX_NAME_LENGTH)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Count = Annotated[int, Field(ge=0, le=MAX_ENTRY_INTEGER, strict=True)]
Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Json = Annotated[Any, AfterValidator(check_json)]
_Steps = Annotated[tuple[Count, ...], Field(min_length=1, max_length=8)]
Order = Annotated[_Steps, BeforeValidator(_as_sequence, json_schema_input_type=Count | _Steps)]
