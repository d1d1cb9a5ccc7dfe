"""The in-memory form of a verified bundle."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from ledger.audit.report.integrity import Attestation
from ledger.events import BundleSealed
from ledger.events.mapper import to_event
from ledger.integrity.bundles.family import Family
from ledger.integrity.bundles.layout import evidence_member, well_formed
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import Verifier
from ledger.store import Record


@dataclass(frozen=True, kw_only=True)
class Bundle:
    """A verified bundle. It answers a trace's look-ups as the log did at the seal."""

    key: Verifier
    signer_verified: bool
    """False if the key is only the one that the bundle names for itself."""
    checkpoint: Checkpoint
    attestations: Sequence[Attestation]
    failures: Sequence[str] = ()
    """For its maker: why it lacks outside proof that the settings ask for."""
    roots: Mapping[int, bytes]
    """By size: the checkpoint's, and that of the earlier one, which it is proven to extend."""
    seal: BundleSealed
    family: Family
    records: Sequence[Record]
    """In the log's order. The seal is the last."""
    members: Mapping[str, bytes]

    @staticmethod
    def seal_in(record: Record) -> BundleSealed:
        with well_formed("the seal"):
            return cast(BundleSealed, to_event(record.entry, {}, is_whole=False))

    def tasks_beginning(self, name: str) -> dict[str, str | None]:
        """The tasks whose id or source id begins so.

        Ancestors are left out: their other children are absent.
        """
        source_ids: dict[str, str | None] = dict.fromkeys(self.family.whole)
        for entry in (record.entry for record in self.records):
            if entry["kind"] == "task.started" and entry["task"] in source_ids and entry.get("source_id"):
                source_ids[entry["task"]] = entry["source_id"]
        return {
            task: source_id
            for task, source_id in source_ids.items()
            if task.startswith(name) or (source_id or "").startswith(name)
        }

    def ancestors(self, task: str) -> list[str]:
        return self.family.ancestors(task)

    def subtree(self, task: str) -> list[str]:
        return self.family.subtree(task)

    def outline(self, tasks: Iterable[str], *, in_full: Iterable[str] = ()) -> list[Record]:
        outlined, whole = set(tasks), set(in_full)
        found = {
            entry["id"]: record
            for record in self.records
            if (entry := record.entry)["task"] in whole
            or (entry["task"] in outlined and not entry["kind"].startswith("tool."))
        }
        calls = {record.entry.get("call") for record in found.values()} - found.keys()
        return [*found.values(), *filter(None, map(self.with_id, filter(None, calls)))]

    def at_each(self, positions: Iterable[int]) -> dict[int, Record]:
        return {position: self._by_position[position] for position in positions}

    def with_id(self, event: str) -> Record | None:
        return self._by_id.get(event)

    def evidence(self, digest: str) -> bytes | None:
        return self.members.get(evidence_member(digest))

    @cached_property
    def _by_position(self) -> dict[int, Record]:
        return {record.position: record for record in self.records}

    @cached_property
    def _by_id(self) -> dict[str, Record]:
        return {record.id: record for record in self.records}
