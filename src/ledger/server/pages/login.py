"""Signing in with a token, and out again. Signing in leads back to the page, with what was typed there."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response

from ledger.server.access import admit_request
from ledger.server.pages.request_context import Form, RequestContext, cookie_name, person_cookie, session_of
from ledger.server.pages.shell import page, see_other, set_cookie
from ledger.server.refusals import Refusal
from ledger.server.service import TheService
from ledger.server.sessions import Draft

router = APIRouter()

# Not the hidden fields that say what the reviewer was shown. The page that they return to has its own.
_DRAFT_FIELDS = ("verdict", "action", "reason", "person")


@router.get("/login")
def login_form(request: Request, service: TheService, back: str = "/") -> Response:
    if not service.tokens.all():
        return see_other(back)
    return login_page(RequestContext(request, None), back, {})


@router.post("/login")
async def login(request: Request, service: TheService, form: Form) -> Response:
    secret, back = form.get("token", "").strip(), form.get("back", "/")
    try:
        await admit_request(request, secret, ("read", "review"))
    except Refusal as refusal:
        problem = f"Not signed in: {refusal}." if secret else "Paste a token."
        return login_page(RequestContext(request, None), back, form, problem, HTTPStatus.FORBIDDEN)
    earlier = session_of(request, service)
    draft = earlier.draft if earlier else None
    if typed := _draft_fields(form):
        draft = Draft(unquote(back.partition("?")[0]), typed)
    service.sessions.end(request.cookies.get(cookie_name(request), ""))
    response = see_other(back)
    set_cookie(request, response, cookie_name(request), service.sessions.begin(secret, draft))
    return response


@router.post("/logout")
async def logout(request: Request, service: TheService) -> Response:
    service.sessions.end(request.cookies.get(cookie_name(request), ""))
    response = see_other("/login")
    response.delete_cookie(cookie_name(request))
    response.delete_cookie(person_cookie(request))
    return response


def login_page(
    ctx: RequestContext,
    back: str,
    typed: Mapping[str, str],
    problem: str | None = None,
    status: HTTPStatus = HTTPStatus.OK,
) -> Response:
    return page(
        ctx, "login.html.jinja", status=status, back=back, draft=_draft_fields(typed), problem=problem
    )


def _draft_fields(form: Mapping[str, str]) -> dict[str, str]:
    return {name: form[name] for name in _DRAFT_FIELDS if name in form}
