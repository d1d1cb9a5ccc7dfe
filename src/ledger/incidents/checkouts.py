"""Whether a folder in the log is a checkout of a given repository."""

import os
from pathlib import PurePosixPath
from typing import Literal

from ledger.git import Repository
from ledger.sources.folders import local_folder

Kinship = Literal["same", "other", "unknown"]


class Checkouts:
    """A folder on this machine is judged by its history, and any other by its name."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._names = repository, repository.names()
        self._known: dict[str, Kinship] = {}

    def kinship(self, folder: str) -> Kinship:
        if folder not in self._known:
            path = local_folder(folder)
            if path and os.path.lexists(path) and (found := Repository.find(path)):
                self._known[folder] = "same" if self._repository.shares_history_with(found) else "other"
            else:
                is_namesake = not self._names.isdisjoint(PurePosixPath(folder).parts)
                self._known[folder] = "same" if is_namesake else "unknown"
        return self._known[folder]
