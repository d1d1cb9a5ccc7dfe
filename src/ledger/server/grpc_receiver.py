"""The OTLP/gRPC receiver. It shares its tokens, limits and queue with the one for HTTP."""

import logging
from collections.abc import AsyncIterator
from functools import partial
from http import HTTPStatus
from typing import Any

import grpc

from ledger.errors import LedgerError
from ledger.server.access import admit
from ledger.server.bodies import MAX_OPEN_BODIES
from ledger.server.refusals import Refusal, refusal_for
from ledger.server.service import Service
from ledger.server.signals import SIGNALS, Signal
from ledger.text import escape_surrogates

# Of these, exporters send again only after UNAVAILABLE and DEADLINE_EXCEEDED.
_CODES = {
    HTTPStatus.UNAUTHORIZED: grpc.StatusCode.UNAUTHENTICATED,
    HTTPStatus.FORBIDDEN: grpc.StatusCode.PERMISSION_DENIED,
    HTTPStatus.REQUEST_TIMEOUT: grpc.StatusCode.DEADLINE_EXCEEDED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: grpc.StatusCode.RESOURCE_EXHAUSTED,
    HTTPStatus.SERVICE_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
}
_LARGEST_MESSAGE = 2**31 - 1


def create_server(service: Service) -> grpc.aio.Server:
    """A server that does not listen yet. Create it in the event loop that is to run it."""
    logging.getLogger("grpc._cython.cygrpc").addFilter(_is_worth_logging)
    options = [
        ("grpc.max_receive_message_length", min(service.bodies.limit, _LARGEST_MESSAGE)),
        ("grpc.max_concurrent_streams", MAX_OPEN_BODIES),
        ("grpc.so_reuseport", 0),  # Else two ledgers would share a port, and each get some of the spans.
    ]
    # As a stream, a request is read only once its token is checked. On the wire, both are the same.
    handlers = [
        grpc.method_handlers_generic_handler(
            signal.grpc_service,
            {"Export": grpc.stream_unary_rpc_method_handler(partial(_export, service, signal))},
        )
        for signal in SIGNALS.values()
    ]
    return grpc.aio.server(handlers=handlers, options=options)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for a failed reply to a call that had ended, by its deadline or its size. The client knows."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "ExecuteBatchError")


async def _export(service: Service, signal: Signal, messages: AsyncIterator[bytes], context: Any) -> bytes:
    scheme, _, secret = dict(context.invocation_metadata()).get("authorization", "").partition(" ")
    try:
        caller = await admit(service, secret.strip() if scheme.lower() == "bearer" else None, ["write"])
        caller.check_may_send_spans()
        async with service.bodies.held_from(messages) as body:
            return bytes((await signal.export(service, caller, body, is_json=False)).SerializeToString())
    except (Refusal, LedgerError) as error:
        refusal = refusal_for(error)
        await context.abort(
            _CODES.get(refusal.status, grpc.StatusCode.INVALID_ARGUMENT), escape_surrogates(str(refusal))
        )
        raise
