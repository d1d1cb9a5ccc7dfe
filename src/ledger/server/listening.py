"""The server's two ports: one for HTTP, and one for OTLP over gRPC."""

import asyncio
import socket
from collections.abc import Callable
from functools import cache

import grpc
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from ledger.errors import InvalidSettings
from ledger.server.grpc_receiver import create_server
from ledger.server.refusals import logger
from ledger.server.service import Service
from ledger.server.stopping import GRACE_SECONDS, exit_at_the_latest

_BACKLOG = 1024
_HTTP2_PREFACE = b"PRI * HTTP/2.0"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InvalidSettings(f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else each answer waits 40 ms for an ACK.
    return listener


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class HttpProtocol(H11Protocol):
    """HTTP/1.1, with a hint for a client that speaks gRPC to it."""

    def data_received(self, data: bytes) -> None:
        if data.startswith(_HTTP2_PREFACE) and self.cycle is None:
            _hint_at_grpc()
            self.transport.close()
        else:
            super().data_received(data)


@cache
def _hint_at_grpc() -> None:
    """Warn once, since an exporter keeps trying."""
    logger.warning(
        "a client sent gRPC to the HTTP port. Give it the gRPC port, by default 4317,"
        " or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."
    )


class Server(uvicorn.Server):
    """uvicorn's server, with the gRPC receiver in the same event loop."""

    def __init__(
        self,
        config: uvicorn.Config,
        service: Service,
        grpc_port: int | None,
        announce: Callable[[str | None], None],
    ) -> None:
        """`announce` gets the gRPC receiver's address, once both ports take connections."""
        super().__init__(config)
        self._service, self._grpc_port, self._announce = service, grpc_port, announce
        self._grpc: grpc.aio.Server | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        bound, host = None, self.config.host
        if self._grpc_port is not None:
            self._grpc = create_server(self._service)
            try:
                bound = address(host, self._grpc.add_insecure_port(address(host, self._grpc_port)))
            except RuntimeError:
                raise InvalidSettings(f"cannot listen for gRPC on {host}, port {self._grpc_port}") from None
            await self._grpc.start()
        await super().startup(sockets)
        self._announce(bound)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        exit_at_the_latest()
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._service.stop)
        grpc_stops = [self._grpc.stop(self.config.timeout_graceful_shutdown)] if self._grpc else []
        await asyncio.gather(super().shutdown(sockets), *grpc_stops)
        self._service.stop()
