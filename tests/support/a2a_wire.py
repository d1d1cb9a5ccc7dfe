"""Writes captures step by step, in the wire form of A2A 1.0."""

import json
from datetime import UTC, datetime, timedelta

from ledger.sources.a2a.extension import URI


def message(name, text="Review it.", terms=None, **fields):
    metadata = {"metadata": {URI: terms}} if terms is not None else {}
    return {"messageId": name, "role": "ROLE_USER", "parts": [{"text": text}], **metadata, **fields}


def status(state, note=None):
    said = {"message": {"messageId": note, "role": "ROLE_AGENT", "parts": [{"text": note}]}} if note else {}
    return {"state": f"TASK_STATE_{state.upper()}", **said}


def task(name, state, answer=None, *, note=None, context="c1", **fields):
    artifacts = {"artifacts": [{"artifactId": "a", "parts": [{"text": answer}]}]} if answer else {}
    return {"id": name, "contextId": context, "status": status(state, note), **artifacts, **fields}


def moved(name, state, note=None, **fields):
    return {"statusUpdate": {"taskId": name, "contextId": "c1", "status": status(state, note), **fields}}


def chunk(name, text, *, append=False, artifact="a"):
    piece = {"artifactId": artifact, "parts": [{"text": text}]}
    return {"artifactUpdate": {"taskId": name, "artifact": piece, **({"append": True} if append else {})}}


class Capture:
    def __init__(self, path):
        self.path, self.lines = path, 0

    def step(self, exchange, kind, **fields):
        self.lines += 1
        time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=self.lines)
        with self.path.open("a") as file:
            print(json.dumps({"exchange": exchange, "type": kind, "time": str(time), **fields}), file=file)
        return exchange

    def http(self, method, path, body=None, host="one.test", **headers):
        request = {"method": method, "path": path, "headers": {"Host": host, **headers}, "body": body}
        return self.step(self.lines, "request", **request)

    def ask(self, method, params, path="/", **headers):
        return self.http("POST", path, {"jsonrpc": "2.0", "method": method, "params": params}, **headers)

    def call(self, method, params, result, **headers):
        self.step(self.ask(method, params, **headers), "response", status=200, body={"result": result})

    def send(self, sent, reply, **headers):
        self.call("SendMessage", {"message": sent}, {"task": reply}, **headers)

    def stream(self, sent, *events):
        return self.events(self.ask("SendStreamingMessage", {"message": sent}), *events)

    def events(self, exchange, *events):
        for event in events:
            self.step(exchange, "event", body={"result": event})
        return exchange
