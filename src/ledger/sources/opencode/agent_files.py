"""Reads the definitions of opencode's agents, which it merges from Markdown files and `opencode.json`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.git import repository_root
from ledger.sources.folders import folders_up_to, local_folder
from ledger.sources.front_matter import read_front_matter
from ledger.sources.opencode.sessions import RUNTIME, databases
from ledger.sources.reader import Diagnostic
from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, describe, lookup, read_commented_json
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.definitions import Agent, definition_among, imported_candidates, is_local
from ledger.sources.transcript.items import Described, Place

FOLDERS = tuple(f"{owner}/{name}" for owner in ("opencode", ".opencode") for name in ("agents", "agent"))
EDITING_TOOLS = runtimes()[RUNTIME].tools["write"]
"""The tools that the permission `edit` governs."""
_SETTINGS = ("opencode.json", "opencode.jsonc")


def config_folder(home: Path, environment: Mapping[str, str]) -> Path:
    return Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "opencode").expanduser()


def is_agent_file(path: Path) -> bool:
    return path.suffix == ".md" and any(map(path.parent.match, FOLDERS))


def define(
    database: Path, project: str | None, imported: Sequence[Path], role: str
) -> Iterator[Described | Diagnostic]:
    if agent := find_agent(role, project, database):
        return definition_among([Path(agent[0].path or "")], lambda _: agent, "agent file", Place)
    named = () if is_local(project) else (path for path in imported if path.stem == role)
    paths = imported_candidates(named, database, project, ".opencode")
    return definition_among(paths, lambda path: as_agent(read_settings(path), path), "agent file", Place)


def find_agent(role: str, project: str | None, database: Path) -> Agent | None:
    """The agent as all its files define it together. Its path is that of the one that wins."""
    merged: Record = {}
    last = None
    for path in filter(os.path.isfile, _layers(role, project, database)):
        settings = (
            read_settings(path) if path.suffix == ".md" else lookup(read_commented_json(path), "agent", role)
        )
        if settings:
            merged, last = _merged(merged, settings), path
    return as_agent(merged, last) if last else None


def read_settings(path: Path) -> Record:
    settings, body = read_front_matter(path, is_required=False)
    return settings | {"prompt": body}


def as_agent(settings: Record, path: Path) -> Agent:
    try:
        definition = Definition(
            description=settings.get("description"),
            instructions=settings.get("prompt"),
            model=settings.get("model"),
            path=str(path),
        )
        return definition, _authority(permissions(settings))
    except SHAPE_ERRORS as error:
        raise Unreadable(path, None, describe(error)) from None


def permissions(settings: Record) -> dict[str, dict[str, str]]:
    """For each permission, the action by pattern. A later rule wins. `tools` is the former spelling."""
    rules = {
        "edit" if tool in EDITING_TOOLS else tool: "allow" if is_on else "deny"
        for tool, is_on in (settings.get("tools") or {}).items()
    }
    stated = settings.get("permission") or {}
    rules |= {"*": stated} if isinstance(stated, str) else stated
    return {name: {"*": rule} if isinstance(rule, str) else dict(rule) for name, rule in rules.items()}


def _authority(rules: dict[str, dict[str, str]]) -> Authority:
    """opencode removes a tool if the last rule for it denies every argument."""

    def is_removed(tool: str) -> bool:
        name = "edit" if tool in EDITING_TOOLS else "read" if "_mcp_resource" in tool else tool
        fitting = [rule for key, each in rules.items() if fnmatchcase(name, key) for rule in each.items()]
        return fitting[-1:] == [("*", "deny")]

    named = dict.fromkeys([*runtimes()[RUNTIME].effects, *(name for name in rules if "_" in name)])
    tools = [tool for tool in named if tool not in ("invalid", "external_directory", "doom_loop")]
    if rules.get("*") == {"*": "deny"}:
        return Authority(tools=tuple(tool for tool in tools if not is_removed(tool)))
    # A pattern that a later rule opens again in part would deny too much.
    opened = [tool for tool in tools if not is_removed(tool)]
    denied = (
        tool for tool in filter(is_removed, tools) if not any(fnmatchcase(each, tool) for each in opened)
    )
    return Authority(denied_tools=tuple(denied) or None)


def _layers(role: str, project: str | None, database: Path) -> list[Path]:
    """The files that may define an agent. A later one overrides an earlier one."""
    if ".." in role.split("/") or role.startswith("/"):
        return []
    folder = local_folder(project) if is_local(project) else None
    above = folders_up_to(folder, repository_root(folder) or folder)[::-1] if folder else []
    user = _user_folders(database)
    layers = [each / name for each in (*user, *above) for name in _SETTINGS]
    for each in (*user, *(each / ".opencode" for each in above)):
        layers += [each / name for name in _SETTINGS if each not in user]
        layers += [each / name / f"{role}.md" for name in ("agent", "agents")]
    return layers


def _user_folders(database: Path) -> list[Path]:
    """The settings of the user who wrote the database: this one's, or those in a copy of a home."""
    if database in map(Path.resolve, databases(Path.home(), os.environ)):
        return [config_folder(Path.home(), os.environ)]
    return [config_folder(database.parents[3], {})] if database.match(".local/share/opencode/*") else []


def _merged(base: object, over: object) -> Record:
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in over.items() if isinstance(over, dict) else ():
        merged[key] = _merged(merged.get(key), value) if isinstance(value, dict) else value
    return merged
