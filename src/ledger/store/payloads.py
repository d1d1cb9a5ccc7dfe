"""An entry's content: any text kept whole, under a commitment that reveals nothing without the salt."""

import hmac
import json
import os
import zlib
from typing import NamedTuple

import orjson

from ledger.entry_fields import Fields
from ledger.errors import InvalidEvent
from ledger.limits import MAX_EVENT_BYTES

_SALT_BYTES = 32
_COMPRESS_FROM = 1024


class Sealed(NamedTuple):
    """A payload as it is stored, with the commitment that goes into its entry."""

    commitment: str
    salt: bytes
    compressed: bool
    data: bytes


def seal(content: Fields) -> Sealed:
    plain = _encode(content)
    if len(plain) > MAX_EVENT_BYTES:
        raise InvalidEvent(
            f"the content is larger than the limit of {MAX_EVENT_BYTES >> 20} MiB for one event"
        )
    salt = os.urandom(_SALT_BYTES)
    compressed = len(plain) >= _COMPRESS_FROM
    return Sealed(commit(salt, plain), salt, compressed, zlib.compress(plain, 3) if compressed else plain)


def commit(salt: bytes, plain: bytes) -> str:
    return hmac.digest(salt, plain, "sha256").hex()


def unseal(commitment: str, salt: bytes, compressed: bool, data: bytes) -> Fields:
    """Decode a payload. Raises ValueError unless it is the content that the entry committed to."""
    try:
        plain = zlib.decompressobj().decompress(data, MAX_EVENT_BYTES) if compressed else data
    except zlib.error as error:
        raise ValueError("its content cannot be decompressed") from error
    if commit(salt, plain) != commitment:
        raise ValueError("its content is not what was recorded")
    content: Fields = json.loads(plain)  # orjson would read 2**64 + 1 as a float.
    return content


def _encode(content: Fields) -> bytes:
    try:
        return orjson.dumps(content)
    except TypeError:  # A lone surrogate or an integer beyond 64 bits.
        return json.dumps(content, separators=(",", ":")).encode()
