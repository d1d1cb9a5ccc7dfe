"""One entry in full, its original, and the evidence that entries cite."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from ledger.chain.engine import Engine
from ledger.chain.entry import entry_in_full
from ledger.errors import NotFound, StorageError
from ledger.ingest.originals.showing import original_of
from ledger.readmodel.model import read_under_any_policy
from ledger.server.pages.origins import Origin, origins
from ledger.server.pages.request_context import Reader
from ledger.server.pages.shell import attachment, page, task_url
from ledger.server.service import TheService
from ledger.store import Log, Record, Snapshot
from ledger.store.relatives import has_source
from ledger.store.retractions import retractions
from ledger.task_view.calls import readable

router = APIRouter()

_STYLES = ("lists.css", "records.css")
_CHARACTERS_SHOWN = 200_000
_LINES_SHOWN = 5_000
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_NAMING_TASKS = ("task", "child", "parent")
_NAMING_EVENTS = ("result", "revision", "parent_revision", "call", "within", "event", "corrects")


@dataclass(frozen=True)
class Field:
    """One field of an entry, as its page shows it."""

    name: str
    text: str
    characters_cut: int
    link: str | None


@router.get("/entries/{position}")
async def entry(position: int, ctx: Reader, service: TheService) -> Response:
    def render(log: Log) -> Response:
        shown = entry_in_full(log, position)
        structure, payload = shown["entry"], shown["payload"] or {}
        origin = _origin(log, service.tracing.engine, structure["task"])
        with log.snapshot() as snapshot:
            record = snapshot.at(position)
            call = snapshot.with_id(structure["call"]) if record.kind == "tool.returned" else record
            return page(
                ctx,
                "entry.html.jinja",
                styles=_STYLES,
                shown=shown,
                tool=call and call.entry.get("tool"),
                origin=origin,
                neighbours=snapshot.neighbours(record),
                has_source=has_source(structure),
                structure=[_field(name, it, _link(snapshot, name, it)) for name, it in structure.items()],
                content=list(_content(payload)),
                evidence=_cited_digests([structure, payload]),
                retraction=_retraction(snapshot, record),
            )

    return await service.tracing.run(render)


@router.get("/entries/{position}/original")
async def original(position: int, ctx: Reader, service: TheService) -> Response:
    def render(log: Log) -> Response:
        found = original_of(log, position)
        text = None if found.text is None else _field("record", found.text)
        return page(ctx, "original.html.jinja", styles=_STYLES, original=found, text=text)

    return await service.tracing.run(render)


@router.get("/evidence/{digest}")
async def evidence(digest: str, ctx: Reader, service: TheService, download: bool = False) -> Response:
    """Show evidence as escaped text or as an attachment, so that a browser never runs it."""

    def render(log: Log) -> Response:
        with log.snapshot() as snapshot:
            content = snapshot.evidence(digest) if _DIGEST.fullmatch(digest) else None
        if content is None:
            raise NotFound(
                f"the evidence store has nothing under {digest!r:.100}."
                " It was erased, or kept elsewhere, or this is not a whole digest."
            )
        if download:
            return attachment(content, digest.replace(":", "-"), "application/octet-stream")
        lines, characters_cut = _first_lines(content)
        return page(
            ctx,
            "evidence.html.jinja",
            styles=_STYLES,
            digest=digest,
            size=len(content),
            lines=lines,
            characters_cut=characters_cut,
        )

    return await service.tracing.run(render)


def _origin(log: Log, engine: Engine, task: str) -> Origin | None:
    try:
        return read_under_any_policy(log, engine, partial(origins, tasks=[task])).get(task)
    except StorageError:  # An intact entry can be read although another of its family is damaged.
        return None


def _field(name: str, value: object, link: str | None = None) -> Field:
    text = readable(value)
    return Field(name, text[:_CHARACTERS_SHOWN], max(0, len(text) - _CHARACTERS_SHOWN), link)


def _content(payload: dict[str, Any]) -> Iterator[Field]:
    """Each argument and each part of an output is a field, since JSON would hide a text's lines and tabs."""
    for name, value in sorted(payload.items(), key=lambda field: field[0] == "source"):
        if name in ("arguments", "output") and isinstance(value, dict) and value:
            yield from (_field(f"{name}.{part}", it) for part, it in value.items())
        else:
            yield _field(name, value)


def _link(log: Snapshot, name: str, value: object) -> str | None:
    if isinstance(value, str) and name in _NAMING_TASKS:
        return task_url(value)
    if isinstance(value, str) and name in _NAMING_EVENTS and (named := log.with_id(value)):
        return f"/entries/{named.position}"
    return None


def _cited_digests(fields: object) -> list[str]:
    return list(dict.fromkeys(re.findall(f'"digest": "({_DIGEST.pattern})"', json.dumps(fields))))


def _retraction(log: Snapshot, record: Record) -> int | None:
    later = retractions([record, *log.outline([record.task])]).get(record.id)
    return later.position if later else None


def _first_lines(content: bytes) -> tuple[list[str] | None, int]:
    """The lines to show, or None if the content is not text, and the number of characters left out."""
    try:
        text = content.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return None, 0
    lines = re.findall(r"[^\n]*\n|[^\n]+", text[:_CHARACTERS_SHOWN])[:_LINES_SHOWN]
    return [re.sub(r"\r?\n", "", line) for line in lines], len(text) - sum(map(len, lines))
