"""The output of `ledger verify`, `backup` and `restore`: what was checked, and what remains unproven."""

from pathlib import Path

from ledger.integrity.verification import CheckOutcome, Verification, attested_size, lacks_only_proof

from ..terminal import Page
from .attestations import attestation_rows

_LABEL_WIDTH = 18


def show_verification(report: Verification) -> None:
    with Page() as page:
        first = report.first_damage
        if lacks_only_proof(report):
            page.line(("Outside proof is missing or invalid", "bold red"), f" ({report.place})")
        elif first and first.damage == "untrusted":
            page.line(("Not verified: no trusted key signed a checkpoint", "bold red"), f" ({report.place})")
            page.line("It may be another ledger's, or the key of this one was replaced.")
        elif first:
            page.line((f"Damaged{_where(first)}: {first.damage}", "bold red"), f" ({report.place})")
        else:
            _headline(page, "Verified", report.place, report)
        page.blank()
        for outcome in report.checks:
            text = f"{outcome.damage.upper()}: {outcome.detail}" if outcome.damage else outcome.detail
            style = "red" * bool(outcome.damage)
            page.row(outcome.check, text or outcome.state, label_width=_LABEL_WIDTH, style=style)
        attestation_rows(page, [each for each in report.attestations if not each.failed])
        if not first:
            _paragraph(page, _what_is_proven(report))
        if report.erasure_unfinished:
            _paragraph(page, "An erasure has not finished cleaning the files. `ledger erase --finish` does.")


def show_backup(report: Verification, path: Path) -> None:
    with Page() as page:
        _headline(page, "Backed up to", path, report)
        _paragraph(
            page, "It holds the recorded content, but not the private key. A later erasure cannot reach it."
        )


def show_restore(report: Verification) -> None:
    with Page() as page:
        _headline(page, "Verified and restored to", report.place, report)
        _paragraph(page, _what_is_proven(report))
        _paragraph(
            page,
            "Erasures made after the backup must be repeated. The ledger signs under a new key,"
            " which `ledger key` prints; checkpoints from before the backup still verify.",
        )


def _headline(page: Page, done: str, place: Path | str, report: Verification) -> None:
    page.line((f"{done} {place}", "bold"))
    page.line(f"{report.size:,} {'entry' if report.size == 1 else 'entries'}, root {report.root}")


def _where(damage: CheckOutcome) -> str:
    if damage.position is None:
        return ""
    if damage.through == damage.position:
        return f", first at entry {damage.position}"
    return f" within entries {damage.position} to {damage.through}"


def _what_is_proven(report: Verification) -> str:
    attested = attested_size(report)
    if attested is not None and not report.checkpoints:
        return (
            f"Outside proof covers the first {attested:,} of {report.size:,} entries. It came from the"
            " ledger's folder, so later proof may have been removed: check its time, or give a witness's"
            " latest checkpoint with --checkpoint."
        )
    if not report.checkpoints:
        return (
            "This shows only that the ledger agrees with itself. Whoever can write its files could have cut"
            " its tail or rebuilt its history. To rule that out, keep the output of `ledger checkpoint`"
            " elsewhere, and give it with --checkpoint."
        )
    signed = max(report.checkpoints.values())
    later = f" No kept checkpoint covers the entries from {signed} on." * (signed != report.size)
    return f"The first {signed:,} of {report.size:,} entries are as they were signed.{later}"


def _paragraph(page: Page, text: str) -> None:
    page.blank()
    page.row("", text, indent=0)
