"""Says in plain words what is wrong with a request's address or parameters, for every route."""

import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from starlette.exceptions import HTTPException

Problem = Mapping[str, Any]
"""One of Pydantic's errors."""

_CHARACTERS_QUOTED = 80
_TIME = "a time with its zone, such as 2026-01-31T09:00:00Z"
# By the beginning of Pydantic's name for the error. The first that fits counts.
_EXPECTED = {
    "int_": "a whole number",
    "float_": "a number",
    "bool_": "true or false",
    "datetime_": _TIME,
    "timezone_": _TIME,
    "date_": "a date, such as 2026-01-31",
    "greater_than_equal": "{ge} or more",
    "greater_than": "more than {gt}",
    "less_than_equal": "{le} or less",
    "less_than": "less than {lt}",
    "string_too_long": "at most {max_length} characters long",
    "string_too_short": "at least {min_length} characters long",
}


def explain_parameters(problems: Iterable[Problem]) -> str:
    """One sentence for each wrong parameter. One that may have several types has a problem for each."""
    by_name: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        where, name = (*problem["loc"], "")[:2]
        place = "the address" if where in ("path", "query") else "the request"
        by_name.setdefault((place, name), []).append(problem)
    return " ".join(
        f"In {place}, “{name}” {_fault(each)}." if name else f"In {place}, something {_fault(each)}."
        for (place, name), each in by_name.items()
    )


def explain_address(request: Request, error: HTTPException) -> str:
    """Why no route took the request."""
    address = _quoted(request.url.path)
    if error.status_code == HTTPStatus.NOT_FOUND:
        return f"there is nothing at {address}"
    if error.status_code != HTTPStatus.METHOD_NOT_ALLOWED:
        return f"the request for {address} was refused: {error.detail}"
    if request.method == "GET":
        return f"{address} only takes what a form or a program sends, and has nothing to show"
    return f"{address} does not take a {request.method} request"


def _fault(problems: list[Problem]) -> str:
    first = problems[0]
    if first["type"] == "missing":
        return "is missing"
    if first["type"] == "extra_forbidden":
        return "is not known"
    given = _quoted(str(first.get("input", "")))
    if first["type"] == "value_error":  # The words are ours.
        return f"cannot be {given}: {first['msg'].removeprefix('Value error, ').rstrip('.')}"
    expected = " or ".join(dict.fromkeys(filter(None, map(_expected, problems))))
    return f"must be {expected}, not {given}" if expected else f"cannot be {given}"


def _expected(problem: Problem) -> str | None:
    details = problem.get("ctx", {})
    if problem["type"] in ("literal_error", "enum"):
        choices = list(filter(None, re.split(", | or ", details["expected"].replace("'", ""))))
        return " or ".join(filter(None, (", ".join(choices[:-1]), *choices[-1:])))
    fitting = (words for start, words in _EXPECTED.items() if problem["type"].startswith(start))
    return next(fitting, "").format_map(details)


def _quoted(text: str) -> str:
    return f"“{text[:_CHARACTERS_QUOTED]}{'…' * (len(text) > _CHARACTERS_QUOTED)}”"
