"""Checks of the record itself. Each says what it verified, or raises the first damage that it finds."""

from ledger.errors import NewerFormat, StorageError
from ledger.integrity.damage import Damage
from ledger.proofs.merkle import HASH_SIZE, Frontier, hash_leaf
from ledger.store import Record
from ledger.store.entries import canonical
from ledger.store.erasing import kept_digest
from ledger.store.format import ENTRY_FORMAT, FORMAT, LOWEST_STORED_LEVEL
from ledger.store.inspection import Inspection, Row, seen_set
from ledger.store.originals import kept_chunks, unpack


def entries(log: Inspection) -> str:
    for position, (record, columns) in enumerate(log.entries()):
        if record.position < position:
            raise Damage("extra", f"a row stands before the first entry, at {record.position}")
        if record.position > position:
            raise Damage("missing", f"entry {position} is gone", position)
        _check_entry(record, columns)
        _check_payload(record)
    return "no gaps; each matches its hash, its look-up columns and its payload"


def tree(log: Inspection) -> str:
    recomputed, stored = Frontier(), 0
    for leaf in log.leaves():
        for level, offset, computed in recomputed.add(leaf):
            if level >= LOWEST_STORED_LEVEL:
                _check_subtree(log, level, offset, computed)
                stored += 1
    _check_head(log, recomputed)
    if log.count("subtree") != stored:
        raise Damage("extra", "a stored subtree belongs to no entries")
    return "the head and every stored subtree follow from the entries"


def numbering(log: Inspection) -> str:
    for position, number, expected in log.misnumbered():
        raise Damage("altered", f"entry {position} has number {number} in its task, not {expected}", position)
    return "no gaps within any task"


def payloads(log: Inspection) -> str:
    for position, is_empty in log.wrongly_erased():
        if is_empty:
            raise Damage(
                "missing", f"entry {position} has lost its content, and no erasure lists it", position
            )
        raise Damage("not erased", f"entry {position} is erased on record, and still has content", position)
    if (stray := log.stray_payload()) is not None:
        raise Damage("extra", f"the payload at {stray} belongs to no entry")
    erased = log.count_erased()
    return f"{log.count('payload') - erased:,} present, {erased:,} erased on record, none missing"


def evidence(log: Inspection) -> str:
    kept = 0
    with seen_set() as is_first:
        for record in log.records_with(b'"evidence.kept"'):
            if (digest := kept_digest(record)) and is_first(digest):
                _check_evidence(log, digest, record.position)
                kept += 1
    if log.count("evidence") != kept:
        raise Damage("extra", "the store holds evidence that no entry keeps")
    return f"{kept:,} kept, each under its digest"


def originals(log: Inspection) -> str:
    kept = 0
    for record in kept_chunks(log.records_with(b'"original.kept"')):
        at = record.position
        if (data := log.originals.data_at(at)) is None:
            raise Damage("missing", f"the original of entry {at} is gone", at)
        try:
            unpack(data, record.content)
        except (ValueError, TypeError):
            raise Damage("altered", f"the original of entry {at} does not match its digest", at) from None
        kept += 1
    if log.count("original") != kept:
        raise Damage("extra", "the store holds an original that no entry keeps")
    return f"{kept:,} chunks kept, each with the digest that its entry gives"


def _check_entry(record: Record, columns: Row) -> None:
    at = record.position
    if not isinstance(record.canonical, bytes) or hash_leaf(record.canonical) != record.leaf:
        raise Damage("altered", f"entry {at} does not match its hash", at)
    try:
        entry = record.entry
        stated = entry["id"], entry["task"], entry["number"], entry["kind"]
    except (ValueError, KeyError, TypeError, NewerFormat):
        raise Damage("altered", f"entry {at} is no entry of format {ENTRY_FORMAT}", at) from None
    if canonical(entry) != record.canonical:  # Else two parsers could read it in two ways.
        raise Damage("altered", f"entry {at} is not canonical JSON", at)
    if columns != stated:
        raise Damage("altered", f"the look-up columns of entry {at} differ from the entry", at)


def _check_payload(record: Record) -> None:
    at, stored = record.position, (record.salt, record.data)
    if record.content_state == "none":
        if stored != (None, None):
            raise Damage("extra", f"entry {at} has a payload, and commits to none", at)
    elif stored == (None, None):
        raise Damage("missing", f"the payload of entry {at} is gone", at)
    elif stored != (b"", b"") and not _matches_commitment(record):
        raise Damage("altered", f"the payload of entry {at} is not what was recorded", at)


def _matches_commitment(record: Record) -> bool:
    # HMAC pads its key with zeros, so the commitment alone does not fix the salt's length.
    is_salt = isinstance(record.salt, bytes) and len(record.salt) == HASH_SIZE
    try:
        return is_salt and record.compressed in (False, True) and isinstance(record.content, dict)
    except StorageError:
        return False


def _check_subtree(log: Inspection, level: int, offset: int, computed: bytes) -> None:
    first, count = offset << level, 1 << level
    try:
        stored = log.subtree_hash(level, offset)
    except StorageError:
        raise Damage(
            "missing", f"the hash over {_describe_range(first, count)} is gone", first, first + count - 1
        ) from None
    if stored != computed:
        raise _mismatch(first, count)


def _check_head(log: Inspection, recomputed: Frontier) -> None:
    match list(log.rows("head", "format, size, frontier")):
        case [(version, int(size), bytes(frontier))] if version == FORMAT and size >= 0:
            pass
        case _:
            raise Damage("altered", "the head is not one row with a format, a size and a frontier")
    if size != recomputed.size:
        message = f"the head counts {size:,} entries, and the log has {recomputed.size:,}"
        raise Damage("missing" if size > recomputed.size else "extra", message, min(size, recomputed.size))
    first = 0
    for computed in recomputed.hashes:
        count = 1 << (size - first).bit_length() - 1
        if frontier[:HASH_SIZE] != computed:
            raise _mismatch(first, count)
        first, frontier = first + count, frontier[HASH_SIZE:]
    if frontier:
        raise Damage("extra", "the head holds a hash that belongs to no entries")


def _check_evidence(log: Inspection, digest: str, at: int) -> None:
    try:
        content = log.evidence(digest)
    except (StorageError, TypeError):
        raise Damage("altered", f"the evidence of entry {at} does not match its digest", at) from None
    if content is None:
        raise Damage("missing", f"the evidence of entry {at} is gone", at)


def _mismatch(first: int, count: int) -> Damage:
    return Damage(
        "altered", f"the tree's hash does not match {_describe_range(first, count)}", first, first + count - 1
    )


def _describe_range(first: int, count: int) -> str:
    return f"entries {first} to {first + count - 1}" if count > 1 else f"entry {first}"
