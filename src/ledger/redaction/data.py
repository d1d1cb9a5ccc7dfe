"""Reads the TOML files that hold the patterns."""

import re
import tomllib
from importlib.resources import files
from typing import Any


def load(file: str) -> dict[str, Any]:
    """A file's tables, with each `{{name}}` in their strings replaced by that one of its `fragments`."""
    data = tomllib.loads(files(__package__).joinpath(file).read_text("utf-8"))
    fragments = data.get("fragments", {})

    def expanded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: expanded(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(expanded, value))
        if isinstance(value, str) and "{{" in value:
            return re.sub(r"\{\{(\w+)\}\}", lambda found: expanded(fragments[found[1]]), value)
        return value

    return dict(expanded(data))
