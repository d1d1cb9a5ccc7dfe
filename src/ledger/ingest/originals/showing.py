"""Finds the source's record behind an entry, or the reason why none is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import orjson

from ledger.config.settings import Settings
from ledger.ingest.corrections import source_records
from ledger.ingest.originals.chunks import KeptFiles, end_of, has_lines, records_in
from ledger.sources import readers
from ledger.sources.otlp.placing import may_have_given
from ledger.sources.reader import Reader
from ledger.store import Log, Record, Snapshot
from ledger.store.originals import kept_chunks
from ledger.store.relatives import has_source, is_touched_by_erasure, relatives

State = Literal["kept", "no source", "erased", "not kept"]


@dataclass(frozen=True)
class Original:
    """The source's record behind an entry, or the reason why there is none."""

    position: int
    state: State
    reason: str | None = None
    """Why there is no record."""
    text: str | None = None
    """The record, or the whole file if the entry names no line of it. A span is one OTLP request."""
    path: str | None = None
    line: int | None = None
    kept_at: int | None = None
    """The position of the `original.kept` that commits to it."""
    redacted: bool = False
    shortened: bool = False
    """Whether a digest stands for binary data."""


def original_of(log: Log, position: int) -> Original:
    with log.snapshot() as snapshot:
        record = snapshot.at(position)
        entry = record.entry
        if record.content_state == "erased":
            return Original(position, "erased", "it was erased with the entry's content")
        if record.kind == "original.kept":
            return _taken_from(snapshot, record, position, None)
        is_span = record.is_from_span
        if entry.get("withheld"):
            return Original(position, "not kept", "only the structure was recorded")
        if not has_source(entry) or (not is_span and "source" not in record.content):
            return Original(position, "no source", "the entry was not read from a log or a span")
        if found := _in_spans(snapshot, record) if is_span else _in_files(snapshot, record):
            return found
        source = record.content.get("source", {})
        missing = Original(position, "not kept", path=source.get("path"), line=source.get("line"))
        if is_touched_by_erasure(snapshot, [record.task]):
            reason = "something of this session was erased, and its originals could repeat that"
            return replace(missing, state="erased", reason=reason)
    return replace(missing, reason=_why_not_kept(record, Settings.load(log.home), is_span=is_span))


def _why_not_kept(record: Record, settings: Settings, *, is_span: bool) -> str:
    if not settings.keeps_originals:
        return "settings.toml keeps no originals"
    if record.channel in _without_originals() and not is_span:
        return "no originals are kept of this kind of log"
    if "@" in record.writer and not is_span:
        return "the entry was pushed without it; `ledger push --originals` sends it"
    if is_span:
        return "no kept span gave this entry: it sums up several, or came while no originals were kept"
    if record.kind == "task.described" and "line" not in record.content["source"]:
        return "the entry was read from a file beside the log, such as an agent's definition"
    return (
        "the log was read while no originals were kept, or part of it may not be recorded."
        " In the first case, importing it again keeps them"
    )


def _without_originals() -> set[str]:
    return {f"import:{reader.runtime}" for reader in readers() if reader.owners is Reader.owners}


def _in_files(log: Snapshot, record: Record) -> Original | None:
    source, entry = record.content["source"], record.entry
    path, line = source["path"], source.get("line") if has_lines(source["path"]) else None
    kept = KeptFiles(log, relatives(log, [record.task]))
    if entry.get("change") == "removed":  # Its line is that of the record that is gone.
        removed = log.with_id(entry["event"])
        found = _in_files(log, removed) if removed and "source" in removed.content else None
        return found and replace(found, position=record.position)
    holding = [
        chunk for chunk in kept.of_file(path) if chunk.content["first_line"] <= (line or 1) < end_of(chunk)
    ]
    # An import keeps lines after it has recorded their events, unless an earlier one has kept them.
    of_its_import = (
        each for each in holding if each.content.get("read_at", 0) <= record.position < each.position
    )
    earlier = (each for each in reversed(holding) if each.position < record.position)
    in_time = next(chain(of_its_import, earlier), None)
    if not (chunk := in_time or next(iter(holding), None)):
        return None
    found = replace(_taken_from(log, chunk, record.position, line), path=path)
    if not in_time and _had_changed(log, record, found):
        reason = "the log had changed by the time its originals were first kept"
        return Original(record.position, "not kept", reason, path=path, line=line)
    return found


def _had_changed(log: Snapshot, record: Record, found: Original) -> bool:
    claims = log.standing([record.task], "source.changed")
    is_disputed = any(claim.entry["event"] == record.event_id for claim in claims)
    return is_disputed or not source_records.may_have_given(found.text or "", record.fields)


def _in_spans(log: Snapshot, record: Record) -> Original | None:
    entry = record.entry
    is_change = record.kind == "source.changed"
    subject = (log.with_id(entry["event"]) or record) if is_change else record
    found = [
        _taken_from(log, chunk, record.position, line)
        for chunk in _chunks_of_spans(log, record.task)
        for line, text in enumerate(records_in(log.originals.text(chunk), None), 1)
        if may_have_given(chunk.entry["trace_id"], _span_id(text), subject.entry | {"id": subject.event_id})
    ]
    # The first version of a span stands, and a later one gives a `source.changed`.
    found = [each for each in found if not is_change or (each.kept_at or 0) > record.position]
    return replace(found[0], line=None) if found else None


def _chunks_of_spans(log: Snapshot, task: str) -> Iterator[Record]:
    family = set(relatives(log, [task]))
    chunks = list(kept_chunks(each for each in log.of_kind("original.kept") if "trace_id" in each.entry))
    traces = {chunk.entry["trace_id"] for chunk in chunks if family.intersection(chunk.entry["tasks"])}
    traces |= {start.entry.get("trace_id") for member in family for start in log.starts_of(member)}
    return (chunk for chunk in chunks if chunk.entry["trace_id"] in traces)


def _span_id(line: bytes) -> str:
    try:
        return str(orjson.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["spanId"])
    except (ValueError, LookupError, TypeError):
        return ""


def _taken_from(log: Snapshot, chunk: Record, position: int, line: int | None) -> Original:
    stated, text = chunk.content, log.originals.text(chunk)
    if line:
        text = b"".join(records_in(text, stated.get("path"))[line - stated["first_line"] :][:1])
    redacted, shortened = (
        line in stated.get(how, ()) if line else how in stated for how in ("redacted", "shortened")
    )
    return Original(
        position,
        "kept",
        text=text.decode(errors="surrogateescape").removesuffix("\n"),
        path=stated.get("path"),
        line=line,
        kept_at=chunk.position,
        redacted=redacted,
        shortened=shortened,
    )
