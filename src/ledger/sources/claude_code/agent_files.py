"""Reads agents' Markdown files, and finds the one that a child was made from."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from ledger.events import Authority, Definition
from ledger.sources.records import MISSHAPEN, Unreadable, as_name, describe

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n(.*))?", re.S)
_NAME = re.compile(r"""^name:[ \t]*["']?(.*?)["']?[ \t]*$""", re.M)
# Claude Code accepts a colon in an unquoted description, and YAML does not.
_BARE_DESCRIPTION = re.compile(r"""^description: +([^\s"'|>].*: .*)$""", re.M)
_TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")


def read_agent_file(path: Path) -> tuple[Definition, Authority]:
    """What a file declares. Raises `Unreadable` if it is damaged."""
    try:
        parts = _FRONT_MATTER.fullmatch(path.read_text("utf-8-sig"))
        if not parts:
            raise Unreadable(path, 1, "has no front matter")
        quoted = _BARE_DESCRIPTION.sub(
            lambda bare: f"description: {json.dumps(bare[1], ensure_ascii=False)}", parts[1]
        )
        settings = yaml.safe_load(quoted)
        definition = Definition(
            description=settings.get("description"),
            instructions=(parts[2] or "").strip() or None,
            model=None if settings.get("model") == "inherit" else settings.get("model"),
            path=str(path),
        )
        granted = _tools(settings.get("tools"))
        return definition, Authority(
            # A rule such as `Bash(git:*)` grants the tool, for some arguments.
            tools=granted and tuple(dict.fromkeys(tool.partition("(")[0] for tool in granted)),
            denied_tools=_tools(settings.get("disallowedTools")),
            label=as_name(settings.get("permissionMode")),
        )
    except OSError as error:
        raise Unreadable(path, None, describe(error)) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable(path, mark.line + 2 if mark else None, "its front matter is not YAML") from None
    except MISSHAPEN as error:
        raise Unreadable(path, None, describe(error)) from None


def _tools(listed: Any) -> tuple[str, ...] | None:
    if listed is None:
        return None
    return tuple(_TOOL.findall(listed if isinstance(listed, str) else ",".join(listed)))


def find_agent_file(name: str, project: str | None, config: Path | None) -> Path | None:
    """The project's file for this agent, else the user's. The name inside counts, not the file's."""
    folders = [Path(project, ".claude")] if project and Path(project).is_absolute() else []
    for folder in [*folders, config] if config else folders:
        try:
            if found := files_naming(name, sorted((folder / "agents").rglob("*.md"))):
                return found[0]
        except (OSError, ValueError):  # The project comes from a log, which may be another machine's.
            continue
    return None


def files_naming(name: str, paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.is_file() and _declared_name(path) == name]


def _declared_name(path: Path) -> str | None:
    """Read without YAML, so that one damaged file does not hide the others."""
    parts = _FRONT_MATTER.fullmatch(path.read_text("utf-8-sig", errors="replace"))
    named = _NAME.search(parts[1]) if parts else None
    return named[1] if named else None
