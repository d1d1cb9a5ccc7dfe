"""Seals tasks in the log, and writes their bundle."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from ledger.chain.names import find_task
from ledger.config.policy import Policy
from ledger.errors import StorageError, TamperError
from ledger.events import BundleSealed
from ledger.files import replacing
from ledger.integrity.attesting import attesting
from ledger.integrity.bundles import container
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.comparing import size_extended
from ledger.integrity.bundles.excerpts import excerpts_of
from ledger.integrity.bundles.family import Family, sealed_numbers
from ledger.integrity.bundles.layout import (
    CHECKPOINT,
    ENTRIES,
    MANIFEST,
    NOTE,
    POLICY,
    Line,
    Manifest,
    Previous,
    encode,
    evidence_member,
    format_for,
    original_member,
)
from ledger.integrity.bundles.verifying import verify
from ledger.integrity.signing import sign_prefix, verifier_key
from ledger.proofs.notes import to_base64
from ledger.proofs.proving import prove_consistency, prove_inclusion, root_of
from ledger.store import Log, Record, Snapshot
from ledger.store.erasing import kept_digest
from ledger.store.originals import kept_chunks
from ledger.store.snapshot import evidence_digest

# It names no key: one that travels with the file proves nothing.
_HOW_TO_VERIFY = b"""\
This is a bundle: part of the record of what AI agents were told and did, with
proofs that nothing in it was changed or left out since a ledger signed it.

To verify it, you need the `ledger` command (Python package delegation-ledger)
and the key of the ledger that made it. The sender prints that with `ledger key`.
Get it by another way than this file.

    ledger verify FILE.zip --key KEY

Use the zip file as you got it, not one that was unpacked and packed again.
The exit status is 0 if every check passes, 1 if the file was changed or another
key signed it, and 2 if it cannot be checked. The output names its tasks.
To read one:

    ledger trace TASK --bundle FILE.zip --key KEY
"""


@dataclass(frozen=True, kw_only=True)
class BundleSpec:
    """What goes into a bundle. `BundleSealed` explains the fields."""

    subjects: Sequence[str]
    payloads: bool = True
    originals: bool = False
    """Whether to include the originals of the subjects, and of all tasks below them."""
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None
    previous_size: int | None = None


def task_spec(
    log: Log, name: str, policy: Policy, *, payloads: bool = True, previous: Path | None = None
) -> BundleSpec:
    """The spec of one task's bundle. Of the policy, it attaches only what a trace depends on."""
    phrases = json.dumps(policy.dump_phrases(), ensure_ascii=False, separators=(",", ":")).encode()
    previous_size = size_extended(log, previous) if previous else None
    with log.snapshot() as snapshot:
        return BundleSpec(
            subjects=[find_task(snapshot, name)],
            payloads=payloads,
            attachments={POLICY: phrases},
            previous_size=previous_size,
        )


def make_bundle(log: Log, spec: BundleSpec, path: Path, *, person: str | None = None) -> Bundle:
    """Seal the tasks and write their bundle. It is verified as a recipient would before the file appears."""
    if path.resolve().is_relative_to(log.home.resolve()) or (path.exists() and not path.is_file()):
        raise StorageError(f"cannot write {path}: name an ordinary file outside the ledger's folder")
    key, spec = verifier_key(log), replace(spec, attachments={NOTE: _HOW_TO_VERIFY, **spec.attachments})
    try:
        with replacing(path) as file:
            with attesting(log) as attest:
                sealed = log.append_computed(partial(_seal, spec, person), writer="recorder")
                attested = attest(sign_prefix(log, sealed.position + 1))  # Others may have appended since.
            with log.snapshot() as snapshot:
                members = dict(_contents(snapshot, snapshot.at(sealed.position), str(key), attested.note))
            members |= spec.attachments
            try:
                bundle = verify(members, key)
            except TamperError as error:
                raise TamperError(
                    f"no bundle was written: {error}. Unless an erasure ran meanwhile, run `ledger verify`."
                ) from None
            container.write(file, members)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    return replace(bundle, failures=attested.failures)


