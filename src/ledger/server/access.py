"""Who may ask: by which name and from which page they came, and which token they hold."""

import ipaddress
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ledger.events import Event
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.server.refusals import Refusal
from ledger.server.service import TheService
from ledger.store.tokens import Right, Token, Tokens

_bearer = HTTPBearer(
    auto_error=False, description="From `ledger token create`. Needed once any token exists."
)


@dataclass(frozen=True)
class Names:
    """Keeps out other sites' pages, which a browser would let post here or rebind their own name to us."""

    allowed: frozenset[str] | None
    """Beside loopback. None allows any, which is safe only where tokens are needed."""

    async def __call__(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = _name_in(host)
        if self.allowed is not None and not is_loopback(name) and name not in self.allowed:
            cause = f"this server does not answer to {name!r:.80}; see --allow-host"
            raise Refusal(HTTPStatus.MISDIRECTED_REQUEST, cause)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(HTTPStatus.FORBIDDEN, f"requests from pages of {origin!r:.80} are not allowed")


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


@dataclass(frozen=True)
class Caller:
    token: Token | None
    """None where the ledger has no tokens."""

    def writer(self, way_in: str) -> str:
        return f"{way_in}@{self.token.name}" if self.token else way_in

    def check_may_send(self, events: Iterable[Event]) -> None:
        """Else any device could lift a legal hold, or silence the findings about itself."""
        kinds = {event.kind for event in events}.intersection(ADMINISTRATIVE_KINDS)
        if self.token and kinds:
            raise Refusal(
                HTTPStatus.FORBIDDEN, f"a token that may write cannot send {', '.join(sorted(kinds))}"
            )


def identify(tokens: Tokens, secret: str | None, rights: Collection[Right]) -> Caller:
    """Revoking the last token does not open the server again."""
    token = tokens.with_secret(secret) if secret else None
    if token is None and tokens.all():
        cause = "this token is unknown or revoked" if secret else "send a token: Authorization: Bearer TOKEN"
        raise Refusal(HTTPStatus.UNAUTHORIZED, cause)
    if token and token.right not in rights:
        cause = f"the token {token.name} may {token.right}, and this needs one that may {' or '.join(rights)}"
        raise Refusal(HTTPStatus.FORBIDDEN, cause)
    return Caller(token)


def _holding(*rights: Right) -> Callable[..., Awaitable[Caller]]:
    async def caller(
        service: TheService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
    ) -> Caller:
        secret = given.credentials if given else None
        known = await run_in_threadpool(identify, service.tokens, secret, rights)
        if known.token and known.token.right == "write":
            service.contacts.note(known.token.name)
        return known

    return caller


may_read = Depends(_holding("read", "review"))
Writer = Annotated[Caller, Depends(_holding("write"))]
