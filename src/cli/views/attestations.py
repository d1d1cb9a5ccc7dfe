"""The output on outside proof: cosignatures and timestamps."""

from collections.abc import Iterable, Sequence

from ledger.audit.report.integrity import Attestation

from ..terminal import Page, complain


def attestation_rows(page: Page, attestations: Sequence[Attestation]) -> None:
    if attestations:
        page.blank()
    for each in attestations:
        page.row("", each.sentence, indent=0, style="yellow" * (each.state != "verified"))


def warn_of_failures(failures: Iterable[str]) -> None:
    for failure in failures:
        complain("Warning", failure)