def _seal(spec: BundleSpec, person: str | None, log: Snapshot) -> BundleSealed:
    family = (task for each in spec.subjects for task in (*log.subtree(each), *log.ancestors(each)))
    last_numbers = {task: log.last_number(task) for task in dict.fromkeys(family)}
    digests = {name: evidence_digest(content) for name, content in spec.attachments.items()}
    whole = {task for subject in spec.subjects for task in log.subtree(subject)}
    archives = _archives(log, whole) if spec.originals else {}
    return BundleSealed(
        # In a task without entries, the seal would hide that its own record is missing.
        task=max(last_numbers, key=lambda task: last_numbers[task] > 0),
        last_numbers=last_numbers | archives,
        excerpts=excerpts_of(log, [task for task in last_numbers if task not in whole], whole) or None,
        originals=tuple(archives) or None,
        person=person,
        subjects=tuple(spec.subjects),
        payloads=spec.payloads,
        attachments=digests,
        since=spec.since,
        until=spec.until,
        previous_size=spec.previous_size,
    )


def _archives(log: Snapshot, whole: set[str]) -> dict[str, int]:
    """The last number of each archive that holds records of no other tasks than the bundle has whole."""
    owners: dict[str, set[str]] = defaultdict(set)
    for chunk in list(log.of_kind("original.kept")):
        entry = chunk.entry
        if "trace_id" in entry and chunk.task not in owners:
            owners[chunk.task] = log.spans.tasks_in(entry["trace_id"])
        owners[chunk.task].update(entry["tasks"])
    return {
        archive: log.last_number(archive) for archive, tasks in owners.items() if tasks and tasks <= whole
    }


def _contents(log: Snapshot, sealed: Record, key: str, note: bytes) -> Iterator[tuple[str, bytes]]:
    seal, size = Bundle.seal_in(sealed), sealed.position + 1
    numbers = {task: set(sealed_numbers(seal, task)) for task in seal.last_numbers}
    records = [each for task in numbers for each in log.of_task(task) if each.number in numbers[task]]
    records = [*sorted(records, key=lambda record: record.position), sealed]
    family = Family(seal, records)
    subtree = cache(log.subtree_hash)

    lines, evidence = bytearray(), set()
    for record in records:
        payload = {}
        if record.content_state == "present" and family.carries_payload(record.entry):
            payload = _payload(record)
            evidence.add(kept_digest(record))
        proof = _encode_proof(prove_inclusion(record.position, size, subtree))
        lines += encode(
            Line(position=record.position, entry=record.canonical.decode(), proof=proof, **payload)
        )
        container.check_limits(len(evidence), len(lines))
    yield ENTRIES, bytes(lines)

    total = len(lines)
    for digest in filter(None, evidence):
        if (content := log.evidence(digest)) is not None:
            container.check_limits(len(evidence), total := total + len(content))
            yield evidence_member(digest), content

    for chunk in kept_chunks(record for record in records if family.carries_payload(record.entry)):
        container.check_limits(len(evidence), total := total + chunk.content["size"])
        yield original_member(chunk.content["digest"]), log.originals.text(chunk)

    previous = None
    if seal.previous_size:
        proof = _encode_proof(prove_consistency(seal.previous_size, size, subtree))
        previous = Previous(root=to_base64(root_of(seal.previous_size, subtree)), proof=proof)
    yield CHECKPOINT, note
    yield MANIFEST, encode(Manifest(format=format_for(seal, note), key=key, previous=previous))


def _payload(record: Record) -> dict[str, str]:
    _ = record.content  # Reading it checks it.
    assert record.salt and record.data
    plain = zlib.decompress(record.data) if record.compressed else record.data
    return {"salt": to_base64(record.salt), "payload": plain.decode()}


def _encode_proof(proof: Sequence[bytes]) -> tuple[str, ...]:
    return tuple(map(to_base64, proof))
