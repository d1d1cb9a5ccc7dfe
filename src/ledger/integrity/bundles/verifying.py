"""Verifies a bundle, with no ledger. These are all of the checks:

1. The key signed the checkpoint, and in format 3 others did after it.
2. Each entry is in the checkpoint's tree, and each payload is the one that its entry committed to.
3. The log ends with the seal. The others are each sealed task's, from number 1 to its last or as its excerpt
   lists them, and no more.
4. Every child below a subject and every ancestor is sealed, and the delegations form a forest.
5. A payload is absent exactly if the seal withholds it or its erasure is on record.
6. The other members are the seal's attachments and the kept evidence and originals, each with its digest.
7. The checkpoint extends the earlier tree that the seal names.
8. Each witness and timestamp authority that the verifier trusts has signed the checkpoint.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidProof, TamperError
from ledger.events import BundleSealed, Evidence
from ledger.integrity.attestations import Attester, examine, kind_of, require_valid
from ledger.integrity.bundles import container, layout
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.family import Family, sealed_numbers
from ledger.integrity.bundles.layout import CHECKPOINT, ENTRIES, MANIFEST, EntryShape, Line, Manifest
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.merkle import hash_leaf
from ledger.proofs.notes import Verifier, from_base64, open_note, split_note
from ledger.proofs.proving import check_consistency, check_inclusion
from ledger.store import Record
from ledger.store.payloads import commit
from ledger.store.snapshot import evidence_digest

_FIXED_MEMBERS = {CHECKPOINT, ENTRIES, MANIFEST}
_ERASURES = ("content.erased", "original.erased")
_SALT_BYTES = 32


def open_bundle(path: Path, trusted: Verifier | None, attesters: Sequence[Attester] = ()) -> Bundle:
    """Raises InvalidProof if the file cannot be checked, and TamperError if a check fails."""
    try:
        with path.open("rb") as file:
            return verify(container.read(file), trusted, attesters)
    except OSError as error:
        raise InvalidProof(f"cannot read {path}: {error.strerror}") from None
    except InvalidProof as error:
        other = what_it_is(path, "a bundle", "a zip file")
        raise InvalidProof(f"{path}: {f'not a bundle: {other}' if other else error}") from None
    except TamperError as error:
        raise TamperError(f"{path}: {error}") from None


def verify(
    members: Mapping[str, bytes], trusted: Verifier | None, attesters: Sequence[Attester] = ()
) -> Bundle:
    if missing := _FIXED_MEMBERS - members.keys():
        raise InvalidProof(f"it has no {min(missing)}")
    manifest = _manifest(members[MANIFEST])
    key = Verifier.parse(manifest.key)
    if manifest.key != str(trusted or key):
        raise TamperError(f"it names the signer {manifest.key!r:.160}, which is not the trusted key")

    checkpoint = _signed_checkpoint(members[CHECKPOINT], key, manifest)  # 1
    records = list(_included_records(members[ENTRIES], checkpoint))  # 2
    seal = _complete_seal(records, checkpoint)  # 3
    if manifest.format != layout.format_for(seal, members[CHECKPOINT]):
        raise TamperError("its manifest states another format than its seal calls for")
    family = _closed_family(seal, records)  # 4
    records = list(_accounted_for(records, family))  # 5
    _check_other_members(members, seal, records)  # 6
    roots = _previous_root(manifest, seal, checkpoint)  # 7
    require_valid(attestations := examine([members[CHECKPOINT]], attesters))  # 8
    return Bundle(
        key=key,
        signer_verified=trusted is not None,
        checkpoint=checkpoint,
        attestations=attestations,
        roots=roots | {checkpoint.size: checkpoint.root},
        seal=seal,
        family=family,
        records=records,
        members=members,
    )


def _manifest(encoded: bytes) -> Manifest:
    with layout.well_formed(MANIFEST):
        stated = layout.json_object(encoded).get("format")
    if stated not in (layout.FORMAT, layout.EXTENDED_FORMAT, layout.ATTESTED_FORMAT):
        raise InvalidProof(f"it has format {stated!r:.20}, and this version reads formats 1 to 3")
    return layout.parse(Manifest, encoded, MANIFEST)


def _signed_checkpoint(note: bytes, key: Verifier, manifest: Manifest) -> Checkpoint:
    checkpoint = Checkpoint.parse(open_note(note, [key])[0])
    text, (_, *others) = split_note(note)
    may_be_attested = manifest.format == layout.ATTESTED_FORMAT
    are_allowed = all(may_be_attested and kind_of(each) for each in others)
    if text != checkpoint.text or checkpoint.origin != key.name or not are_allowed:
        raise TamperError("its checkpoint is not the signer's alone")
    return checkpoint


def _included_records(lines: bytes, checkpoint: Checkpoint) -> Iterator[Record]:
    last = -1
    for number, encoded in enumerate(BytesIO(lines), 1):
        line = layout.parse(Line, encoded, f"line {number} of {ENTRIES}")
        if line.position <= last:
            raise TamperError(f"entry {line.position} is repeated or out of order")
        last, entry = line.position, line.entry.encode()
        record = Record(line.position, hash_leaf(entry), entry, None, None, None)
        try:
            check_inclusion(record.leaf, line.position, checkpoint.size, _hashes(line.proof), checkpoint.root)
        except TamperError as error:
            raise TamperError(f"entry {line.position} is not in the signed log: {error}") from None
        with layout.well_formed(f"entry {line.position}"):
            EntryShape.model_validate(layout.json_object(entry))
            _ = record.entry  # The store's own parser must take it too.
        yield record if line.payload is None and line.salt is None else _with_payload(record, line)


def _with_payload(record: Record, line: Line) -> Record:
    salt, payload = from_base64(line.salt or "", "a salt"), (line.payload or "").encode()
    # HMAC pads its key with zeros, so a longer salt can give the same commitment.
    if len(salt) != _SALT_BYTES or commit(salt, payload) != record.entry.get("commitment"):
        raise TamperError(f"the payload of entry {record.position} is not what was recorded")
    with layout.well_formed(f"the payload of entry {record.position}"):
        if layout.json_object(payload).keys() & EntryShape.model_fields.keys():
            raise ValueError("it holds a field of the entry")
    return replace(record, salt=salt, compressed=False, data=payload)


def _complete_seal(records: Sequence[Record], checkpoint: Checkpoint) -> BundleSealed:
    if not records or records[-1].entry["kind"] != "bundle.sealed":
        raise TamperError("its seal is missing")
    # Or else a bundle could be cut back to the seal of an earlier one, which it holds as an ordinary entry.
    if records[-1].position != checkpoint.size - 1:
        raise TamperError(
            f"it ends at an earlier seal, and what follows entry {records[-1].position} is left out"
        )
    seal = Bundle.seal_in(records[-1])
    due = {task: iter(sealed_numbers(seal, task)) for task in seal.last_numbers}
    for record in records[:-1]:
        expected = next(due.get(record.task, iter(())), None)
        if expected is None or record.number < expected:
            raise TamperError(f"entry {record.position} is not covered by the seal")
        if record.number != expected:
            raise TamperError(f"number {expected} of task {record.task} is left out")
    for task, last in seal.last_numbers.items():
        if (missing := next(due[task], None)) is not None:
            raise TamperError(f"number {missing} of task {task} is left out; {last} were sealed")
    if records[-1].number != (following := seal.last_numbers.get(seal.task, 0) + 1):
        raise TamperError(f"number {following} of task {seal.task} is left out")
    if len({record.id for record in records}) < len(records):
        raise TamperError("two entries have one id")
    return seal


def _closed_family(seal: BundleSealed, records: Sequence[Record]) -> Family:
    family = Family(seal, records)
    sealed = seal.last_numbers.keys()
    parents = {parent for child, parent in family.active_links if child in sealed}
    children = {child for child, parent in family.active_links if parent in family.whole}
    if unsealed := {*seal.subjects, *(seal.originals or ()), *parents, *children} - sealed:
        raise TamperError(f"task {min(unsealed)} belongs in it, but is not sealed")
    if cut := (seal.excerpts or {}).keys() & {*family.whole, *(seal.originals or ())}:
        raise TamperError(f"task {min(cut)} belongs in it whole, but is sealed as an excerpt")
    if len(dict(family.active_links)) < len(family.active_links):
        raise TamperError("a task has two parents")
    for task in sealed:
        family.ancestors(task)  # Raises on a circle.
    return family


def _accounted_for(records: Sequence[Record], family: Family) -> Iterator[Record]:
    erasures = (record.entry for record in records if record.kind in _ERASURES)
    erased = {(entry["task"], event) for entry in erasures for event in entry.get("events", ())}
    for record in records:
        is_erased = (record.task, record.id) in erased
        is_due = "commitment" in record.entry and not is_erased and family.carries_payload(record.entry)
        if is_due and record.data is None:
            raise TamperError(
                f"the payload of entry {record.position} is missing, and no erasure is on record"
            )
        if record.data is not None and not is_due:
            raise TamperError(f"the payload of entry {record.position} is not covered by the seal")
        yield replace(record, salt=b"", data=b"") if is_erased else replace(record, withheld=not is_due)


def _check_other_members(members: Mapping[str, bytes], seal: BundleSealed, records: Sequence[Record]) -> None:
    digests = dict(seal.attachments)
    for record in records:
        if record.kind == "evidence.kept" and record.content:
            with layout.well_formed(f"the payload of entry {record.position}"):
                kept = str(Evidence.model_validate(record.content.get("evidence")).digest)
            digests[layout.evidence_member(kept)] = kept
        elif record.kind == "original.kept" and record.content:
            kept = str(record.content.get("digest"))
            digests[layout.original_member(kept)] = kept
    if strays := members.keys() - digests.keys() - _FIXED_MEMBERS:
        raise TamperError(f"{min(strays):.80} is not covered by the signature")
    for name, digest in digests.items():
        if name not in members:
            raise TamperError(f"{name:.80} is left out")
        if evidence_digest(members[name]) != digest:
            raise TamperError(f"{name:.80} is not what was recorded")


def _previous_root(manifest: Manifest, seal: BundleSealed, checkpoint: Checkpoint) -> dict[int, bytes]:
    size, previous = seal.previous_size, manifest.previous
    if size is None and previous is None:
        return {}
    if not size or previous is None:
        raise TamperError("its consistency proof is not the one that the seal calls for")
    root = from_base64(previous.root, "the previous root")
    check_consistency(size, root, checkpoint.size, checkpoint.root, _hashes(previous.proof))
    return {size: root}


def _hashes(proof: Iterable[str]) -> list[bytes]:
    return [from_base64(encoded, "a hash in a proof") for encoded in proof]
