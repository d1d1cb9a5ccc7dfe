"""Keeps the readings of the logs that are being written, so that the next import reads only what is new.

A reading holds the log's text unredacted. So on disk it is encrypted, under a key that takes both the log
itself and a secret outside the ledger's folder: whoever has only the folder learns nothing, and
can plant nothing.
"""

import hashlib
import io
import os
import pickle
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zstandard
from platformdirs import user_state_path

from ledger import sources
from ledger.chain.cache import folder_of, hash_of_code
from ledger.config.settings import Projects
from ledger.files import replacing
from ledger.ingest.logs.finding import FoundLog
from ledger.ingest.logs.flaws import Flaws
from ledger.sources.reader import Bookmark, ImportContext, Reader
from ledger.store import ImportCursor

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_MAX_BOOKMARKS = 16
_IDLE_SECONDS = 3600
# A shorter log is soon read again, and so is what was added since it was last saved.
_EVENTS_WORTH_SAVING, _NEW_EVENTS_WORTH_SAVING = 2000, 200
_NONCE_BYTES, _KEYED_BYTES = 12, 1 << 16


@dataclass(frozen=True)
class Progress:
    """How far a log has been read, what that gave, and the project settings under which."""

    bookmark: Bookmark
    events: int
    flaws: Flaws
    projects: Projects


class Bookmarks:
    """Where the reading of each active log stopped: in memory, and for a long log also in the cache."""

    def __init__(self) -> None:
        self._kept: dict[str, Progress] = {}
        self._saved_at: dict[str, int] = {}

    def take(
        self, home: Path, log: FoundLog, cursor: ImportCursor | None, projects: Projects
    ) -> Progress | None:
        """Remove and return a log's progress if it is valid, so that a failed reading starts afresh."""
        kept = self._kept.pop(log.key, None)
        if not kept and cursor and cursor.events >= _EVENTS_WORTH_SAVING and (kept := _load(home, log)):
            self._saved_at[log.key] = kept.events
        is_in_ledger = kept and cursor and cursor.events >= kept.events  # It may have been restored since.
        return kept if kept and is_in_ledger and kept.projects == projects else None

    def keep(self, home: Path, log: FoundLog, progress: Progress, *, was_resumed: bool) -> None:
        if not progress.bookmark.state or not (was_resumed or time.time() - log.stamp()[1] < _IDLE_SECONDS):
            return
        self._kept[log.key] = progress
        if len(self._kept) > _MAX_BOOKMARKS:
            del self._kept[next(iter(self._kept))]
        unsaved = progress.events - self._saved_at.get(log.key, 0) * was_resumed
        if progress.events >= _EVENTS_WORTH_SAVING and unsaved >= _NEW_EVENTS_WORTH_SAVING:
            with suppress(OSError):
                _save(home, log, progress)
            self._saved_at[log.key] = progress.events


def _save(home: Path, log: FoundLog, progress: Progress) -> None:
    class Pickler(pickle.Pickler):
        def reducer_override(self, thing: object) -> Any:
            is_lent = isinstance(thing, Reader | ImportContext)
            return (_lent, (isinstance(thing, Reader),)) if is_lent else NotImplemented

    Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(progress)
    nonce, folder = os.urandom(_NONCE_BYTES), folder_of(home)
    folder.mkdir(mode=0o700, exist_ok=True)
    with replacing(folder / f"bookmark-{log.key}") as file:
        file.write(nonce + _cipher(log).encrypt(nonce, zstandard.compress(pickled.getvalue(), 1), None))
    for oldest in sorted(folder.glob("bookmark-*"), key=os.path.getmtime)[:-_MAX_BOOKMARKS]:
        oldest.unlink(missing_ok=True)


def _load(home: Path, log: FoundLog) -> Progress | None:
    from cryptography.exceptions import InvalidTag

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) == (__name__, _lent.__name__):
                return lambda is_reader: log.reader if is_reader else log.reader.context
            return super().find_class(module, name)

    try:
        sealed = (folder_of(home) / f"bookmark-{log.key}").read_bytes()
        packed = _cipher(log).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (OSError, ValueError, InvalidTag):
        return None
    progress: Progress = Unpickler(io.BytesIO(zstandard.decompress(packed))).load()
    return progress


def _lent(is_reader: bool) -> object:
    """Stands in a pickle for the reader or its context, which the next import has its own of."""
    raise NotImplementedError


def _cipher(log: FoundLog) -> "AESGCM":
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    with log.path.open("rb") as file:
        beginning = file.readline(_KEYED_BYTES)
    return AESGCM(hashlib.sha256(_secret() + _version() + log.key.encode() + beginning).digest())


def _secret() -> bytes:
    path = user_state_path("delegation-ledger") / "bookmark-key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(os.urandom(32))
    return path.read_bytes()


@cache
def _version() -> bytes:
    return hash_of_code([Path(sources.__file__).parent, Path(__file__).parent])
