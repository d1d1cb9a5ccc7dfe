"""The output for a bundle: what it holds, and how far that is proven."""

from collections.abc import Sequence
from datetime import datetime
from shlex import quote

from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.comparing import Comparison
from ledger.integrity.bundles.layout import REPORT
from ledger.integrity.bundles.summary import BundleSummary
from ledger.render.text import counted, short_id

from ..terminal import Page, complain, local_time
from .attestations import attestation_rows

_UNVERIFIED = (
    "The signer is UNVERIFIED: anybody could have made this file. Get the verifier key from the ledger's"
    " owner by another way, and give it with --key."
)


def show_made(bundle: BundleSummary) -> None:
    with Page() as page:
        page.line((f"Wrote {bundle.file}.", "bold"))
        _contents(page, bundle)
        if bundle.attestations:
            page.row("Attested", ", ".join(each.title for each in bundle.attestations))
        page.blank()
        page.line("Hand over the key by another way than the file. Its recipient runs:")
        page.line(f"  ledger verify {quote(bundle.file.name)} --key {bundle.key}")
        if bundle.attestations:
            page.line("To check the outside proof, they add their own --witness and --tsa-certificate.")


def show_verified(bundle: BundleSummary, comparisons: Sequence[Comparison]) -> None:
    with Page() as page:
        if bundle.signer_verified:
            page.line(
                (
                    f"Verified {bundle.file}: signed with the given key, and complete up to its seal.",
                    "bold green",
                )
            )
        else:
            page.line((f"{bundle.file} is consistent in itself.", "bold"))
            page.row("", _UNVERIFIED, indent=0, style="bold yellow")
        _contents(page, bundle)
        for each in comparisons:
            page.row("Compared", f"{each.file}, signed at size {each.size:,}: {_outcome(each)}")
        if not comparisons:
            page.row("Compared", "with nothing. --checkpoint takes a kept checkpoint or the previous pack.")
        attestation_rows(page, bundle.attestations)


def introduce_trace(bundle: Bundle) -> None:
    complain(
        "Bundle",
        f"sealed {_sealed(bundle.seal.time, bundle.records[-1].position)}. What happened since is not in it.",
    )
    if not bundle.seal.payloads:
        complain(
            "Bundle", 'text and paths are withheld, not erased. They show as "not captured" or not at all.'
        )
    warn(bundle)


def warn(bundle: Bundle) -> None:
    if not bundle.signer_verified:
        complain("Warning", _UNVERIFIED)


def _contents(page: Page, bundle: BundleSummary) -> None:
    page.blank()
    page.row("Signer", bundle.checkpoint.origin + " (unverified)" * (not bundle.signer_verified))
    page.row("Sealed", _sealed(bundle.seal.time, bundle.seal.position))
    if is_pack := bundle.since or bundle.until:
        since = local_time(bundle.since) if bundle.since else "the beginning"
        page.row("Period", f"from {since} to {local_time(bundle.until) if bundle.until else 'the seal'}")
    if (size := bundle.previous_size) or is_pack:
        page.row("Extends", f"the log at size {size:,}" if size else "no earlier pack")
    ancestors = f", and {counted(bundle.ancestors, 'ancestor')}" if bundle.ancestors else ""
    page.row("Tasks", f"{bundle.whole_tasks:,} whole{ancestors}")
    for task in page.some(bundle.subjects, 6, "tasks", indent=14):
        page.row("", short_id(task), indent=14)
    if bundle.excerpted:
        names = ", ".join(map(short_id, bundle.excerpted))
        page.row(
            "Excerpts", f"of {names}: the instructions, and what the signer found to concern these tasks"
        )
    payloads = ", ".join(f"{count:,} {state}" for state, count in bundle.payloads.items())
    page.row("Entries", f"{bundle.entries:,}; payloads: {payloads}")
    if bundle.originals:
        page.row("Originals", f"{counted(bundle.originals, 'chunk')} of the sources' own records")
    page.row("Attached", ", ".join(bundle.attachments) or "nothing")
    if is_pack and REPORT not in bundle.attachments:
        page.row("", "The report quotes payloads, so it is withheld with them.", indent=14)


def _sealed(time: datetime | None, position: int) -> str:
    return f"{local_time(time)}, as entry #{position}"


def _outcome(comparison: Comparison) -> str:
    if comparison.agreed is None:
        return "NOT CHECKED. The same key signed it, but no proof here links the two."
    return f"both show the same history up to size {comparison.agreed:,}."
