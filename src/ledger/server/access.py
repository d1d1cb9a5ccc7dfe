"""Access control: checks of the Host and Origin headers, and of tokens."""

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
from ledger.server.confinement import readable_projects
from ledger.server.refusals import NeedsToken, Refusal
from ledger.server.service import Service
from ledger.store.tokens import Right, Token, Tokens

_bearer = HTTPBearer(
    auto_error=False, description="From `ledger token create`. Needed once any token exists."
)


@dataclass(frozen=True)
class HostCheck:
    """Checks the Host and Origin headers, against DNS rebinding and cross-site requests."""

    allowed: frozenset[str] | None
    """The host names allowed besides loopback. None allows any, which is safe only with tokens."""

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
    """Who sent a request."""

    token: Token | None
    """None where the ledger has no tokens."""

    def writer(self, channel: str) -> str:
        """The `writer` for this caller's entries: the channel, with "@" and the token's name if any."""
        return f"{channel}@{self.token.name}" if self.token else channel

    def check_may_send(self, events: Iterable[Event]) -> None:
        """Refuse administrative events from a token, or a device could lift a hold or hide findings."""
        kinds = {event.kind for event in events}.intersection(ADMINISTRATIVE_KINDS)
        if self.token and kinds:
            raise Refusal(
                HTTPStatus.FORBIDDEN, f"a token that may write cannot send {', '.join(sorted(kinds))}"
            )

    def check_may_send_spans(self) -> None:
        if self.token and self.token.projects:
            cause = (
                "a token for some projects cannot send spans, which are stored before their project is known"
            )
            raise Refusal(HTTPStatus.FORBIDDEN, cause)


class LacksRight(NeedsToken):
    """The token is valid, and may not do this."""

    def __init__(self, token: Token, cause: str) -> None:
        super().__init__(HTTPStatus.FORBIDDEN, cause)
        self.token = token


def identify(tokens: Tokens, secret: str | None, rights: Collection[Right]) -> Caller:
    """The caller with this secret, if it has one of these rights.

    A token is needed once any was created, so revoking the last one does not open the server again.
    """
    token = tokens.with_secret(secret) if secret else None
    if token is None and tokens.all():
        cause = "this token is unknown or revoked" if secret else "send a token: Authorization: Bearer TOKEN"
        raise NeedsToken(HTTPStatus.UNAUTHORIZED, cause)
    if token and token.right not in rights:
        cause = f"the token {token.name} may {token.right}, and this needs one that may {' or '.join(rights)}"
        raise LacksRight(token, cause)
    return Caller(token)


async def admit(service: Service, secret: str | None, rights: Collection[Right]) -> Caller:
    """Identify the caller of a request, and note the contact."""
    known = await run_in_threadpool(identify, service.tokens, secret, rights)
    if known.token and known.token.right == "write":
        service.contacts.note(known.token.name)
    return known


async def admit_request(request: Request, secret: str | None, rights: Collection[Right]) -> Caller:
    """Admit the caller of an HTTP request. From here on, the request reads only the token's projects."""
    try:
        caller = await admit(request.app.state.service, secret, rights)
    except LacksRight as refusal:
        request.state.token = refusal.token  # For the access log.
        raise
    token = request.state.token = caller.token
    only_writes = token and token.right == "write" and request.method == "POST"
    readable_projects.set(token.projects if token and not only_writes else ())
    return caller


def _requiring(*rights: Right) -> Callable[..., Awaitable[Caller]]:
    async def caller(
        request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
    ) -> Caller:
        return await admit_request(request, given.credentials if given else None, rights)

    return caller


may_read = Depends(_requiring("read", "review"))
Writer = Annotated[Caller, Depends(_requiring("write"))]
