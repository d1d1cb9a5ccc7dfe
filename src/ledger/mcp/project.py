"""`Project`: which tasks belong to the folder that the server was started for."""

import os
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.errors import NotFound
from ledger.git import repository_root
from ledger.readmodel.listing import list_tasks, projects_of
from ledger.render.text import short_id
from ledger.store import Log


def folders_meant(named: Path | None) -> tuple[Path, Path]:
    """The project's folder, and the one that the agent works in.

    Unless one is named, the project is the repository around the working directory.
    """
    folder = Path(os.path.realpath(os.path.expanduser(named or ".")))  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 (It never raises.)
        raise NotFound(f"--project: {folder} is no folder")
    top = None if named else repository_root(folder)
    # A repository that holds the home folder is one of settings, and no project.
    if top is None or Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(top):  # noqa: PTH111
        return folder, folder
    return top, folder


class Project:
    """The tasks that worked in a folder or below it, and all that a session there has delegated."""

    def __init__(self, log: Log, engine: Engine, folder: Path) -> None:
        self._log, self._engine, self.folder = log, engine, folder

    def tasks(self, related_to: str | None = None) -> set[str]:
        projects = projects_of(self._log, self._engine, related_to)
        return {task for task, folders in projects.items() if any(map(self._contains, folders))}

    def lookalikes(self) -> set[str]:
        """The other tasks that a `Scope` of this folder keeps, as it keeps /work/shop-hr for /work/shop."""
        kept = list_tasks(self._log, self._engine, Scope(project=str(self.folder)))
        return {each.task for each in kept} - self.tasks()

    def check(self, task: str, *, unless: bool) -> None:
        if not unless and task not in self.tasks(related_to=task):
            raise NotFound(
                f"task {short_id(task)} is not of the current project. Set all_projects if you mean that one"
            )

    def _contains(self, project: str) -> bool:
        return Path(project).is_relative_to(self.folder)
