"""Has checkpoints cosigned by the witnesses, and timestamped by the authority, that the settings name."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path

from ledger.config.settings import Settings
from ledger.config.unattended import Timestamps, Witness
from ledger.errors import InvalidProof, InvalidSettings, LedgerError
from ledger.files import locked, replacing, storage_errors
from ledger.integrity.attestations import Attester, examine
from ledger.integrity.signing import (
    ATTESTED,
    SignedCheckpoint,
    read_note,
    sign_checkpoint,
    verifier_key,
)
from ledger.integrity.witnessing import ask_witness
from ledger.outbound import RequestFailed, post
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import Signature, split_note, to_base64, unverified_text
from ledger.proofs.timestamps import TimestampRequest
from ledger.store import Log


@dataclass(frozen=True)
class Attested:
    """A signed note with the outside proof that could be had."""

    note: bytes
    failures: tuple[str, ...] = ()
    """Why each of the others could not."""


def signed_checkpoint(log: Log) -> SignedCheckpoint:
    with attesting(log) as attest:
        head, note = sign_checkpoint(log)
        attested = attest(note)
    key, root = str(verifier_key(log)), to_base64(head.root)
    return SignedCheckpoint(head.origin, head.size, root, attested.note.decode(), key, attested.failures)


@contextmanager
def attesting(log: Log) -> Iterator[Callable[[bytes], Attested]]:
    """Gives the function that adds outside proof to a note. Sign the note within the block.

    A witness takes no checkpoint after a larger one, so the processes of a ledger take turns.
    """
    try:
        settings = Settings.load(log.home)
    except InvalidSettings as error:  # Signing does not depend on them.
        yield partial(Attested, failures=(f"No outside proof was asked for: {error}",))
        return
    if not settings.attesters:
        yield Attested
        return
    with storage_errors(log.home), locked(log.home / "attesting.lock"):
        yield partial(_attest, log, settings)


def _attest(log: Log, settings: Settings, note: bytes) -> Attested:
    with ThreadPoolExecutor() as pool:
        asked = {each: pool.submit(_signature_of, each, log, note) for each in settings.attesters}
    lines, failures = list[str](), list[str]()
    for section, answer in asked.items():
        try:
            lines.append(answer.result().line)
        except LedgerError as error:
            failures.append(f"No {section.title}: {error}.")
    return Attested(note + "".join(dict.fromkeys(lines)).encode(), tuple(failures))


def _signature_of(section: Witness | Timestamps, log: Log, note: bytes) -> Signature:
    """A valid signature on the note: the one that was kept, or else a new one, which is kept in its place."""
    text = unverified_text(note)
    if isinstance(section, Witness):
        attester, identity = Attester.witness(section.key), section.key
    else:
        attester, identity = Attester.authority(section.certificate), ""
    path = log.home / ATTESTED / f"{attester.kind}-{sha256(identity.encode()).hexdigest()[:16]}.checkpoint"
    last_size, kept = _last_attested(path, note, attester)
    if kept:
        return kept
    if isinstance(section, Witness):
        offered = ask_witness(log, section.url, note, last_size)
    else:
        offered = [_ask_authority(section.url, text)]
    signature = next(filter(attester.owns, offered), None)
    if signature is None:
        raise RequestFailed("it did not sign with the key in the settings")
    attester.check(text, signature)
    with storage_errors(path):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(path) as file:
            file.write(note + signature.line.encode())
    return signature


def _last_attested(path: Path, note: bytes, attester: Attester) -> tuple[int, Signature | None]:
    """The size that the attester signed last, and its signature if that is valid for this very note."""
    with suppress(InvalidProof):  # Without the file, asking takes one more request.
        text, signatures = split_note(last := read_note(path))
        holds = last.startswith(note) and examine([last], [attester])[0].state == "verified"
        return Checkpoint.parse(text).size, next(filter(attester.owns, signatures)) if holds else None
    return 0, None


def _ask_authority(url: str, text: str) -> Signature:
    request = TimestampRequest(text)
    answer = post(url, request.body, {"Content-Type": "application/timestamp-query"})
    if answer.status != HTTPStatus.OK:
        raise answer.refusal()
    return request.accept(answer.body)
