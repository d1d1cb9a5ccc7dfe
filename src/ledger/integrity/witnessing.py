"""Asks a witness to cosign a checkpoint (c2sp.org/tlog-witness, v1.0.0)."""

import re
from http import HTTPStatus

from ledger.errors import InvalidProof, TamperError
from ledger.outbound import Answer, RequestFailed, post
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import Signature, parse_signatures, to_base64, unverified_text
from ledger.proofs.proving import prove_consistency
from ledger.store import Log

_PATH = "/add-checkpoint"
_FORKED = "The log was cut, rebuilt or restored, or another ledger signs with its key"


def ask_witness(log: Log, url: str, note: bytes, old_size: int) -> list[Signature]:
    """The witness's signatures, yet to be checked. `old_size` is what it is thought to have cosigned last."""
    checkpoint = Checkpoint.parse(unverified_text(note))

    def add_checkpoint(old: int) -> Answer:
        with log.snapshot() as snapshot:
            proof = prove_consistency(old, checkpoint.size, snapshot.subtree_hash) if old else []
        head = "".join(f"{line}\n" for line in (f"old {old}", *map(to_base64, proof), ""))
        return post(url.rstrip("/").removesuffix(_PATH) + _PATH, head.encode() + note, {})

    answer = add_checkpoint(old := min(old_size, checkpoint.size))
    if (stated := _stated_size(answer)) is not None and stated != old:
        if stated > checkpoint.size:
            raise TamperError(
                f"it has cosigned {stated:,} entries, and the log has {checkpoint.size:,}. {_FORKED}"
            )
        answer = add_checkpoint(old := stated)
    # For two roots at one size, v1.0.0 answers 409 with that size, and later versions 422.
    if answer.status == HTTPStatus.UNPROCESSABLE_ENTITY or _stated_size(answer) == old:
        raise TamperError(f"it has cosigned another history of the first {old:,} entries. {_FORKED}")
    if answer.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        raise RequestFailed(f"{answer.refusal()}. Check its URL, and give its operator the `ledger key`")
    if answer.status != HTTPStatus.OK:
        raise answer.refusal()
    try:
        return parse_signatures(answer.body.decode(errors="replace").strip().splitlines())
    except InvalidProof:
        raise RequestFailed("its answer is no signature") from None


def _stated_size(answer: Answer) -> int | None:
    """The size that the witness has cosigned, if it refused because it was told another."""
    states_it = answer.status == HTTPStatus.CONFLICT and re.fullmatch(rb"\d{1,19}\s*", answer.body)
    return int(answer.body) if states_it else None
