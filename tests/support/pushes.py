"""Devices that push, and a network between them and a server that can fail."""

import threading
from contextlib import closing, contextmanager
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from ledger import Ledger
from ledger.client import Client
from ledger.replication.sender import push
from ledger.store.tokens import Tokens
from support.command import Command


class Device:
    """A ledger of its own, and a token of the team's."""

    def __init__(self, folder, team, name=None):
        self.name = name or f"laptop-{uuid4().hex[:6]}"
        self.home = folder / self.name
        self.home.mkdir()
        with closing(Tokens(team.home, team._log.url)) as tokens:
            self.token = tokens.create(self.name, "write")
        self.ledger = Ledger.open(self.home)
        self.cli = Command(self.home, folder)
        self.cli.environment["LEDGER_TOKEN"] = self.token

    def push(self, server, **options):
        with closing(Client(server.url, self.token)) as client:
            return push(self.ledger._log, client, **options)


def traces(ledger, tasks=None):
    """Of the top tasks, without the positions, which each log has its own of."""
    tasks = tasks or [task.task for task in ledger.tasks() if task.parent is None]
    return {task: _placeless(asdict(ledger.trace(task))) for task in tasks}


def _placeless(value):
    if isinstance(value, dict):
        return {
            name: part is not None if name.endswith("position") else _placeless(part)
            for name, part in value.items()
        }
    return [_placeless(part) for part in value] if isinstance(value, list | tuple) else value


class Network(ThreadingHTTPServer):
    """Gives each request to the next of the servers. `mishaps` says what befalls the coming ones."""

    def __init__(self, servers):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.servers, self.mishaps, self.is_down, self.requests = servers, [], False, 0
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        network, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        network.requests += 1
        mishap = network.mishaps.pop(0) if network.mishaps else None
        if network.is_down or mishap == "request lost":
            return
        if mishap == "portal":
            self._answer(200, "text/html", b"Please sign in.")
        elif mishap == "too large":
            self._answer(413, "text/html", b"Too large.")
        else:
            server = network.servers[network.requests % len(network.servers)]
            answer = server.post(self.path, body, headers={"Authorization": self.headers["Authorization"]})
            if mishap != "answer lost":
                self._answer(answer.status_code, answer.headers["Content-Type"], answer.content)

    def _answer(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def network_to(*servers):
    with Network(servers) as network:
        threading.Thread(target=network.serve_forever, args=(0.02,)).start()
        try:
            yield network
        finally:
            network.shutdown()
