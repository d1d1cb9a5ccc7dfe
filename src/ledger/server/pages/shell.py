"""Renders pages in the common layout, with a Content-Security-Policy that allows only their own styles."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ledger.render import phrases
from ledger.render.templating import hash_of, html_templates, stylesheet
from ledger.server.pages.request_context import RequestContext
from ledger.server.sessions import LIFETIME_SECONDS

HEADERS = {
    "Cache-Control": "no-store",  # What is erased must not live on in a browser.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, our own forms would come with `Origin: null`.
    "X-Content-Type-Options": "nosniff",
}


def task_url(task: str, page: str = "tasks") -> str:
    return f"/{page}/{quote(task, safe='')}"


templates = html_templates("ledger.server.pages", "ledger.task_view")
templates.filters["task_url"] = task_url
templates.globals["phrases"] = phrases


def page(
    ctx: RequestContext,
    template: str,
    /,
    *,
    styles: Sequence[str] = (),
    status: int = 200,
    **values: object,
) -> Response:
    """Render a template that extends shell.html.jinja. `styles` names further style sheets."""
    sheet = stylesheet(templates, "base.css", "shell.css", *styles)
    html = templates.get_template(template).render(values, ctx=ctx, styles=sheet)
    policy = (
        f"default-src 'none'; style-src 'sha256-{hash_of(sheet)}'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    )
    return HTMLResponse(html, status, HEADERS | {"Content-Security-Policy": policy})


def attachment(content: bytes, name: str, media_type: str) -> Response:
    """A file to save. A browser that shows it nonetheless lets it do nothing."""
    headers = {
        "Content-Disposition": f'attachment; filename="{harmless_name(name)}"',
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
    return Response(content, headers=HEADERS | headers, media_type=media_type)


def harmless_name(name: str) -> str:
    """A file name that needs no quoting, in a header or in a shell."""
    return re.sub(r"[^A-Za-z0-9.-]", "_", name)


def see_other(path: str | None, *, otherwise: str = "/") -> Response:
    """Redirect to a page of this server. `path` may come from a form, so any other gives `otherwise`."""
    is_ours = path and re.fullmatch(r"/(?![/\\])[!-~]*", path)
    return RedirectResponse(path if path and is_ours else otherwise, HTTPStatus.SEE_OTHER, HEADERS)


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Set a cookie in answer to a form. It lasts as long as a session."""
    response.set_cookie(
        name,
        value,
        max_age=LIFETIME_SECONDS,
        httponly=True,
        samesite="lax",  # Under "strict", a link in a ticket would lead to the login form every time.
        secure=request.headers.get("origin", "").startswith("https:"),  # Also true behind a proxy.
    )
