"""Who is signed in. A browser keeps only a random key, so that signing out really ends its access."""

import secrets
import time
from dataclasses import dataclass

LIFETIME_SECONDS = 12 * 3600
_MAX_SESSIONS = 10_000


@dataclass(frozen=True)
class Draft:
    """What was typed into a page's form, and could not be recorded before signing in."""

    path: str
    fields: dict[str, str]


@dataclass
class Session:
    """One browser's session. Each request checks its token, so revoking that ends it."""

    secret: str
    expiry: float
    draft: Draft | None


class Sessions:
    """The browser sessions, in memory, each under a random key."""

    def __init__(self) -> None:
        self._open: dict[str, Session] = {}

    def begin(self, secret: str, draft: Draft | None = None) -> str:
        if len(self._open) >= _MAX_SESSIONS:
            self.end(next(iter(self._open)))
        key = secrets.token_urlsafe(32)
        self._open[key] = Session(secret, time.time() + LIFETIME_SECONDS, draft)
        return key

    def find(self, key: str) -> Session | None:
        """The session, unless it expired."""
        session = self._open.get(key)
        return session if session and time.time() < session.expiry else None

    def end(self, key: str) -> None:
        self._open.pop(key, None)
