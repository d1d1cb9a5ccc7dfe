"""Reads span files: request bodies in protobuf or JSON, perhaps gzipped, and the Collector's JSON Lines."""

import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ledger.errors import InvalidEvent
from ledger.limits import MAX_EVENT_BYTES
from ledger.sources.json_lines import open_log
from ledger.sources.reader import Problem, Reader, Reading, SpanBatch, Unrecognised
from ledger.sources.records import parse_json

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SNIFFED_BYTES = 4096
_JSON_REQUEST = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?\s*\{\s*"resource_?[sS]pans"\s*:')
_TOO_LARGE = f"larger than the limit of {MAX_EVENT_BYTES >> 20} MiB for one request"
_BAD_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)


class SpanFileReader(Reader):
    """The reader for span files. It yields spans, not events: a span's meaning depends on other spans."""

    runtime = "otlp"

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return []

    @staticmethod
    def is_log(path: Path) -> bool:
        if (suffix := _suffix(path)) not in _JSON_SUFFIXES:
            return suffix == ".pb"
        try:
            with open_log(path) as file:
                head = file.read(_SNIFFED_BYTES)
        except _BAD_GZIP:
            return False
        # Every JSON file is tested, and the pattern alone is slow to fail.
        return b'"resource' in head and bool(_JSON_REQUEST.search(head))

    def project(self, log: Path) -> str | None:
        return None

    def read(self, log: Path) -> Reading:
        # Hooks load every reader, and must not wait for protobuf.
        from ledger.sources.otlp.wire import decode

        try:
            for line, body in _bodies(log):
                if len(body) > MAX_EVENT_BYTES:
                    yield Problem(log, line, _TOO_LARGE)
                    return
                if other := re.match(rb'\{"(resource(?:Logs|Metrics))"', body):
                    yield Unrecognised(other[1].decode())
                    continue
                try:
                    decoded = decode(body, is_json=_suffix(log) != ".pb")
                except InvalidEvent as error:
                    yield Problem(log, line, str(error))
                    continue
                yield from (Problem(log, line, cause) for cause in decoded.refusals)
                yield SpanBatch(decoded.spans, line)
        except _BAD_GZIP as error:
            yield Problem(log, None, f"not gzip: {error}")


def _bodies(path: Path) -> Iterator[tuple[int | None, bytes]]:
    in_lines = _suffix(path) != ".pb" and _has_a_request_on_one_line(path)
    with open_log(path) as file:
        if in_lines:
            lines = enumerate(iter(lambda: file.readline(MAX_EVENT_BYTES + 1), b""), 1)
            yield from ((number, line) for number, line in lines if line.removeprefix(BOM_UTF8).strip())
        else:
            yield None, file.read(MAX_EVENT_BYTES + 1)


def _has_a_request_on_one_line(path: Path) -> bool:
    """Whether the file is JSON Lines. The Collector names those `.json` too."""
    with open_log(path) as file:
        for line in filter(_JSON_REQUEST.match, iter(lambda: file.readline(MAX_EVENT_BYTES + 1), b"")):
            with suppress(ValueError, RecursionError):
                return bool(parse_json(line))
    return False


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix
