"""Events as JSON Lines, for writers in other languages."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import IO, Any, get_args

from pydantic import TypeAdapter, ValidationError

from ledger.errors import InvalidEvent
from ledger.events.event import Event
from ledger.events.fields import ID_PATTERN
from ledger.events.kinds import OWN_EVENTS, AnyEvent
from ledger.limits import MAX_EVENT_BYTES, MAX_INTEGER_DIGITS, MAX_NESTING
from ledger.text import decode, decode_lines

_ONE_A_LINE = "an event is one JSON object on a line of its own"

WRITABLE_KINDS: dict[str, type[Event]] = {
    model.model_fields["kind"].default: model for model in get_args(get_args(AnyEvent)[0])
}
KINDS = WRITABLE_KINDS | {model.model_fields["kind"].default: model for model in OWN_EVENTS}


Placed = tuple[str, Event]
"""An event and where it stood, such as "line 3"."""


def read_events(stream: IO[bytes]) -> Iterator[Placed]:
    """The events of JSON Lines. The first bad line raises, naming line, field and cause."""
    with _decoding(), closing(decode_lines(stream, MAX_EVENT_BYTES + 1)) as lines:
        for number, line in enumerate(lines, 1):
            with _at(place := f"line {number}"), _decoding():
                if len(line.encode()) > MAX_EVENT_BYTES:
                    raise InvalidEvent(f"is longer than the limit of {MAX_EVENT_BYTES >> 20} MiB")
                if text := line.removeprefix("\ufeff").strip():  # Files joined with `cat` keep their BOMs.
                    yield place, parse_event(parse_json(text))


def read_batch(data: bytes) -> Iterator[Placed]:
    """The events of a JSON array, or of JSON Lines."""
    if not re.match(rb"(?:\xef\xbb\xbf)?\s*\[", data):
        yield from read_events(io.BytesIO(data))
        return
    with _decoding():
        array = parse_json(decode(data))
    for number, fields in enumerate(array, 1):
        with _at(place := f"event {number}"):
            yield place, parse_event(fields)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:  # At a byte that `decode_lines` could not decode.
        raise InvalidEvent(f"byte {len(error.object[: error.start].encode()) + 1} is not UTF-8") from None
    except UnicodeDecodeError as error:
        raise InvalidEvent(f"the input is not {error.encoding.upper()}: {error.reason}") from None


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidEvent as error:
        raise InvalidEvent(f"{place}: {error}") from None


def parse_event(fields: object) -> Event:
    if not isinstance(fields, dict):
        raise InvalidEvent(_ONE_A_LINE)
    kind = fields.get("kind")
    if not isinstance(kind, str) or kind not in WRITABLE_KINDS:
        unfit = "is only for the ledger itself" if str(kind) in KINDS else "is unknown"
        cause = "is missing" if kind is None else f"{kind!r:.80} {unfit}"
        raise InvalidEvent(f"kind: {cause}; use one of {', '.join(WRITABLE_KINDS)}")
    try:
        return WRITABLE_KINDS[kind].model_validate(fields)
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None


@contextmanager
def validating() -> Iterator[None]:
    """Turns Pydantic's error into InvalidEvent, with the field and the cause."""
    try:
        yield
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None


def explain(error: ValidationError) -> str:
    """Name each wrong field and why, without repeating a value that may be huge or secret."""
    causes = []
    for problem in error.errors(include_input=False):
        if problem["type"] != "default_factory_not_called":
            cause = _PLAIN_CAUSES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
            if problem.get("ctx", {}).get("pattern") == ID_PATTERN:
                cause = "an id has only letters, digits and _.:/@#=+- and begins with a letter, a digit or _"
            field = ".".join(map(str, problem["loc"]))
            causes.append(f"{field}: {cause}" if field else cause)
    return "; ".join(causes)


_PLAIN_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a known field",
    "timezone_aware": 'needs a time zone, such as "Z" or "+02:00"',
    "tuple_type": "should be a list",
    "model_type": "should be an object",
    "string_unicode": "holds a lone surrogate, which text may and a name may not",
}


@cache
def json_schema() -> dict[str, Any]:
    schema = TypeAdapter(AnyEvent).json_schema()
    for model in WRITABLE_KINDS.values():
        schema["$defs"][model.__name__]["required"].insert(0, "kind")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Ledger event", **schema}


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InvalidEvent(f"not JSON: {error.msg} (column {error.colno}); {_ONE_A_LINE}") from None
    except RecursionError:
        raise InvalidEvent(f"is nested more than {MAX_NESTING} levels deep") from None
    except ValueError:
        raise InvalidEvent(f"holds an integer of more than {MAX_INTEGER_DIGITS} digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a repeated key, which would silently lose a value."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InvalidEvent(f"{name:.80}: is given twice")
        fields[name] = value
    return fields
