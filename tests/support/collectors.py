"""OTLP receivers on loopback that keep what they are sent, and ways to compare two ledgers."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as services

from ledger.chain.scope import Scope
from ledger.exports.otlp.destination import Destination
from ledger.exports.otlp.sending import Sender
from ledger.sources.otlp.wire import decode


class Collector(services.TraceServiceServicer):
    def __init__(self):
        self.bodies, self.headers = [], {}
        self.url = self.protocol = self.path = None
        self.status, self.answer = 200, b""
        """It keeps a request whatever it answers, as if the answer had been lost."""

    def Export(self, request, context):
        self.bodies.append(request.SerializeToString())
        self.headers = dict(context.invocation_metadata())
        if self.status != 200:
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "no such tenant")
        return messages.ExportTraceServiceResponse()

    @property
    def spans(self):
        return [span for body in self.bodies for span in decode(body, is_json=False).spans]

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def take(self, ledger, *, content=False, timeout=None, **scope):
        """One run of the export."""
        with closing(Destination(self.url, self.protocol)) as destination:
            return Sender(ledger._log, Scope(**scope), destination, content=content).send(timeout=timeout)


@contextmanager
def over_http():
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            collector.bodies.append(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
            collector.headers, collector.path = self.headers, self.path
            self.send_response(collector.status)
            self.end_headers()
            self.wfile.write(collector.answer)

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
def over_grpc():
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(1))
    services.add_TraceServiceServicer_to_server(collector, server)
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
