"""Signed notes with Ed25519 keys (c2sp.org/signed-note, v1.0.0).

A note is text that ends in a line feed, an empty line, and one line for each signature:

    — <key name> <base64 of the key's 4-byte id and the signature>
"""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import ClassVar, Self, TypeVar

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.errors import InvalidProof, TamperError

MAX_NOTE_BYTES = 1024 * 1024
MAX_SIGNATURES = 100

_ED25519 = b"\x01"
_KEY_SIZE = 32
_ID_SIZE = 4
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_KEY = re.compile(rf"({_NAME})\+([0-9a-f]{{8}})\+(\S+)")
_SIGNATURE = re.compile(rf"— ({_NAME}) (\S+)")
_PRIVATE = "PRIVATE+KEY+"


@dataclass(frozen=True)
class Signature:
    """One signature line of a note."""

    name: str
    key_id: bytes
    value: bytes

    @property
    def line(self) -> str:
        return f"— {self.name} {to_base64(self.key_id + self.value)}\n"


@dataclass(frozen=True)
class Verifier:
    """A named Ed25519 public key."""

    algorithm: ClassVar[bytes] = _ED25519
    algorithm_name: ClassVar[str] = "Ed25519 key"
    what: ClassVar[str] = "verifier key"

    name: str
    public_key: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip().startswith(_PRIVATE):
            raise InvalidProof("that is a private key; `ledger key` prints the verifier key")
        name, stated_id, key = _parse_key(text, cls.what, cls)
        return _with_id(cls(name, key), stated_id)

    @property
    def id(self) -> bytes:
        """The key's 4-byte id. It selects a key, and proves nothing."""
        return key_id(self.name, self.algorithm + self.public_key)

    def is_named_by(self, signature: Signature) -> bool:
        return (signature.name, signature.key_id) == (self.name, self.id)

    def has_signed(self, message: str, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public_key).verify(signature, message.encode())
        except InvalidSignature:
            return False
        return True

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(self.algorithm + self.public_key)}"


@dataclass(frozen=True)
class Signer:
    """A named Ed25519 private key."""

    name: str
    private_key: bytes = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a private key in the form that Go's sumdb/note writes."""
        name, stated_id, key = _parse_key(text.removeprefix(_PRIVATE), "private key", Verifier)
        _with_id(cls(name, key).verifier, stated_id)
        return cls(name, key)

    @property
    def verifier(self) -> Verifier:
        return Verifier(
            self.name, Ed25519PrivateKey.from_private_bytes(self.private_key).public_key().public_bytes_raw()
        )

    def encode(self) -> str:
        return f"{_PRIVATE}{self.name}+{self.verifier.id.hex()}+{to_base64(_ED25519 + self.private_key)}"

    def sign(self, text: str) -> bytes:
        signature = Ed25519PrivateKey.from_private_bytes(self.private_key).sign(text.encode())
        return f"{text}\n{Signature(self.name, self.verifier.id, signature).line}".encode()


def key_id(name: str, key: bytes) -> bytes:
    return sha256(f"{name}\n".encode() + key).digest()[:_ID_SIZE]


def open_note(note: bytes, trusted: Iterable[Verifier]) -> tuple[str, Verifier]:
    """The text, and a trusted key that signed it. One bad signature by a trusted key fails the whole note."""
    text, signatures = split_note(note)
    keys = {(key.name, key.id): key for key in trusted}
    signers = []
    for signature in signatures:
        if key := keys.get((signature.name, signature.key_id)):
            if not key.has_signed(text, signature.value):
                raise TamperError(f"the signature of {key.name} does not match the text")
            signers.append(key)
    if not signers:
        raise TamperError(f"no trusted key signed it; it names {signatures[0].name:.100}")
    return text, signers[0]


def unverified_text(note: bytes) -> str:
    """What a well-formed note says. Anybody could have written it."""
    return split_note(note)[0]


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str, what: str) -> bytes:
    """Decode canonical base64 only. Python by itself overlooks stray padding bits."""
    try:
        if to_base64(data := base64.b64decode(text, validate=True)) == text:
            return data
    except ValueError:
        pass
    raise InvalidProof(f"{what} is not standard base64")


def split_note(note: bytes) -> tuple[str, list[Signature]]:
    """A note's text and signatures, all unchecked."""
    if len(note) > MAX_NOTE_BYTES:
        raise InvalidProof(f"the note is larger than the limit of {MAX_NOTE_BYTES >> 20} MiB")
    try:
        whole = note.decode()
    except UnicodeDecodeError as error:
        raise InvalidProof(f"byte {error.start + 1} of the note is not UTF-8") from None
    if control := re.search(r"[\x00-\x09\x0b-\x1f]", whole):
        raise InvalidProof(f"the note holds the control character {control[0]!r}")
    text, separator, block = whole.rpartition("\n\n")
    if not separator or not block.endswith("\n"):
        raise InvalidProof("a signed note has its text, an empty line, and signature lines that each end")
    lines = block[:-1].split("\n")
    if len(lines) > MAX_SIGNATURES:
        raise InvalidProof(f"the note has more than {MAX_SIGNATURES} signatures")
    return f"{text}\n", parse_signatures(lines)


def parse_signatures(lines: Iterable[str]) -> list[Signature]:
    signatures = []
    for number, line in enumerate(lines, 1):
        match = _SIGNATURE.fullmatch(line)
        if not match:
            raise InvalidProof(f"signature line {number} is not a dash, a key's name and base64")
        signature = from_base64(match[2], f"signature {number}")
        if len(signature) <= _ID_SIZE:
            raise InvalidProof(f"signature {number} is too short")
        signatures.append(Signature(match[1], signature[:_ID_SIZE], signature[_ID_SIZE:]))
    return signatures


def _parse_key(text: str, what: str, kind: type[Verifier]) -> tuple[str, bytes, bytes]:
    match = _KEY.fullmatch(text.strip())
    if not match:
        raise InvalidProof(f"a {what} has the form NAME+ID+BASE64")
    key = from_base64(match[3], f"the {what}'s last part")
    if key[:1] != kind.algorithm or len(key) != 1 + _KEY_SIZE:
        raise InvalidProof(f"the {what} is no {kind.algorithm_name}")
    return match[1], bytes.fromhex(match[2]), key[1:]


V = TypeVar("V", bound=Verifier)


def _with_id(verifier: V, stated: bytes) -> V:
    if verifier.id != stated:
        raise InvalidProof("the key's id does not belong to its name and key; it may be mistyped")
    return verifier
