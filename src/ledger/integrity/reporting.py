"""Puts the outcome of a verification into a report."""

from dataclasses import replace
from datetime import datetime

from ledger.audit.report.gathering import Report, TreeHead
from ledger.audit.report.integrity import Integrity
from ledger.integrity.verification import Verification
from ledger.render.text import utc

_DAMAGED = "The ledger is damaged."
_UNRELIABLE = "Do not rely on this report: it was made from that ledger, and may be wrong or incomplete."


def with_verification(report: Report, verification: Verification, began_at: datetime) -> Report:
    """The report with what a verification found. That must have ended before the report was made."""
    return replace(report, integrity=_integrity(report.log, verification, began_at))


def with_damage(report: Report, cause: str) -> Report:
    """The report of a ledger in which a read, not a verification, has met damage."""
    explanation = f"A request to its server found this. {_UNRELIABLE}"
    damaged = Integrity(state="damaged", headline=_DAMAGED, explanation=explanation, damage=(cause,))
    return replace(report, integrity=damaged)


def _integrity(log: TreeHead, verification: Verification, began_at: datetime) -> Integrity:
    when, size = f"{utc(began_at)} UTC", verification.size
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
    return Integrity(
        state="consistent",
        headline="Agreed with itself.",
        explanation=f"Verified at {when}, with {_entries(size)}.{newer} It was not compared with a checkpoint"
        " kept elsewhere, so a cut tail or a rebuilt history is not ruled out.",
        verified_at=began_at,
        verified_entries=size,
    )


def _entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"
