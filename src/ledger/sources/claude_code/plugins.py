"""Finds the agent files of the plugins that are installed for Claude Code."""

from collections.abc import Iterator
from pathlib import Path

from ledger.sources.records import Record, read_json


def plugin_agents(plugin: str, project: Path | None, config: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each agent file of the plugins of this name, with the subfolders that are part of its agent's name."""
    for key, folder in _installed(project, config):
        path = folder / ".claude-plugin" / "plugin.json"
        manifest: Record = read_json(path) if path.is_file() else {}
        if manifest.get("name", key.partition("@")[0]) != plugin:
            continue
        listed = manifest.get("agents", "agents")
        for place in (folder / each for each in ([listed] if isinstance(listed, str) else listed)):
            if place.is_file():
                yield place, ()
            for file in sorted(place.rglob("*.md")):
                yield file, file.relative_to(place).parts[:-1]


def _installed(project: Path | None, config: Path) -> Iterator[tuple[str, Path]]:
    """The key and the folder of each plugin that is installed for the user or for this project."""
    registry = config / "plugins" / "installed_plugins.json"
    for key, entry in read_json(registry)["plugins"].items() if registry.is_file() else ():
        for installed in entry if isinstance(entry, list) else [entry]:
            only_for = installed.get("projectPath")
            if not only_for or (project and project.is_relative_to(only_for)):
                # The configuration folder may have been copied from elsewhere.
                _, in_cache, rest = installed["installPath"].replace("\\", "/").partition("/plugins/cache/")
                yield key, config / "plugins" / "cache" / rest if in_cache else Path(installed["installPath"])
