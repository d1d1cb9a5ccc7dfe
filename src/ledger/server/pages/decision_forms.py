"""What the forms for verdicts and acknowledgements share: the reason, the name, and the way on."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Response

from ledger.errors import InvalidEvent
from ledger.limits import MAX_NAME_LENGTH
from ledger.server.pages.request_context import Fields, RequestContext, person_cookie, session_of
from ledger.server.pages.shell import see_other, set_cookie
from ledger.server.service import Service

# A reason is stored once for each finding, and there may be thousands.
_MAX_REASON_LENGTH = 10_000


@dataclass(frozen=True)
class Notice:
    """The parameters by which a page learns what has just happened."""

    recorded: int | None = None
    """The position of a decision."""
    again: bool = False
    """Whether that decision was in the log already."""
    wrapped: bool = False
    """Whether "Next" went past the end of the queue to get here."""


TheNotice = Annotated[Notice, Depends()]


def signed_reason(form: Fields) -> tuple[str, str | None]:
    """The reason and the name."""
    reason, person = form.get("reason", "").strip(), form.get("person", "").strip()
    if not reason:
        raise InvalidEvent("give a reason")
    for what, text, most in (("reason", reason, _MAX_REASON_LENGTH), ("name", person, MAX_NAME_LENGTH)):
        if len(text) > most:
            raise InvalidEvent(f"a {what} may have up to {most:,} characters, and this one has {len(text):,}")
    return reason, person or None


def after_recording(
    ctx: RequestContext, service: Service, path: str | None, otherwise: str = "/"
) -> Response:
    """Redirect, forget the draft, and keep the name for the next form.

    The name goes in a cookie, since addresses end up in tickets and in a proxy's log.
    """
    if (session := session_of(ctx.request, service)) and session.draft:
        session.draft = None if session.draft.path == ctx.request.scope["path"] else session.draft
    response = see_other(path, otherwise=otherwise)
    set_cookie(ctx.request, response, person_cookie(ctx.request), quote(ctx.typed.get("person", "").strip()))
    return response
