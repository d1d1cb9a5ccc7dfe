"""The idle timeout, after which a record that has not come is taken to be missing."""

from datetime import UTC, datetime

from ledger.sources.transcript.items import Place

_NEVER = datetime(9000, 1, 1, tzinfo=UTC)


class IdleTimeout:
    """Decides whether to stop waiting for what should follow a record, and remembers the oldest wait."""

    def __init__(self, idle_before: datetime | None) -> None:
        self._idle_before = idle_before
        self.waiting_since: datetime | None = None
        """The time of the oldest record that is still waiting."""

    @property
    def is_live(self) -> bool:
        """Whether the log is known to be growing, so that a missing file may yet appear."""
        return self._idle_before is None

    def has_expired(self, place: Place) -> bool:
        """Whether the wait after this place is over. A record without a time waits for `--settle`."""
        time = place.time or _NEVER
        if self._idle_before and time < self._idle_before:
            return True
        self.waiting_since = min(time, self.waiting_since or time)
        return False
