"""Reads the TOML files that users write."""

import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar, get_args, get_origin

from pydantic import ValidationError

from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidSettings
from ledger.events.fields import Model
from ledger.events.parsing import explain
from ledger.files import read_text

M = TypeVar("M", bound=Model)

_SLIPS = {
    r"^\s*(```|~~~)": "Leave out the lines with ```",
    r"\r": "Save it with LF or CRLF at the ends of lines",
    r"[\u201c\u201d\u201e\u2018\u2019]": 'Use straight quotation marks (")',
    r"[\u00a0\u200b\u202f\ufeff]": "The line has a no-break or invisible space; type it again",
    r'"[^"]*\\': "A text with backslashes goes in 'single quotes'",
    r"=\s*(True|False|TRUE|FALSE|yes|no)\s*$": "Write true or false",
    r"=\s*\[?\s*[A-Za-z/~*]": 'Text goes in "quotation marks"',
    r"^\s*(\{|---|[\w\"-]+\s*:)": "TOML has key = value lines under [sections], unlike JSON and YAML",
}


def read_toml(model: type[M], path: Path) -> M:
    return parse_toml(model, path, read_text(path))


def parse_toml(model: type[M], path: Path, text: str) -> M:
    try:
        return model.model_validate(tomllib.loads(text), context={"folder": path.parent})
    except ValidationError as error:
        raise InvalidSettings(f"{path}: {explain(error)}{_nearest_keys(model, error)}") from None
    except tomllib.TOMLDecodeError as error:
        cause = what_it_is(path) or f"{error}{_usual_slip(text, error)}"
        raise InvalidSettings(f"{path} is not TOML: {cause}") from None


def _usual_slip(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Advice for the line that the parser stopped at. The line is not repeated: it may hold a secret."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    return next((f". {advice}" for slip, advice in _SLIPS.items() if re.search(slip, line)), "")


def _nearest_keys(model: type[Model], error: ValidationError) -> str:
    """Advice for the first unknown key: the key that it resembles, or the section that it belongs in."""
    unknown = next((each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"), None)
    if unknown is None:
        return ""
    keys = dict(_keys(model))
    close = get_close_matches(str(unknown[-1]).lower(), keys, n=1)
    return f". Did you mean {keys[close[0]]}?" if close else ""


def _keys(model: type[Model], section: str = "") -> Iterator[tuple[str, str]]:
    """Each key of the file, by itself and with its section."""
    for name, field in model.model_fields.items():
        yield name, f"{name} under [{section}]" if section else name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Model):
                yield from _keys(inner, f"{name}.NAME" if get_origin(field.annotation) is dict else name)
