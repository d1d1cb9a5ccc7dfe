"""Reads agent TOML files, and finds the one that a child was made from."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path

from ledger.events import Authority, Definition, TaskDescribed
from ledger.sources.folders import local_folder
from ledger.sources.reader import Caveat, Reading
from ledger.sources.records import MISSHAPEN, Unreadable, describe, read_toml
from ledger.sources.vibe.authority import declared_authority
from ledger.sources.vibe.settings import agent_paths, log_folders, user_folder
from ledger.sources.vibe.task import Place, Task

Agent = tuple[Definition, Authority]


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


class AgentFiles:
    """The agent files within reach of one import."""

    def __init__(self, imported: Sequence[Path]) -> None:
        self._imported = [path.absolute() for path in imported]

    def describe(
        self, child: Task, role: str, *, session: Path, project: str | None, ran_with: str | None = None
    ) -> Reading:
        """Describe a child by the file of its role, unless there is doubt that it is the right one."""
        for paths in self._candidates(role, session, project):
            if agents := {path: agent for path in paths if (agent := read_agent_file(path))}:
                yield _choose(child, agents, ran_with)
                return

    def _candidates(self, role: str, session: Path, project: str | None) -> Iterator[list[Path]]:
        """Groups of equally likely files: Vibe's own places in its order, then the nearest first."""
        yield from ([path] for path in own_agent_files(role, session, project))

        def distance(path: Path) -> int:
            return sum(not path.is_relative_to(above) for above in session.parents)

        namesakes = sorted((path for path in self._imported if path.stem == role), key=distance)
        yield from (list(paths) for _, paths in groupby(namesakes, key=distance))


def own_agent_files(role: str, session: Path, project: str | None) -> Iterator[Path]:
    """The file that Vibe takes for a role, if there is one. It hides its namesakes in later folders."""
    name = f"{role}.toml"
    try:
        folders = _agent_folders(_vibe_home(session), local_folder(project))
    except Unreadable:  # Damaged settings may name the folder with the right file.
        return iter(())
    files = [folder / name for folder in folders if _holds(folder, name)]
    # Each file for a built-in agent replaces the one before it.
    return iter(files[-1:] if role == "explore" else files[:1])


def _vibe_home(session: Path) -> Path | None:
    """The folder with the settings under which a session was logged."""
    for above in session.parents:
        if above.match("logs/session"):
            return above.parents[1]
    own = log_folders(Path.home(), os.environ)
    is_own = any(session.resolve().is_relative_to(folder.resolve()) for folder in own)
    return user_folder(Path.home(), os.environ) if is_own else None


def _agent_folders(vibe_home: Path | None, project: Path | None) -> list[Path]:
    """In Vibe's order: the user's and the project's `agent_paths`, the project's folder, the user's."""
    configured = agent_paths(vibe_home) if vibe_home else []
    if project and os.access(project, os.X_OK):
        above = takewhile(lambda folder: folder != Path.home(), (project, *project.parents))
        nearest = next((each / ".vibe" for each in above if _holds(each / ".vibe", "config.toml")), None)
        configured += agent_paths(nearest) if nearest else []
    folders = [project / path for path in (*configured, Path(".vibe/agents"))] if project else configured
    return [*filter(Path.is_absolute, folders), *([vibe_home / "agents"] if vibe_home else [])]


def _holds(folder: Path, name: str) -> bool:
    """Both come from a log, which may have been written on another machine or by another user."""
    try:
        return "/" not in name and (folder / name).is_file()
    except OSError:
        return False


def _choose(child: Task, agents: dict[Path, Agent], ran_with: str | None) -> TaskDescribed | Caveat:
    (path, (definition, authority)), *rivals = agents.items()
    for rival, (its_definition, its_authority) in rivals:
        if (its_definition.model_copy(update={"path": definition.path}), its_authority) != agents[path]:
            return Caveat(path, f"differs from {rival}, which is as near to the session; neither was used")
    if definition.instructions and ran_with and definition.instructions.strip() != ran_with.strip():
        return Caveat(path, f"task {child.id[:8]} ran with other instructions, so this file was not used")
    # One id and no fingerprint: the file may be edited at any time, and the first reading stands.
    return TaskDescribed(
        **child.header("task.described", "agent file", Place(path).then(1)),
        after_the_fact=True,
        definition=definition,
        authority=authority,
    )
