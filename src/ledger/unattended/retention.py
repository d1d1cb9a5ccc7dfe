"""Erases the content that has outlived the retention period."""

from datetime import UTC, datetime, time, timedelta

from ledger.config.unattended import Retention
from ledger.integrity import erasure
from ledger.integrity.selecting import selector
from ledger.render.text import counted
from ledger.store import Log


def enforce(log: Log, retention: Retention) -> str | None:
    """Erase what is due and not held. Returns a sentence on what went, or None if nothing did."""
    erasure.finish(log)  # This reports one that was never recorded, of which the next would leave no sign.
    # An erasure rewrites the database. With whole days, a ledger in steady use has one a day.
    first_kept = datetime.now(UTC).date() - timedelta(days=retention.days)
    due = selector(task=None, before=datetime.combine(first_kept, time.min, UTC), person=None, matching=None)
    reason = f"Retention period of {counted(retention.days, 'day')}: content from before {first_kept} UTC."
    receipt = erasure.erase(log, due, with_copies=False, reason=reason, person=None)
    counts = {"payload": len(receipt.erased), "original chunk": receipt.originals, "span": receipt.spans}
    if not (erased := ", ".join(counted(number, noun) for noun, number in counts.items() if number)):
        return None
    return f"{reason} Erased {erased}." + f" Legal holds keep {receipt.held:,} more." * bool(receipt.held)
