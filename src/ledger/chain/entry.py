"""Reads one entry with its payload, for `ledger show` and the entry page."""

from typing import Any

from ledger.store import Log, Record
from ledger.store.entries import Records


def entry_in_full(log: Log, position: int) -> dict[str, Any]:
    with log.snapshot() as snapshot:
        record = snapshot.at(position)
        content = record.content
        if "output_evidence" in content:
            content = content | {"output": restored_output(snapshot, record)}
    return {
        "position": position,
        "leaf_hash": record.leaf.hex(),
        "entry": record.entry,
        "payload_state": record.content_state,
        "payload": content or None,
    }


def restored_output(snapshot: Records, returned: Record) -> Any:
    """A tool's output, fetched back if it went to the evidence store."""
    if "output" in returned.content or "output_evidence" not in returned.content:
        return returned.content.get("output")
    kept = snapshot.evidence(returned.content["output_evidence"]["digest"])
    try:
        return None if kept is None else kept.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None  # Bytes that are no text are only cited.
