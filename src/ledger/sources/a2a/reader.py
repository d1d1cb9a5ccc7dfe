"""Reads a capture of A2A exchanges: one line for each request, response and event of a stream."""

from collections.abc import Iterator, Mapping
from http import HTTPStatus
from itertools import islice
from pathlib import Path
from typing import Any

from ledger.events import Event, Source, SourceDamaged
from ledger.sources.a2a.callers import RUNTIME
from ledger.sources.a2a.clock import Clock, Timestamp
from ledger.sources.a2a.routes import Route, ServerDirectory, route
from ledger.sources.a2a.traffic import Exchange, Traffic
from ledger.sources.a2a.wire import read_request
from ledger.sources.json_lines import read_lines
from ledger.sources.reader import Caveat, ImportContext, Reader, Reading, Unrecognised
from ledger.sources.records import Record, as_time, guarded, lookup

_STEPS = ("request", "response", "stream-start", "event", "stream-end")
_SNIFFED_BYTES, _SNIFFED_LINES = 1 << 16, 5


class CaptureReader(Reader):
    """The reader for capture files of A2A traffic."""

    runtime = RUNTIME

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return []

    @staticmethod
    def is_log(path: Path) -> bool:
        if path.suffix.lower() not in (".jsonl", ".ndjson"):
            return False
        with path.open("rb") as file:
            lines = filter(bytes.strip, iter(lambda: file.readline(_SNIFFED_BYTES), b""))
            if not any(b'"exchange"' in line for line in islice(lines, _SNIFFED_LINES)):
                return False
        first = (item[1] for item in islice(read_lines(path), _SNIFFED_LINES) if isinstance(item, tuple))
        return any("exchange" in record and record.get("type") in _STEPS for record in first)

    def project(self, log: Path) -> str | None:
        return None

    def read(self, log: Path) -> Reading:
        capture = _Capture(log, self.context)
        for item in read_lines(log):
            if isinstance(item, tuple):
                yield from guarded(log, item[0], capture.step, *item)
            else:
                yield item
        yield from capture.finish()


class _Capture:
    """The state of one capture while it is read: its open exchanges and its servers."""

    def __init__(self, path: Path, context: ImportContext) -> None:
        self._path, self._traffic = path, Traffic(context.recorded, context.redact)
        self._clock, self._directory = Clock(), ServerDirectory()
        self._open: dict[object, Exchange | Route] = {}
        self._fingerprints: dict[str, str | None] = {}
        self._unanswered = 0

    def step(self, line: int, record: Record) -> Reading:
        kind, number = record["type"], record["exchange"]
        if kind not in _STEPS:
            yield Unrecognised(f"a2a {kind}")
            return
        at = self._clock.stamp(as_time(record.get("time")), Source(path=str(self._path), line=line))
        if kind == "request":
            self._close(number)  # A restarted tap counts from 1 again.
            yield from self._request(number, record, at)
            return
        if number not in self._open:
            raise ValueError(f"exchange {number} has no readable request before this line")
        asked, body, status = (
            self._open[number],
            record.get("body"),
            int(record.get("status") or HTTPStatus.OK),
        )
        if isinstance(asked, Exchange):
            yield from self._deduplicated(self._answer(asked, body, status, at))
        elif asked.is_card and isinstance(body, dict) and not _error(body, status):
            self._directory.learn(asked.host, body.get("result", body))
        if kind in ("response", "stream-end"):
            self._close(number)

    def finish(self) -> Iterator[Caveat]:
        for number in list(self._open):
            self._close(number)
        if self._unanswered:
            yield Caveat(self._path, f"messages without a reply, and so without a task: {self._unanswered}")
        if unseen := sum(task.answer_unseen for task in self._traffic.tasks.values()):
            yield Caveat(self._path, f"finished tasks that were only listed, without their answer: {unseen}")

    def _request(self, number: object, record: Record, at: Timestamp) -> Reading:
        found = self._open[number] = route(record)
        if found.method:
            request = read_request(found.method, found.params or {}, record["headers"], self._traffic.redact)
            exchange = self._open[number] = Exchange(self._directory.server(found), request, at)
            yield from self._deduplicated(self._traffic.ask(exchange))
        elif not (found.is_card or found.is_push_setting):
            yield Unrecognised(f"a2a request {found.name if found.params is not None else 'to another path'}")

    def _answer(self, exchange: Exchange, body: Any, status: int, at: Timestamp) -> Iterator[Event]:
        if error := _error(body, status):
            yield from self._traffic.fail(exchange, error, at)
        elif body is not None:  # The start of a stream, its end and its keep-alives have none.
            yield from self._traffic.reply(
                exchange, body.get("result", body) if isinstance(body, dict) else body, at
            )

    def _deduplicated(self, events: Iterator[Event]) -> Reading:
        for event in events:
            fingerprint = event.source.fingerprint if event.source else None
            if event.id not in self._fingerprints:
                self._fingerprints[event.id] = fingerprint
                yield event
                if isinstance(event, SourceDamaged):
                    yield Caveat(self._path, f"line {event.source and event.source.line}: {event.reason}")
            elif self._fingerprints[event.id] != fingerprint:
                line = event.source and event.source.line
                yield Caveat(self._path, f"line {line} repeats an answer with other text; the first stands")

    def _close(self, number: object) -> None:
        if isinstance(exchange := self._open.pop(number, None), Exchange):
            self._traffic.close(exchange)
            self._unanswered += bool(exchange.sent) and not exchange.answered


def _error(body: Any, status: int) -> str | None:
    """The error in a response, as text. JSON-RPC reports its errors with HTTP 200."""
    error = lookup(body, "error")
    if not error and status < HTTPStatus.MULTIPLE_CHOICES:
        return None
    details = lookup(error, "details") or lookup(error, "data")
    reasons = [lookup(each, "reason") for each in details] if isinstance(details, list) else []
    code = next(filter(None, reasons), None) or lookup(error, "code") or f"HTTP {status}"
    message = error if isinstance(error, str) else lookup(error or body, "message")
    return f"{code}: {message}" if message else str(code)
