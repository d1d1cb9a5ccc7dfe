"""Checks the outside proof on checkpoints, cosignatures and timestamps, against what the verifier trusts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

from cryptography import x509

from ledger.audit.report.integrity import Attestation, AttestationKind
from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidProof, TamperError, translating_os_errors
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.cosignatures import WitnessKey, is_cosignature
from ledger.proofs.notes import Signature, split_note
from ledger.proofs.timestamps import check_timestamp, is_timestamp
from ledger.text import decode

_DER_SEQUENCE = b"\x30\x82"


@dataclass(frozen=True)
class Attester:
    """A witness or a timestamp authority, as somebody who has its key knows it."""

    kind: AttestationKind
    name: str
    owns: Callable[[Signature], bool]
    """Whether a signature claims to be this one's."""
    check: Callable[[str, Signature], datetime]
    """When it signed the text. Raises TamperError if it did not."""

    @classmethod
    def witness(cls, key: str) -> Self:
        parsed = WitnessKey.parse(key)
        return cls("cosignature", parsed.name, parsed.is_named_by, parsed.check)

    @classmethod
    def authority(cls, certificate: Path) -> Self:
        roots = _read_certificates(certificate)
        name = " or ".join(root.subject.rfc4514_string() for root in roots)
        return cls("timestamp", f"{name:.200}", is_timestamp, partial(check_timestamp, roots=roots))


@dataclass(frozen=True)
class _Claim:
    """A signature line, with the checkpoint that it stands under."""

    text: str
    size: int
    signature: Signature


def trusted_attesters(witnesses: Iterable[str], certificate: Path | None) -> list[Attester]:
    keys = [witnesses] if isinstance(witnesses, str) else dict.fromkeys(witnesses)
    return [*map(Attester.witness, keys), *([Attester.authority(certificate)] if certificate else [])]


def examine(notes: Iterable[bytes], trusted: Sequence[Attester] = ()) -> list[Attestation]:
    """One attestation for each trusted attester, and one for each other whose signature is present.

    Each is that of the largest checkpoint. The caller must tie the checkpoints to its log.
    """
    claims = sorted(_claims(notes), key=lambda claim: -claim.size)
    others: dict[tuple[str, bytes], Attestation] = {}
    for claim in claims:
        signature = claim.signature
        if (kind := kind_of(signature)) and not any(each.owns(signature) for each in trusted):
            name = f"{signature.name:.200}" if kind == "cosignature" else None
            unchecked = Attestation(kind=kind, by=name, state="not checked", size=claim.size)
            others.setdefault((signature.name, signature.key_id), unchecked)
    return [*(_attestation(each, claims) for each in trusted), *others.values()]


def require_valid(attestations: Iterable[Attestation]) -> None:
    if failed := [each.sentence for each in attestations if each.failed]:
        raise TamperError(" ".join(failed))


def _attestation(attester: Attester, claims: Sequence[_Claim]) -> Attestation:
    """The attester's valid signature on the largest checkpoint, or else why there is none."""
    attestation = partial(Attestation, kind=attester.kind, by=attester.name)
    invalid = None
    for claim in claims:
        if attester.owns(claim.signature):
            try:
                time = attester.check(claim.text, claim.signature)
            except TamperError as error:
                invalid = invalid or attestation(state="invalid", size=claim.size, cause=str(error))
                if attester.kind == "cosignature":  # A timestamp may just be another authority's.
                    break
            else:
                return attestation(state="verified", size=claim.size, time=time)
    return invalid or attestation(state="missing")


def _claims(notes: Iterable[bytes]) -> Iterator[_Claim]:
    for text, signatures in map(split_note, notes):
        size = Checkpoint.parse(text).size
        yield from (_Claim(text, size, signature) for signature in signatures)


def kind_of(signature: Signature) -> AttestationKind | None:
    return "timestamp" if is_timestamp(signature) else "cosignature" if is_cosignature(signature) else None


def _read_certificates(path: Path) -> list[x509.Certificate]:
    with translating_os_errors(InvalidProof, f"cannot read {path}"):
        data = path.read_bytes()
    try:
        if data.startswith(_DER_SEQUENCE):
            return [x509.load_der_x509_certificate(data)]
        lines = decode(data, "replace").splitlines()
        return x509.load_pem_x509_certificates("\n".join(map(str.strip, lines)).encode())
    except (ValueError, x509.InvalidVersion):
        cause = what_it_is(path) or "it is neither PEM nor DER"
        raise InvalidProof(f"{path} is no certificate: {cause}") from None
