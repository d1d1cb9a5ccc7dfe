"""Puts the outcome of a verification into a report."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ledger.audit.report.gathering import Report, TreeHead
from ledger.audit.report.integrity import Integrity
from ledger.integrity.attestations import examine
from ledger.integrity.checkpoint_checks import read_attested
from ledger.integrity.verification import Verification, attested_size, lacks_only_proof
from ledger.render.text import utc

_DAMAGED = "The ledger is damaged."
_UNRELIABLE = "Do not rely on this report: it was made from that ledger, and may be wrong or incomplete."


def with_verification(report: Report, verification: Verification, began_at: datetime) -> Report:
    """The report with what a verification found. That must have ended before the report was made."""
    return replace(report, integrity=_integrity(report.log, verification, began_at))


def with_unchecked_proof(report: Report, home: Path) -> Report:
    """The report of a ledger that was not verified, with the outside proof that its folder holds."""
    present = tuple(examine(each.note for each in read_attested(home)))
    return replace(report, integrity=replace(report.integrity, attestations=present))


def with_damage(report: Report, cause: str) -> Report:
    """The report of a ledger in which a read, not a verification, has met damage."""
    explanation = f"A request to its server found this. {_UNRELIABLE}"
    damaged = Integrity(state="damaged", headline=_DAMAGED, explanation=explanation, damage=(cause,))
    return replace(report, integrity=damaged)


def _integrity(log: TreeHead, verification: Verification, began_at: datetime) -> Integrity:
    when, size = f"{utc(began_at)} UTC", verification.size
    if lacks_only_proof(verification):
        return Integrity(
            state="unattested",
            headline="Outside proof that was asked for is missing or invalid.",
            explanation=f"The ledger agreed with itself at {when}, but a rebuilt history is not ruled out.",
            verified_at=began_at,
            attestations=tuple(verification.attestations),
        )
    if size is None or not verification.intact:
        return Integrity(
            state="damaged",
            headline=_DAMAGED,
            explanation=f"Verification found this at {when}. {_UNRELIABLE}",
            verified_at=began_at,
            damage=tuple(each.detail for each in verification.checks if each.damage),
        )
    if log.size < size or (log.size == size and log.root_base64 != verification.root):
        now = f"has {log.size:,}" if log.size < size else "has another root"
        return Integrity(
            state="changed",
            headline="The ledger has changed since it was verified.",
            explanation=f"It had {_entries(size)} at {when}, and now {now}. {_UNRELIABLE}",
            verified_at=began_at,
            verified_entries=size,
        )
    newer = f" Not checked: the {_entries(log.size - size)} appended since." * (log.size > size)
    others, reach = _compared_with(verification)
    return Integrity(
        state="consistent",
        headline=f"Agreed with itself{others}.",
        explanation=f"Verified at {when}, with {_entries(size)}.{newer} {reach}",
        verified_at=began_at,
        verified_entries=size,
        attestations=tuple(verification.attestations),
    )


def _compared_with(verification: Verification) -> tuple[str, str]:
    """What else the ledger agreed with, and a sentence on how far that reaches."""
    attested = attested_size(verification)
    signed = max(verification.checkpoints.values(), default=attested)
    if signed is None:
        return "", (
            "It was not compared with a checkpoint kept elsewhere, so a cut tail or a rebuilt history is"
            " not ruled out."
        )
    key = "the key that was given" if verification.trusted == "given key" else "the ledger's own key"
    return " and with " + ("a kept checkpoint" if attested is None else "outside proof"), (
        f"It extends a checkpoint of {_entries(signed)} under {key}. Later entries could have been cut or"
        " rewritten."
    )


def _entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"
