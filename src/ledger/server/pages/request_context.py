"""Who is looking at a page, and what they sent with a form."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from urllib.parse import parse_qsl, unquote, urlencode

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict

from ledger.config.environment import home_option
from ledger.server.access import Caller, admit_request
from ledger.server.refusals import Refusal
from ledger.server.service import Service, TheService
from ledger.server.sessions import Session
from ledger.store.tokens import Right

_FORM_BYTES = 1 << 20
# These parameters say what has just happened, so a link to more of the page leaves them out.
_ONCE = ("recorded", "through", "again", "wrapped", "finished")

Fields = ImmutableMultiDict[str, str]


@dataclass(frozen=True)
class RequestContext:
    """A request for a page, with its caller. Templates get it as `ctx`."""

    request: Request
    caller: Caller | None
    """None before the caller is identified."""

    @property
    def token_name(self) -> str | None:
        return self.caller.token.name if self.caller and self.caller.token else None

    @property
    def projects(self) -> tuple[str, ...]:
        """The only ones that the pages show, if the token is for some."""
        return self.caller.token.projects if self.caller and self.caller.token else ()

    @property
    def may_judge(self) -> bool:
        return self.caller is not None and (self.caller.token is None or self.caller.token.right == "review")

    @property
    def writer(self) -> str:
        return (self.caller or Caller(None)).writer("browser")

    @property
    def typed(self) -> Fields:
        """What this page's form held: as it was just sent, or before signing in."""
        return getattr(self.request.state, "typed", Fields())

    @property
    def person(self) -> str:
        """The name that this browser gave with its last decision."""
        return unquote(self.request.cookies.get(person_cookie(self.request), ""))

    @property
    def known_damage(self) -> str | None:
        """Not for somebody who has yet to sign in."""
        return self.request.app.state.service.damage if self.caller else None

    @property
    def home_option(self) -> str:
        """For the commands that a page suggests."""
        return home_option(self.request.app.state.service.home)

    @property
    def here(self) -> str:
        """This page's path and query, exactly as they were sent."""
        path, query = (self.request.scope[part].decode("latin-1") for part in ("raw_path", "query_string"))
        return f"{path}?{query}" if query else str(path)

    def here_with(self, name: str, value: object) -> str:
        """A link to this page with one parameter changed."""
        others = [pair for pair in self.request.query_params.multi_items() if pair[0] not in (name, *_ONCE)]
        return "?" + urlencode([*others, (name, value)])


def cookie_name(request: Request) -> str:
    """The session cookie's name. It has the port, since browsers share cookies among a host's ports."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"ledger-{port}" if port.isascii() and port.isdigit() else "ledger"


def person_cookie(request: Request) -> str:
    return f"{cookie_name(request)}-person"


def session_of(request: Request, service: Service) -> Session | None:
    return service.sessions.find(request.cookies.get(cookie_name(request), ""))


def _bearer(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


async def refuse_cross_site_posts(request: Request) -> None:
    """Refuse a POST that has no Origin header or comes from another site.

    Browsers send an origin with every POST, and `HostCheck` refuses a foreign one. A request with a bearer
    token is exempt, since no page of another site can add one.
    """
    if request.method != "POST" or _bearer(request):
        return
    if "origin" not in request.headers or request.headers.get("sec-fetch-site") not in (None, "same-origin"):
        raise Refusal(HTTPStatus.FORBIDDEN, "a form must be sent from one of this server's own pages")


def _requiring(*rights: Right) -> Callable[..., Awaitable[RequestContext]]:
    async def context(request: Request, service: TheService) -> RequestContext:
        session = session_of(request, service)
        secret = _bearer(request) or (session.secret if session else None)
        request.state.caller = await admit_request(request, secret, rights)
        draft = session.draft if session and request.method == "GET" else None
        if draft and draft.path == request.scope["path"]:
            request.state.typed = Fields(draft.fields)
        return RequestContext(request, request.state.caller)

    return context


async def _fields(request: Request) -> Fields:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _FORM_BYTES:
            cause = (
                "a form may have up to 1 MiB, so nothing was recorded. Go back, and shorten what you wrote"
            )
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
    pairs = parse_qsl(body.decode(errors="replace"))
    fields = Fields([(name, value.replace("\r\n", "\n")) for name, value in pairs])
    request.state.typed = fields  # For the page that says why it was refused.
    return fields


Reader = Annotated[RequestContext, Depends(_requiring("read", "review"))]
Reviewer = Annotated[RequestContext, Depends(_requiring("review"))]
Form = Annotated[Fields, Depends(_fields)]
"""Put it before `Reviewer`, so that what was typed survives a session that has ended."""
