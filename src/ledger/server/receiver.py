"""The OTLP/HTTP receiver. It answers in the request's own encoding, also when it refuses."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status

from ledger.server.access import Caller, Writer
from ledger.server.refusals import Refusal
from ledger.server.service import Service, TheService
from ledger.server.signals import SIGNALS, Signal
from ledger.text import escape_surrogates

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"

router = APIRouter(prefix="/v1", include_in_schema=False)


@router.post("/traces")
async def traces(request: Request, service: TheService, caller: Writer) -> Response:
    return await _export(SIGNALS["traces"], request, service, caller)


@router.post("/logs")
async def logs(request: Request, service: TheService, caller: Writer) -> Response:
    return await _export(SIGNALS["logs"], request, service, caller)


@router.post("/metrics")
async def metrics(request: Request, service: TheService, caller: Writer) -> Response:
    return await _export(SIGNALS["metrics"], request, service, caller)


async def _export(signal: Signal, request: Request, service: Service, caller: Caller) -> Response:
    caller.check_may_send_spans()
    encoding = _content_type(request)
    if encoding not in (_PROTOBUF, _JSON):
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"send {_PROTOBUF} or {_JSON}")
    async with service.bodies.held(request) as body:
        return _encoded(request, await signal.export(service, caller, body, is_json=encoding == _JSON))


def refuse(request: Request, refusal: Refusal) -> Response:
    return _encoded(request, Status(message=escape_surrogates(str(refusal))), refusal.status)


def _encoded(request: Request, message: Message, status: int = HTTPStatus.OK) -> Response:
    if _content_type(request) == _PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=_PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, media_type=_JSON)


def _content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
