"""Keeps what an import has learnt about a log for the next import, encrypted, in the cache.

It can quote the log unredacted, and what was erased. So its key takes both the log itself and a secret
outside the ledger's folder: whoever has only that folder learns nothing, and can plant nothing.
"""

import hashlib
import io
import os
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zstandard
from platformdirs import user_state_path

from ledger import sources
from ledger.chain.cache import folder_of, hash_of_code
from ledger.files import replacing
from ledger.ingest.logs.finding import FoundLog
from ledger.sources.reader import ImportContext, Reader

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES, _KEYED_BYTES = 12, 1 << 16


def save(home: Path, log: FoundLog, name: str, value: object) -> None:
    """Save a value under a name, if that can be done. The next import can do without it."""
    with suppress(OSError, RecursionError, pickle.PicklingError):
        _Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        nonce, packed = os.urandom(_NONCE_BYTES), zstandard.compress(pickled.getvalue(), 1)
        folder_of(home).mkdir(mode=0o700, exist_ok=True)
        with replacing(folder_of(home) / f"{name}-{log.key}") as file:
            file.write(nonce + _cipher(log, name).encrypt(nonce, packed, None))


def load(home: Path, log: FoundLog, name: str) -> Any:
    """The value that this version saved for this log, or None."""
    if not os.path.isfile(path := folder_of(home) / f"{name}-{log.key}"):  # noqa: PTH113 (It never raises.)
        return None

    from cryptography.exceptions import InvalidTag

    try:
        sealed = path.read_bytes()
        packed = _cipher(log, name).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (OSError, ValueError, InvalidTag):
        return None
    return _Unpickler(zstandard.decompress(packed), log.reader).load()


def keep_newest(home: Path, name: str, count: int) -> None:
    with suppress(OSError):
        for older in sorted(folder_of(home).glob(f"{name}-*"), key=os.path.getmtime)[:-count]:
            older.unlink()


class _Pickler(pickle.Pickler):
    """Leaves out the reader and its context, since the next import has its own."""

    def reducer_override(self, thing: object) -> Any:
        is_lent = isinstance(thing, Reader | ImportContext)
        return (_lent, (isinstance(thing, Reader),)) if is_lent else NotImplemented


class _Unpickler(pickle.Unpickler):
    """Puts in this import's reader and context."""

    def __init__(self, pickled: bytes, reader: Reader) -> None:
        super().__init__(io.BytesIO(pickled))
        self._reader = reader

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _lent.__name__):
            return lambda is_reader: self._reader if is_reader else self._reader.context
        return super().find_class(module, name)


def _lent(is_reader: bool) -> None:
    """Stands in a pickle for the reader or its context."""


def _cipher(log: FoundLog, name: str) -> "AESGCM":
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    with log.path.open("rb") as file:
        first_line = file.readline(_KEYED_BYTES)
    return AESGCM(hashlib.sha256(_secret() + _version() + f"{name}-{log.key}".encode() + first_line).digest())


def _secret() -> bytes:
    path = user_state_path("delegation-ledger") / "cache-key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(os.urandom(32))
    return path.read_bytes()


@cache
def _version() -> bytes:
    return hash_of_code([Path(sources.__file__).parent, Path(__file__).parent])
