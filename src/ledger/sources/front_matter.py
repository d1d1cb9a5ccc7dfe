"""Reads agents' Markdown files: settings in YAML between two `---` lines, and then the instructions."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import yaml

from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, decode_utf8, describe

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n(.*))?", re.S)
_NAME = re.compile(r"""^name:[ \t]*["']?(.*?)["']?[ \t]*$""", re.M)
BARE_DESCRIPTION = re.compile(r"""^description: +([^\s"'|>].*: .*)$""", re.M)
"""A colon in an unquoted description, which some runtimes accept and YAML does not."""


def read_front_matter(
    path: Path, *, bare_colons: bool = True, is_required: bool = True
) -> tuple[Record, str | None]:
    """A file's settings and instructions. Raises `Unreadable` if it is damaged."""
    try:
        if not (parts := _FRONT_MATTER.fullmatch(text := _read(path))):
            if is_required:
                raise Unreadable(path, 1, "has no front matter")
            return {}, text.strip() or None
        settings = yaml.safe_load(BARE_DESCRIPTION.sub(_quoted, parts[1]) if bare_colons else parts[1])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable(path, mark.line + 2 if mark else None, "its front matter is not YAML") from None
    except (OSError, *SHAPE_ERRORS) as error:
        raise Unreadable(path, None, describe(error)) from None
    if not isinstance(settings, dict):
        raise Unreadable(path, None, "its front matter holds no settings")
    return settings, (parts[2] or "").strip() or None


def front_matter(path: Path) -> str:
    """The front matter as text. It is not parsed, so that one damaged file does not hide the others."""
    parts = _FRONT_MATTER.fullmatch(_read(path, "replace"))
    return parts[1] if parts else ""


def declared_keys(path: Path) -> set[str]:
    with suppress(OSError):  # Reading it in full will report that.
        return set(re.findall(r"^([\w-]+) *:", front_matter(path), re.M))
    return set()


def declared_name(path: Path) -> str | None:
    named = _NAME.search(front_matter(path))
    return named[1] if named else None


def files_naming(name: str, paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.is_file() and declared_name(path) == name]


def _quoted(bare: re.Match[str]) -> str:
    return f"description: {json.dumps(bare[1], ensure_ascii=False)}"


def _read(path: Path, errors: str = "strict") -> str:
    return re.sub(r"\r\n?", "\n", decode_utf8(path.read_bytes(), errors))
