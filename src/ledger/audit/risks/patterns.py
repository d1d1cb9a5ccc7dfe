"""Loads patterns.toml."""

import re
import tomllib
from fnmatch import translate
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def patterns() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "patterns.toml").read_text("utf-8"))


@cache
def names(section: str, key: str) -> frozenset[str]:
    """One of the lists."""
    return frozenset(patterns()[section][key].split())


def fits(name: str, section: str, key: str) -> bool:
    """Whether a name fits one of a list's patterns."""
    return bool(_expression(section, key).match(name))


@cache
def _expression(section: str, key: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, sorted(names(section, key)))))
