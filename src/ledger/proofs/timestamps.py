"""RFC 3161 timestamps of a checkpoint's text.

The authority's response travels as one more signature line of the note, which other verifiers skip.
"""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256

from asn1crypto.tsp import TimeStampResp
from cryptography.x509 import Certificate
from rfc3161_client import (
    HashAlgorithm,
    PKIStatus,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from ledger.errors import TamperError
from ledger.proofs.notes import Signature, key_id

NAME = "rfc3161"
_ID = key_id(NAME, b"\xff" + NAME.encode())  # 0xff marks a type of signature that has no assigned byte.


class TimestampRequest:
    """A request for a timestamp. It tells the authority only the text's SHA-256."""

    def __init__(self, text: str) -> None:
        request = TimestampRequestBuilder(text.encode(), HashAlgorithm.SHA256).build()
        self.body, self._nonce = request.as_bytes(), request.nonce

    def accept(self, response: bytes) -> Signature:
        """The response as an unchecked signature. Raises TamperError if it answers another request."""
        response = _with_sorted_certificates(response)
        if _granted(response).tst_info.nonce != self._nonce:
            raise TamperError("its timestamp has another nonce, so it answers another request")
        return Signature(NAME, _ID, response)


def is_timestamp(signature: Signature) -> bool:
    return (signature.name, signature.key_id) == (NAME, _ID)


def check_timestamp(text: str, timestamp: Signature, roots: Sequence[Certificate]) -> datetime:
    """When an authority under one of the roots saw the text. Raises TamperError if none did."""
    response, digest = _granted(timestamp.value), sha256(text.encode()).digest()
    if response.tst_info.message_imprint.message != digest:
        raise TamperError("its timestamp is of another digest than the checkpoint's")
    try:
        VerifierBuilder(roots=list(roots)).build().verify(response, digest)
    except (VerificationError, ValueError) as error:
        raise TamperError(f"its timestamp does not verify under the certificate: {error}") from None
    return response.tst_info.gen_time


def _with_sorted_certificates(encoded: bytes) -> bytes:
    """DER wants them sorted, and so does `rfc3161_client`, but OpenSSL sends a chain in its own order.

    The authority's signature does not cover them.
    """
    try:
        response = TimeStampResp.load(encoded)
        signed = response["time_stamp_token"]["content"]
        signed["certificates"] = sorted(signed["certificates"], key=lambda each: each.dump())
        return bytes(response.dump())
    except (
        ValueError,
        TypeError,
        KeyError,
    ):  # A refusal or no response at all, which `_granted` tells apart.
        return encoded


def _granted(encoded: bytes) -> TimeStampResponse:
    try:
        response = decode_timestamp_response(encoded)
        if response.status != PKIStatus.GRANTED:
            reason = " ".join(response.status_string) or f"status {response.status}"
            raise TamperError(f"it granted no timestamp: {reason!r:.200}")
        _ = response.tst_info.gen_time  # Parsed only when it is read.
    except ValueError:
        raise TamperError("its timestamp is no RFC 3161 response in DER") from None
    return response
