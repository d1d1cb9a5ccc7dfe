"""Starts the server, if it is safe to, and runs it until it is told to stop."""

import gc
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from ledger.errors import InvalidSettings
from ledger.repeating import repeated
from ledger.server.access import is_loopback
from ledger.server.access_log import AccessLog
from ledger.server.app import create_app
from ledger.server.disconnects import WatchingDisconnects
from ledger.server.listening import HttpProtocol, Server, address, listen
from ledger.server.maintenance import maintenance
from ledger.server.refusals import logger
from ledger.server.service import Service
from ledger.server.stopping import CONNECTION_SECONDS
from ledger.store import Log

_USUAL_GRPC_PORT = 4317
_CONTACT_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `ledger serve`."""

    host: str
    port: int
    grpc: bool
    grpc_port: int | None
    allowed_hosts: Sequence[str]
    max_body: int
    checkpoints: Path | None
    checkpoint_every: float


Announce = Callable[[str, str | None, bool], None]
"""Gets the URLs for HTTP and gRPC once the server listens, and whether requests need tokens."""


def serve(home: Path, url: str | None, options: Options, announce: Announce) -> None:
    with closing(Service(home, url, max_body=options.max_body)) as service:
        needs_tokens = bool(service.tokens.all())
        is_local = is_loopback(options.host)
        if not needs_tokens and (options.allowed_hosts or not is_local):
            raise InvalidSettings(
                "beyond loopback, the server needs tokens. Make them with `ledger token create NAME write`"
                " and `ledger token create NAME read`."
            )
        names = frozenset(map(str.lower, options.allowed_hosts))
        app = create_app(service, names if names or is_local else None)
        config = uvicorn.Config(
            WatchingDisconnects(AccessLog(app, home)),
            host=options.host,
            http=HttpProtocol,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=CONNECTION_SECONDS,
        )
        with (
            listen(options.host, options.port) as listener,
            maintenance(Log(home, url), options.checkpoints, options.checkpoint_every),
            repeated(service.contacts.save, _CONTACT_SECONDS),
        ):
            http_url = f"http://{address(options.host, listener.getsockname()[1])}"

            def started(grpc_address: str | None) -> None:
                announce(http_url, grpc_address and f"http://{grpc_address}", needs_tokens)

            _collect_garbage_rarely()
            Server(config, service, _grpc_port(options), started).run([listener])


def _collect_garbage_rarely() -> None:
    """Tune the garbage collector, whose walks over all modules cost a sixth of receiving spans."""
    gc.freeze()
    gc.set_threshold(50_000)


def _grpc_port(options: Options) -> int | None:
    """The port for gRPC. That the usual one is taken, as by a collector, does not stop the server."""
    if not options.grpc:
        return None
    port = options.grpc_port if options.grpc_port is not None else _USUAL_GRPC_PORT if options.port else 0
    try:
        listen(options.host, port).close()  # gRPC itself would not say why it cannot.
    except InvalidSettings as error:
        if options.grpc_port is not None:
            raise
        logger.warning("%s. Nothing is received by gRPC; --grpc-port names another port.", error)
        return None
    return port
