"""OTLP receivers on loopback that keep what they are sent, and ways to compare two ledgers."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages

from ledger.chain.scope import Scope
from ledger.exports.otlp.destination import Destination
from ledger.exports.otlp.sending import Sender
from ledger.sources.otlp.wire import decode


@dataclass
class Reply:
    """An answer. Over gRPC, a failure has a `grpc.StatusCode`, and its body is the message."""

    status: int | grpc.StatusCode = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def partial_success(rejected, message):
    response = messages.ExportTraceServiceResponse(
        partial_success={"rejected_spans": rejected, "error_message": message}
    )
    return Reply(200, response.SerializeToString(), {"Content-Type": "application/x-protobuf"})


class Collector:
    def __init__(self):
        self.bodies, self.headers = [], {}
        self.url = self.protocol = self.path = None
        self.reply = Reply()
        """It keeps a request whatever it answers, as if the answer had been lost."""
        self.first_replies = []
        """Each of these is given once, before `reply`."""
        self.reports = []
        """The rejections and warnings that `take` was told."""

    def receive(self, body):
        self.bodies.append(body)
        return self.first_replies.pop(0) if self.first_replies else self.reply

    def export(self, body, context):
        self.headers = dict(context.invocation_metadata())
        reply = self.receive(body)
        if reply.status != 200:
            context.set_trailing_metadata(tuple(reply.headers.items()))
            context.abort(reply.status, reply.body.decode())
        return reply.body

    @property
    def spans(self):
        return [span for body in self.bodies for span in decode(body, is_json=False).spans]

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def take(self, ledger, *, content=False, timeout=None, **scope):
        """One run of the export."""
        with closing(Destination(self.url, self.protocol)) as destination:
            sender = Sender(
                ledger._log, Scope(**scope), destination, content=content, report=self.reports.append
            )
            return sender.send(timeout=timeout)


@contextmanager
def over_http(max_bytes=4 * 1024 * 1024):
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            collector.headers, collector.path = self.headers, self.path
            if len(body) > max_bytes:
                return self.send_error(413)
            reply = collector.receive(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):  # The client reads only so much.
                return self.wfile.write(reply.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        collector.url, collector.protocol = f"http://127.0.0.1:{server.server_port}", "http/protobuf"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield collector
        finally:
            server.shutdown()


@contextmanager
def over_grpc(max_bytes=4 * 1024 * 1024):
    collector = Collector()
    service = grpc.method_handlers_generic_handler(
        messages.DESCRIPTOR.services_by_name["TraceService"].full_name,
        {"Export": grpc.unary_unary_rpc_method_handler(collector.export)},
    )
    server = grpc.server(
        ThreadPoolExecutor(1), [service], options=[("grpc.max_receive_message_length", max_bytes)]
    )
    collector.url, collector.protocol = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", "grpc"
    server.start()
    try:
        yield collector
    finally:
        server.stop(None).wait()


_STANDING = (
    "SELECT result, task, revision, complete, delivered, recipient, late, late_basis, verdict,"
    " verdict_outdated, accepted_position IS NULL FROM results",
    "FROM chains",
    "SELECT task, parent, agent, status, context.choice, declared.tools, declared.effects FROM tasks",
    "SELECT task, revision, id, time, parent_revision FROM revisions",
    "SELECT task, id, time, revision, tool, outcome FROM tool_calls",
)
_TEXTS = (
    "SELECT id, instructions, instructions_state, label FROM revisions",
    "SELECT result, text, envelope FROM results",
    "SELECT id, arguments, targets, error FROM tool_calls",
    "SELECT task, project, person, declared, effective, definition FROM tasks",
)


def facts(ledger, *, content):
    with ledger.connect() as views:
        asked = _STANDING + _TEXTS * content
        return [views.execute(f"{query} ORDER BY ALL").fetchall() for query in asked]
