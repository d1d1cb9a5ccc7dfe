"""Signing in with a token, and out again."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from ledger.server.access import identify
from ledger.server.pages.request_context import Form, RequestContext, cookie_name
from ledger.server.pages.shell import page, see_other
from ledger.server.refusals import Refusal
from ledger.server.service import TheService
from ledger.server.sessions import LIFETIME_SECONDS

router = APIRouter()


@router.get("/login")
def login_form(request: Request, service: TheService) -> Response:
    if not service.tokens.all():
        return see_other("/")
    return page(RequestContext(request, None), "login.html.jinja", back="/", problem=None)


@router.post("/login")
async def login(request: Request, service: TheService, form: Form) -> Response:
    secret, back = form.get("token", "").strip(), form.get("back", "/")
    try:
        await run_in_threadpool(identify, service.tokens, secret, ("read", "review"))
    except Refusal as refusal:
        problem = f"Not signed in: {refusal}." if secret else "Paste a token."
        return page(RequestContext(request, None), "login.html.jinja", status=403, back=back, problem=problem)
    service.sessions.end(request.cookies.get(cookie_name(request), ""))
    response = see_other(back)
    response.set_cookie(
        cookie_name(request),
        service.sessions.begin(secret),
        max_age=LIFETIME_SECONDS,
        httponly=True,
        samesite="lax",  # Under "strict", a link in a ticket would lead to the login form every time.
        secure=request.headers.get("origin", "").startswith("https:"),  # Also true behind a proxy.
    )
    return response


@router.post("/logout")
async def logout(request: Request, service: TheService) -> Response:
    service.sessions.end(request.cookies.get(cookie_name(request), ""))
    response = see_other("/login")
    response.delete_cookie(cookie_name(request))
    return response
