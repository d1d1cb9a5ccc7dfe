"""The output for a bundle: what it holds, and how far that is proven."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import Any

from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.comparing import Comparison
from ledger.integrity.bundles.layout import REPORT
from ledger.proofs.notes import to_base64
from ledger.render.text import counted, short_id
from ledger.store.originals import kept_chunks

from ..terminal import Page, complain, local_time

_UNVERIFIED = (
    "The signer is UNVERIFIED: anybody could have made this file. Get the verifier key from the ledger's"
    " owner by another way, and give it with --key."
)


def summary(bundle: Bundle, path: Path) -> dict[str, Any]:
    seal, checkpoint = bundle.seal, bundle.checkpoint
    return {
        "file": path,
        "key": str(bundle.key),
        "signer_verified": bundle.signer_verified,
        "checkpoint": vars(checkpoint) | {"root": to_base64(checkpoint.root)},
        "seal": {"position": bundle.records[-1].position, "time": seal.time},
        "subjects": seal.subjects,
        "last_numbers": seal.last_numbers,
        "since": seal.since,
        "until": seal.until,
        "previous_size": seal.previous_size,
        "entries": len(bundle.records),
        "payloads": _payloads(bundle),
        "originals": _chunks(bundle),
        "attachments": seal.attachments,
    }


def _chunks(bundle: Bundle) -> int:
    return sum(1 for _ in kept_chunks(bundle.records))


def show_made(bundle: Bundle, path: Path) -> None:
    with Page() as page:
        page.line((f"Wrote {path}.", "bold"))
        _contents(page, bundle)
        page.blank()
        page.line("Hand over the key by another way than the file. Its recipient runs:")
        page.line(f"  ledger verify {quote(path.name)} --key {bundle.key}")


def show_verified(bundle: Bundle, path: Path, comparisons: Sequence[Comparison]) -> None:
    with Page() as page:
        if bundle.signer_verified:
            page.line(
                (f"Verified {path}: signed with the given key, and complete up to its seal.", "bold green")
            )
        else:
            page.line((f"{path} is consistent in itself.", "bold"))
            page.row("", _UNVERIFIED, indent=0, style="bold yellow")
        _contents(page, bundle)
        for each in comparisons:
            page.row("Compared", f"{each.file}, signed at size {each.size:,}: {_outcome(each)}")
        if not comparisons:
            page.row("Compared", "with nothing. --checkpoint takes a kept checkpoint or the previous pack.")


def introduce_trace(bundle: Bundle) -> None:
    complain("Bundle", f"sealed {_sealed(bundle)}. What happened since is not in it.")
    if not bundle.seal.payloads:
        complain(
            "Bundle", 'text and paths are withheld, not erased. They show as "not captured" or not at all.'
        )
    warn(bundle)


def warn(bundle: Bundle) -> None:
    if not bundle.signer_verified:
        complain("Warning", _UNVERIFIED)


def _contents(page: Page, bundle: Bundle) -> None:
    seal, whole = bundle.seal, len(bundle.family.whole)
    page.blank()
    page.row("Signer", bundle.key.name + " (unverified)" * (not bundle.signer_verified))
    page.row("Sealed", _sealed(bundle))
    if seal.since or seal.until:
        since = local_time(seal.since) if seal.since else "the beginning"
        page.row("Period", f"from {since} to {local_time(seal.until) if seal.until else 'the seal'}")
        page.row(
            "Extends", f"the log at size {seal.previous_size:,}" if seal.previous_size else "no earlier pack"
        )
    ancestors = len(seal.last_numbers) - len(seal.originals or ()) - whole
    page.row("Tasks", f"{whole:,} whole, and {counted(ancestors, 'ancestor')}")
    for task in page.some(seal.subjects, 6, "tasks", indent=14):
        page.row("", short_id(task), indent=14)
    payloads = ", ".join(f"{count:,} {state}" for state, count in _payloads(bundle).items())
    page.row("Entries", f"{len(bundle.records):,}; payloads: {payloads}")
    if seal.originals:
        page.row("Originals", f"{counted(_chunks(bundle), 'chunk')} of the sources' own records")
    page.row("Attached", ", ".join(seal.attachments) or "nothing")
    if (seal.since or seal.until) and REPORT not in seal.attachments:
        page.row("", "The report quotes payloads, so it is withheld with them.", indent=14)


def _sealed(bundle: Bundle) -> str:
    return f"{local_time(bundle.seal.time)}, as entry #{bundle.records[-1].position}"


def _payloads(bundle: Bundle) -> dict[str, int]:
    states = Counter[str](record.content_state for record in bundle.records)
    return {state: states[state] for state in ("present", "withheld", "erased")}


def _outcome(comparison: Comparison) -> str:
    if comparison.agreed is None:
        return "NOT CHECKED. The same key signed it, but no proof here links the two."
    return f"both show the same history up to size {comparison.agreed:,}."
