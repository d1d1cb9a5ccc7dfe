"""The tokens that open the server. They are in the database, so that all of a ledger's servers share them."""

import hashlib
import json
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from ledger.entry_fields import format_time
from ledger.errors import InvalidSettings, NotFound
from ledger.store.connections import Connection
from ledger.store.opening import open_database

Right = Literal["write", "read", "review"]

_TOKENS = 'SELECT name, "right", projects, created, revoked, last_contact FROM token'
_ADD = 'INSERT INTO token (name, digest, "right", projects, created) VALUES (?, ?, ?, ?, ?)'
_ROTATE = "UPDATE token SET digest = ? WHERE name = ?"
_REVOKE = "UPDATE token SET revoked = ? WHERE name = ? AND revoked IS NULL"
_NOTE_CONTACT = "UPDATE token SET last_contact = ? WHERE name = ? AND coalesce(last_contact, '') < ?"


@dataclass(frozen=True)
class Token:
    """An access token, without its secret."""

    name: str
    right: Right
    created: datetime
    revoked: datetime | None
    last_contact: datetime | None
    projects: tuple[str, ...] = ()
    """The only projects that it may read or write. Without any, it may all."""


class Tokens:
    """Creates, revokes and looks up a ledger's access tokens."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        self._database = open_database(home, url)

    def create(self, name: str, right: Right, projects: Sequence[str] = ()) -> str:
        """Return the secret, which cannot be had again. A name is never reused, since entries cite it."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise InvalidSettings("a token's name has up to 64 letters, digits and _.-")
        secret, stored = _new_secret(), json.dumps(list(dict.fromkeys(projects))) if projects else None
        with self._database.writing() as connection:
            if token_named(connection, name):
                raise InvalidSettings(f"there is or was a token named {name}; choose another name")
            connection.execute(_ADD, (name, _digest(secret), right, stored, _now()))
        return secret

    def rotate(self, name: str) -> str:
        """Replace a token's secret. Its name stays, and with that its tasks."""
        if self._named(name).revoked:
            raise InvalidSettings(f"the token {name} is revoked, and stays so")
        with self._database.writing() as connection:
            connection.execute(_ROTATE, (_digest(secret := _new_secret()), name))
        return secret

    def revoke(self, name: str) -> None:
        self._named(name)
        with self._database.writing() as connection:
            connection.execute(_REVOKE, (_now(), name))

    def note_contacts(self, times: Mapping[str, datetime]) -> None:
        """Store when each named token was last used, unless another server stored a later time."""
        with self._database.writing() as connection:
            for name, time in times.items():
                connection.execute(_NOTE_CONTACT, (format_time(time), name, format_time(time)))

    def all(self) -> list[Token]:
        with self._database.reading() as connection:
            return [_token(*row) for row in connection.execute(f"{_TOKENS} ORDER BY name")]

    def with_secret(self, secret: str) -> Token | None:
        with self._database.reading() as connection:
            query = f"{_TOKENS} WHERE digest = ? AND revoked IS NULL"
            row = connection.execute(query, [_digest(secret)]).fetchone()
        return _token(*row) if row else None

    def close(self) -> None:
        self._database.close()

    def _named(self, name: str) -> Token:
        if not (found := [token for token in self.all() if token.name == name]):
            raise NotFound(f"there is no token named {name!r:.80}; `ledger token list` shows them")
        return found[0]


def token_named(connection: Connection, name: str) -> Token | None:
    row = connection.execute(f"{_TOKENS} WHERE name = ?", [name]).fetchone()
    return _token(*row) if row else None


def devices(home: Path, url: str | None) -> list[Token]:
    """The tokens that may write, or once might. The one that has been silent longest comes first."""
    with closing(Tokens(home, url)) as tokens:
        writing = [token for token in tokens.all() if token.right == "write"]
    never = datetime.min.replace(tzinfo=UTC)
    return sorted(writing, key=lambda token: (bool(token.revoked), token.last_contact or never))


def _token(name: str, right: Right, projects: str | None, created: str, *times: str | None) -> Token:
    revoked, last_contact = (datetime.fromisoformat(time) if time else None for time in times)
    return Token(
        name,
        right,
        datetime.fromisoformat(created),
        revoked,
        last_contact,
        tuple(json.loads(projects or "[]")),
    )


def _new_secret() -> str:
    return f"ldg_{secrets.token_hex(32)}"


def _digest(secret: str) -> str:
    """A secret's SHA-256. It has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _now() -> str:
    return format_time(datetime.now(UTC))
