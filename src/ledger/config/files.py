"""Reads the TOML files that users write."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from ledger.errors import InvalidSettings
from ledger.events.fields import Model
from ledger.events.parsing import explain
from ledger.files import read_text

M = TypeVar("M", bound=Model)


def read_toml(model: type[M], path: Path) -> M:
    return parse_toml(model, path, read_text(path))


def parse_toml(model: type[M], path: Path, text: str) -> M:
    try:
        return model.model_validate(tomllib.loads(text), context={"folder": path.parent})
    except ValidationError as error:
        raise InvalidSettings(f"{path}: {explain(error)}") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidSettings(f"{path} is not TOML: {error}") from None
