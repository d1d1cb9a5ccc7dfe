"""The OTLP/HTTP receiver. It answers in the request's own encoding, also when it refuses."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from ledger.ingest.spans.receiving import receive
from ledger.server.access import Writer
from ledger.server.body_limits import check_field_count
from ledger.server.refusals import Refusal, logger
from ledger.server.service import TheService
from ledger.sources.otlp.wire import decode
from ledger.store import Log
from ledger.text import escape_surrogates

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"

router = APIRouter(prefix="/v1", include_in_schema=False)


@router.post("/traces")
async def traces(request: Request, service: TheService, caller: Writer) -> Response:
    encoding = _content_type(request)
    if encoding not in (_PROTOBUF, _JSON):
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"send {_PROTOBUF} or {_JSON}")

    async with service.bodies.held(request) as body:

        def store(log: Log) -> list[str]:
            message = ExportTraceServiceRequest.DESCRIPTOR if encoding == _PROTOBUF else None
            check_field_count(body, service.bodies.limit, message)
            decoded = decode(body, is_json=encoding == _JSON)
            return decoded.refusals + receive(log, decoded.spans, writer=caller.writer("otlp")).refusals

        refusals = await service.writing.run(store)

    answer = ExportTraceServiceResponse()
    if refusals:
        answer.partial_success.rejected_spans = len(refusals)
        answer.partial_success.error_message = escape_surrogates("; ".join(list(dict.fromkeys(refusals))[:5]))
        logger.warning("refused %d spans: %s", len(refusals), answer.partial_success.error_message)
    return _encoded(request, answer)


def refuse(request: Request, refusal: Refusal) -> Response:
    return _encoded(request, Status(message=escape_surrogates(str(refusal))), refusal.status)


def _encoded(request: Request, message: Message, status: int = HTTPStatus.OK) -> Response:
    if _content_type(request) == _PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=_PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, media_type=_JSON)


def _content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
