"""Reads files of spans and log records: bodies in protobuf or JSON, and the Collector's JSON Lines."""

import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from zstandard import ZstdError

from ledger.errors import InvalidEvent
from ledger.limits import MAX_EVENT_BYTES
from ledger.sources.json_lines import open_log
from ledger.sources.otlp.step import EDITION
from ledger.sources.reader import Problem, Reader, Reading, Skipped, SpanBatch
from ledger.sources.records import parse_json

if TYPE_CHECKING:
    from ledger.sources.otlp.wire import Decoded

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SNIFFED_BYTES = 4096
_JSON_REQUEST = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?\s*\{\s*"resource_?(?:[sS]pans|[lL]ogs)"\s*:')
_JSON_LOGS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"resource_?[lL]ogs"')
_TOO_LARGE = f"larger than the limit of {MAX_EVENT_BYTES >> 20} MiB for one request"
_BAD_COMPRESSION = (gzip.BadGzipFile, EOFError, zlib.error, ZstdError)


class SpanFileReader(Reader):
    """The reader for span files. It yields spans, not events: a span's meaning depends on other spans."""

    runtime = "otlp"
    edition = EDITION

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
        except _BAD_COMPRESSION:
            return False
        # Every JSON file is tested, and the pattern alone is slow to fail.
        return b'"resource' in head and bool(_JSON_REQUEST.search(head))

    def project(self, log: Path) -> str | None:
        return None

    def read(self, log: Path) -> Reading:
        try:
            for line, body in _bodies(log):
                if len(body) > MAX_EVENT_BYTES:
                    yield Problem(log, line, _TOO_LARGE)
                    return
                if body.startswith(b'{"resourceMetrics"'):
                    yield Skipped("requests with metrics")
                    continue
                try:
                    decoded = _decode(body, is_json=_suffix(log) != ".pb")
                except InvalidEvent as error:
                    yield Problem(log, line, str(error))
                    continue
                yield from (Problem(log, line, cause) for cause in decoded.refusals)
                yield from [Skipped("log records without a model's messages")] * decoded.discarded
                yield SpanBatch(decoded.spans, line)
        except _BAD_COMPRESSION as error:
            yield Problem(log, None, f"not {'zstd' if log.suffix == '.zst' else 'gzip'}: {error}")


def _decode(body: bytes, *, is_json: bool) -> "Decoded":
    # Hooks load every reader, and must not wait for protobuf.
    from ledger.sources.otlp.log_records import decode_logs, holds_logs
    from ledger.sources.otlp.wire import decode

    if is_json:
        return (decode_logs if _JSON_LOGS.match(body) else decode)(body, is_json=True)
    # Protobuf does not say which kind of request it is.
    with suppress(InvalidEvent):
        if (spans := decode(body, is_json=False)).spans:
            return spans
    with suppress(InvalidEvent):
        if holds_logs(body):
            return decode_logs(body, is_json=False)
    return decode(body, is_json=False)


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
    return Path(path.name.removesuffix(".gz").removesuffix(".zst")).suffix
