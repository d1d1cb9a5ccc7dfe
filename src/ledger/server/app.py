"""Builds the FastAPI application, and turns errors into responses."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from ledger.errors import LedgerError
from ledger.events.kinds import AnyEvent
from ledger.server import api, pages, pushes, receiver, recorder
from ledger.server.access import HostCheck
from ledger.server.bad_input import explain_address, explain_parameters
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import Service

ROUTERS = (receiver.router, api.router, recorder.router, pushes.router, pages.router)


class _App(FastAPI):
    """The FastAPI application, with the schema of events in its OpenAPI document."""

    def openapi(self) -> dict[str, Any]:
        """Add the events' schema, which FastAPI misses because their route parses its own body."""
        document = super().openapi()
        event = TypeAdapter(AnyEvent).json_schema(ref_template="#/components/schemas/{model}")
        schemas = document["components"]["schemas"]
        schemas |= event.pop("$defs") | schemas | {api.EVENT_SCHEMA: event}
        return document


def create_app(service: Service, allowed_names: frozenset[str] | None) -> FastAPI:
    app = _App(
        title="ledger",
        version=version("delegation-ledger"),
        dependencies=[Depends(HostCheck(allowed_names))],
        generate_unique_id_function=lambda route: route.name,
        openapi_url=None,  # The built-in routes would skip the check of Host and Origin.
    )
    app.state.service = service
    for router in ROUTERS:
        app.include_router(router)

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> Response:
        return api.as_json(app.openapi())

    for kind in (Refusal, LedgerError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(Exception, _fail)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = _as_refusal(request, error)
    if refusal.is_damage:
        request.app.state.service.damage = str(refusal)
    path = request.url.path
    if refusal.is_damage and not _is_for_programs(request):
        # Programs keep their 503, on which an exporter holds on to its batch. A person must not just retry.
        refusal.status = HTTPStatus.INTERNAL_SERVER_ERROR
    if path.startswith(receiver.router.prefix + "/"):
        response = receiver.refuse(request, refusal)
    elif _wants_page(request):
        response = pages.refuse(request, refusal)
    else:
        response = api.as_json(api.Error(str(refusal)), status_code=refusal.status)
    response.headers.update(getattr(error, "headers", None) or refusal.headers)
    return response


async def _fail(request: Request, _: Exception) -> Response:
    """Answer after a bug. The framework logs it afterwards."""
    status = HTTPStatus.INTERNAL_SERVER_ERROR
    if not _wants_page(request):
        return PlainTextResponse(status.phrase, status)
    cause = "this is a fault in ledger itself. The output of `ledger serve` has the details"
    return pages.refuse(request, Refusal(status, cause))


def _is_for_programs(request: Request) -> bool:
    return request.url.path.startswith(("/api/", receiver.router.prefix + "/"))


def _wants_page(request: Request) -> bool:
    return not _is_for_programs(request) and "text/html" in request.headers.get("accept", "")


def _as_refusal(request: Request, error: Exception) -> Refusal:
    if isinstance(error, RequestValidationError):
        return Refusal(HTTPStatus.BAD_REQUEST, explain_parameters(error.errors()))
    if isinstance(error, HTTPException):
        return Refusal(HTTPStatus(error.status_code), explain_address(request, error))
    return refusal_for(error)
