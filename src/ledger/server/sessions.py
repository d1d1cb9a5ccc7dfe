"""Who is signed in. A browser keeps only a random key, so that signing out really ends its access."""

import secrets
import time

LIFETIME_SECONDS = 12 * 3600
_MAX_SESSIONS = 10_000


class Sessions:
    """The browser sessions, in memory: a token's secret for each random key."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, float]] = {}

    def begin(self, secret: str) -> str:
        if len(self._open) >= _MAX_SESSIONS:
            self.end(next(iter(self._open)))
        key = secrets.token_urlsafe(32)
        self._open[key] = secret, time.time() + LIFETIME_SECONDS
        return key

    def secret_for(self, key: str) -> str | None:
        """The session's token, unless it expired. Each request checks that, so revoking ends sessions."""
        secret, expiry = self._open.get(key, (None, 0))
        return secret if time.time() < expiry else None

    def end(self, key: str) -> None:
        self._open.pop(key, None)
