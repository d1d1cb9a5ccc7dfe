"""Reads agent TOML files, and finds the one that a child was made from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger.events import Definition
from ledger.sources.reader import Remark
from ledger.sources.records import MISSHAPEN, Unreadable, describe, read_toml
from ledger.sources.transcript.definitions import Agent, definition_among, imported_namesakes
from ledger.sources.transcript.items import Described, Place
from ledger.sources.vibe.authority import declared_authority


def read_agent_file(path: Path) -> Agent | None:
    """What a file declares, or None if it defines no Vibe subagent. Raises `Unreadable` if damaged."""
    settings = read_toml(path)
    try:
        if settings.get("agent_type") != "subagent":
            return None
        definition = Definition(
            description=settings.get("description"),
            instructions=settings.get("instructions"),
            model=settings.get("active_model"),
            path=str(path),
        )
        return definition, declared_authority(settings)
    except MISSHAPEN as error:
        raise Unreadable(path, None, describe(error)) from None


def define(
    imported: Sequence[Path], role: str, *, session: Path, project: str | None, ran_with: str | None = None
) -> Iterator[Described | Remark]:
    """Describe a child by the file of its role, unless there is doubt that it is the right one."""
    paths = [path for path in own_agent_files(role, session, project) if read_agent_file(path)]
    namesakes = (path for path in imported if path.stem == role and read_agent_file(path))
    paths = paths or imported_namesakes(namesakes, session, project, ".vibe")
    return definition_among(paths, read_agent_file, "agent file", lambda path: Place(path).then(1), ran_with)


def own_agent_files(role: str, session: Path, project: str | None) -> Iterator[Path]:
    """The files for a role in the places where Vibe looks, in its order."""
    folders = [Path(project, ".vibe", "agents")] if project and Path(project).is_absolute() else []
    folders += [above.parents[1] / "agents" for above in session.parents if above.match("logs/session")]
    name = f"{role}.toml"
    return (folder / name for folder in folders if _holds(folder, name))


def _holds(folder: Path, name: str) -> bool:
    """Both come from a log, which may have been written on another machine or by another user."""
    try:
        return "/" not in name and (folder / name).is_file()
    except OSError:
        return False
