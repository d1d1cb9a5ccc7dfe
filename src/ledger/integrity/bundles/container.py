"""A bundle's container: a canonical zip file, with sorted, uncompressed members and no times or comments.

Any zip tool opens it. The reader accepts only the very bytes that the writer gives for the same members, so
nothing can expand, hide between members, or look different to another tool.
"""

import re
import struct
import zlib
from collections.abc import Mapping
from typing import IO

from ledger.errors import InvalidProof

MAX_BYTES = 1024**3
MAX_MEMBERS = 60_000
MAGIC = b"PK\x03\x04"

# PKWARE's APPNOTE.TXT, sections 4.3.7, 4.3.12 and 4.3.16.
_DESCRIPTION = struct.Struct("<5H3L2H")
_DIRECTORY_TAIL = struct.Struct("<3H2L")
_END = struct.Struct("<4s4H2LH")
_FIRST_DAY = 0x21  # 1980-01-01
_OWNER_ONLY = 0o100600 << 16

_NAME = re.compile(rb"[a-z]{1,16}([./][a-z0-9]{1,64})?")


def write(file: IO[bytes], members: Mapping[str, bytes]) -> None:
    check_limits(len(members), sum(map(len, members.values())))
    headers = {name: _header(name, members[name]) for name in sorted(members)}
    for name, header in headers.items():
        file.writelines((header, members[name]))
    file.write(_directory(headers, members))


def read(file: IO[bytes]) -> dict[str, bytes]:
    headers: dict[str, bytes] = {}
    members: dict[str, bytes] = {}
    name, total = "", 0
    while (magic := file.read(len(MAGIC))) == MAGIC:
        description = _exactly(file, _DESCRIPTION.size)
        *_, size, name_length, _ = _DESCRIPTION.unpack(description)
        encoded = _exactly(file, name_length)
        if not _NAME.fullmatch(encoded) or encoded.decode() <= name:
            raise InvalidProof(f"the member name {encoded!r:.80} is not allowed, repeated or out of order")
        name, total = encoded.decode(), total + size
        check_limits(len(members) + 1, total)
        headers[name], members[name] = magic + description + encoded, _exactly(file, size)
        if headers[name] != _header(name, members[name]):
            raise InvalidProof(f"{name} is damaged, or was packed by another program")
    if not members:
        raise InvalidProof("it is not a bundle")
    directory = _directory(headers, members)
    if magic + file.read(len(directory)) != directory:
        raise InvalidProof("its directory is damaged, or is followed by something else")
    return members


def check_limits(members: int, size: int) -> None:
    if members > MAX_MEMBERS or size > MAX_BYTES:
        raise InvalidProof(f"a bundle holds at most {MAX_BYTES >> 20:,} MiB, in {MAX_MEMBERS:,} members")


def _exactly(file: IO[bytes], size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise InvalidProof("it is cut short")
    return data


def _header(name: str, data: bytes) -> bytes:
    description = (20, 0, 0, 0, _FIRST_DAY, zlib.crc32(data), len(data), len(data), len(name), 0)
    return MAGIC + _DESCRIPTION.pack(*description) + name.encode()


def _directory(headers: Mapping[str, bytes], members: Mapping[str, bytes]) -> bytes:
    listing, offset = bytearray(), 0
    for name, header in headers.items():
        listing += b"PK\x01\x02\x14\x03" + header[len(MAGIC) : -len(name)]
        listing += _DIRECTORY_TAIL.pack(0, 0, 0, _OWNER_ONLY, offset) + name.encode()
        offset += len(header) + len(members[name])
    return bytes(listing) + _END.pack(
        b"PK\x05\x06", 0, 0, len(headers), len(headers), len(listing), offset, 0
    )
