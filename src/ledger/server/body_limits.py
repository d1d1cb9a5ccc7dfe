"""Counts the fields of a body before it is decoded. A field of 2 bytes can take 300 in memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from itertools import islice

from google.protobuf.descriptor import Descriptor

from ledger.server.refusals import Refusal

_BYTES_OF_LIMIT_PER_FIELD = 32
# All up to the next opening or comma that is outside a string. It cannot fail, so it takes linear time.
_JSON_FIELD = re.compile(rb'(?s)(?:[^"{\[,]++|"(?:[^"\\]++|\\.?)*+"?)*+(?:.|\Z)')
_LAST_FIELD_NUMBER = 2**29 - 1
_VARINT, _DELIMITED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}


def check_field_count(body: bytes, limit: int, protobuf: Descriptor | None = None) -> None:
    """Refuse a body with more fields than the size limit `limit` allows for.

    The body is JSON, unless `protobuf` names its message type.
    """
    most = limit // _BYTES_OF_LIMIT_PER_FIELD
    if len(body) <= most:
        return
    fields = _protobuf_fields(body, protobuf) if protobuf else _JSON_FIELD.finditer(body)
    if next(islice(fields, most, None), None):
        cause = f"the body is too large, with over {most:,} fields; send smaller batches, or raise --max-body"
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)


def _protobuf_fields(body: bytes, root: Descriptor) -> Iterator[bool]:
    unread = [(root, 0, len(body))]
    while unread:
        message, at, end = unread.pop()
        known = message.fields_by_number
        with suppress(IndexError):  # Damage is for the decoder to name.
            while at < end:
                yield True
                tag, at = _varint(body, at)
                if (wire_type := tag & 7) == _VARINT:
                    _, at = _varint(body, at)
                elif wire_type == _DELIMITED:
                    size, at = _varint(body, at)
                    if size and (field := known.get(tag >> 3 & _LAST_FIELD_NUMBER)) and field.message_type:
                        unread.append((field.message_type, at, min(at + size, end)))
                    at += size
                else:
                    at += _FIXED_SIZES.get(wire_type, 0)


def _varint(body: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := body[at]) > 127 and shift < 63:
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1
    return value | byte << shift, at + 1
