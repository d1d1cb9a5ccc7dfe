"""What a verified bundle holds. Its fields are the keys of the JSON."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger.audit.report.integrity import Attestation
from ledger.integrity.bundles.bundle import Bundle
from ledger.proofs.notes import to_base64
from ledger.store.originals import kept_chunks


@dataclass(frozen=True)
class BundleCheckpoint:
    """The signed state of the log that the bundle's proofs lead to."""

    origin: str
    size: int
    root: str


@dataclass(frozen=True)
class BundleSeal:
    """The entry that says which entries belong in the bundle."""

    position: int
    time: datetime | None


@dataclass(frozen=True, kw_only=True)
class BundleSummary:
    """What a bundle holds, and who signed it."""

    file: Path
    key: str
    signer_verified: bool
    checkpoint: BundleCheckpoint
    seal: BundleSeal
    subjects: tuple[str, ...]
    whole_tasks: int
    """The subjects and all below them."""
    ancestors: int
    excerpted: tuple[str, ...]
    """The ancestors of which it holds only the entries that its seal lists."""
    last_numbers: Mapping[str, int]
    since: datetime | None
    until: datetime | None
    previous_size: int | None
    entries: int
    payloads: dict[str, int]
    """How many are present, withheld and erased."""
    originals: int
    """Chunks of the sources' own records."""
    attachments: Mapping[str, str]
    attestations: tuple[Attestation, ...]
    failures: tuple[str, ...]
    """Why a bundle that was just made lacks a cosignature or the timestamp that the settings ask for."""


def summarise_bundle(bundle: Bundle, path: Path) -> BundleSummary:
    seal, head, whole = bundle.seal, bundle.checkpoint, len(bundle.family.whole)
    states = Counter[str](record.content_state for record in bundle.records)
    return BundleSummary(
        file=path,
        key=str(bundle.key),
        signer_verified=bundle.signer_verified,
        checkpoint=BundleCheckpoint(head.origin, head.size, to_base64(head.root)),
        seal=BundleSeal(bundle.records[-1].position, seal.time),
        subjects=seal.subjects,
        whole_tasks=whole,
        ancestors=len(seal.last_numbers) - len(seal.originals or ()) - whole,
        excerpted=tuple(seal.excerpts or ()),
        last_numbers=seal.last_numbers,
        since=seal.since,
        until=seal.until,
        previous_size=seal.previous_size,
        entries=len(bundle.records),
        payloads={state: states[state] for state in ("present", "withheld", "erased")},
        originals=sum(1 for _ in kept_chunks(bundle.records)),
        attachments=seal.attachments,
        attestations=tuple(bundle.attestations),
        failures=tuple(bundle.failures),
    )
