"""The words for a task's status. Unlike the other phrases, they need no event models."""

from datetime import UTC, datetime, timedelta

_LONG_IDLE = timedelta(hours=1)


def status(recorded: str, active_at: datetime | None) -> str:
    """The status in words. Most tasks that have long been silent were closed or killed without a record."""
    is_idle = active_at is not None and datetime.now(UTC) - active_at > _LONG_IDLE
    return "no end recorded" if recorded == "running" and is_idle else recorded
