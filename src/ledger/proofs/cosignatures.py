"""Witnesses' Ed25519 cosignatures on a checkpoint (c2sp.org/tlog-cosignature, v1.0.1)."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ledger.errors import TamperError
from ledger.proofs.notes import Signature, Verifier

_TIME_SIZE = 8
_SIZE = _TIME_SIZE + 64


@dataclass(frozen=True)
class WitnessKey(Verifier):
    """A witness's named public key."""

    algorithm = b"\x04"
    what = "witness key"
    algorithm_name = "Ed25519 cosignature key"

    def check(self, text: str, cosignature: Signature) -> datetime:
        """When the witness cosigned the checkpoint's text. Raises TamperError if it did not."""
        seconds = int.from_bytes(cosignature.value[:_TIME_SIZE])
        if not self.has_signed(f"cosignature/v1\ntime {seconds}\n{text}", cosignature.value[_TIME_SIZE:]):
            raise TamperError("its cosignature does not match the checkpoint")
        try:
            return datetime.fromtimestamp(seconds, UTC)
        except (ValueError, OverflowError, OSError):
            raise TamperError("its cosignature states a time after the year 9999") from None


def is_cosignature(signature: Signature) -> bool:
    """Whether it has the length of one. Only its key can say more."""
    return len(signature.value) == _SIZE
