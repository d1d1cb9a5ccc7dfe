"""The page that says why a request was not done, and what to do about it."""

from http import HTTPStatus

from fastapi import Request, Response

from ledger.errors import InvalidSettings, NewerFormat
from ledger.server.pages.login import login_page
from ledger.server.pages.request_context import RequestContext
from ledger.server.pages.shell import page
from ledger.server.refusals import NeedsToken, Refusal

_HEADINGS = {
    HTTPStatus.BAD_REQUEST: "That request has a mistake",
    HTTPStatus.FORBIDDEN: "That is not allowed",
    HTTPStatus.NOT_FOUND: "Not found",
    HTTPStatus.METHOD_NOT_ALLOWED: "That address cannot be used this way",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "That is too long",
    HTTPStatus.MISDIRECTED_REQUEST: "That is not this server's name",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something went wrong",
    HTTPStatus.SERVICE_UNAVAILABLE: "The ledger cannot be used right now",
}


def refuse(request: Request, refusal: Refusal) -> Response:
    ctx = RequestContext(request, getattr(request.state, "caller", None))
    if isinstance(refusal, NeedsToken):
        return login_page(ctx, ctx.here, ctx.typed, _why_sign_in(request, refusal), refusal.status)
    return page(
        ctx,
        "error.html.jinja",
        styles=["lists.css"],
        status=refusal.status,
        heading=_heading(refusal),
        refusal=refusal,
    )


def _why_sign_in(request: Request, refusal: Refusal) -> str | None:
    if request.method != "POST":
        return None if refusal.status == HTTPStatus.UNAUTHORIZED else f"Not signed in: {refusal}."
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        return "You are no longer signed in, so nothing was recorded."
    return f"Nothing was recorded: {refusal}."


def _heading(refusal: Refusal) -> str:
    if refusal.is_damage:
        return "The ledger is damaged"
    if isinstance(refusal.error, InvalidSettings):
        return "The ledger's settings have a mistake"
    if isinstance(refusal.error, NewerFormat):
        return "This ledger needs a later version"
    return _HEADINGS.get(refusal.status, "That could not be done")
