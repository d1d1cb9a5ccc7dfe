"""Notes when each token that may write was last used, without a write to the database for each request."""

from datetime import UTC, datetime

from ledger.store.tokens import Tokens


class Contacts:
    """Buffers the time of each token's last use until `save`."""

    def __init__(self, tokens: Tokens) -> None:
        """`tokens` must not be shared, or a save that waits for the log would block every request."""
        self._tokens = tokens
        self._seen: dict[str, datetime] = {}
        self._saved: dict[str, datetime] = {}

    def note(self, name: str) -> None:
        self._seen[name] = datetime.now(UTC)

    def save(self) -> None:
        seen = self._seen.copy()
        if unsaved := dict(seen.items() - self._saved.items()):
            self._tokens.note_contacts(unsaved)
        self._saved = seen

    def close(self) -> None:
        self._tokens.close()
