"""Loads the snapshot that CURRENT names. Older generations and stray chunks hold stale history."""

from collections.abc import Iterator
from pathlib import Path

from ledger.sources.reader import Caveat
from ledger.sources.records import Record, Unreadable, lookup, read_json
from ledger.sources.vibe.unified.context import Message, ModelContext
from ledger.sources.vibe.unified.session import Session

FORMAT_FAMILY = "mistral.vibe.unified-session-store"
_FORMAT = f"{FORMAT_FAMILY}/v1"
_MINOR = 10
# Vibe writes each file of a snapshot on a single line.
_LINE = 1


def load_snapshot(folder: Path) -> tuple[Session, Path]:
    """Return the session, and the journal that continues it."""
    pointer = folder / "CURRENT"
    current = read_json(pointer)
    if current["store_format"] != _FORMAT:
        cause = f"the store's format is {current['store_format']!r:.80}, and this ledger reads {_FORMAT!r}"
        raise Unreadable(pointer, _LINE, cause)
    generation = safe_join(folder / "generations", current["generation"])
    manifest = read_json(generation / "manifest.json")

    session = Session(folder, current["session_id"])
    if (minor := current.get("store_format_minor")) != _MINOR:
        message = f"the store's minor version is {minor!r:.20}; it was read as version {_MINOR}"
        session.diagnostics.append(Caveat(pointer, message))
    for part, load in (
        ("runtime_state", _load_runtime),
        ("projection_state", _load_history),
        ("checkpoint", _load_context),
    ):
        path = safe_join(generation, manifest[part]["path"])
        chunks = [safe_join(folder / "chunks", f"{name}.json") for name in manifest[part].get("chunks") or ()]
        load(session, path, chunks)
    journal = manifest["recovery_journal_segment"]["path"]
    return session, safe_join(folder / "journal", journal.removeprefix("journal/"))


def safe_join(folder: Path, name: str | None) -> Path:
    """A file in the folder. The name comes from a log, and must not lead out of the store."""
    if not name or name == ".." or Path(name).name != name:
        raise ValueError(f"{name!r:.80} is not the name of a file")
    return folder / name


def _load_runtime(session: Session, path: Path, chunks: list[Path]) -> None:
    """Load the runtime state. Its chunks are skipped: they hold only actions without bodies."""

    def load() -> None:
        session.runtime = dict(read_json(path))
        receipts = session.runtime.get("command_receipts") or ()
        session.receipts = {each["client_command_id"] for each in receipts if each["state"] != "failed"}

    session.try_load(path, _LINE, load)


def _load_history(session: Session, path: Path, chunks: list[Path]) -> None:
    session.try_load(path, _LINE, lambda: session.envelope.update(read_json(path)["snapshot"]))
    inline = lookup(session.envelope, "history", "entries")
    for source, record in filter(None, _records(session, path, inline, chunks)):
        session.try_load(source, _LINE, session.history.put, record, source, _LINE)


def _load_context(session: Session, path: Path, chunks: list[Path]) -> None:
    checkpoint: Record = {}
    context = ModelContext(session.history.last_compaction())
    session.contexts.append(context)

    def load() -> None:
        checkpoint.update(read_json(path))
        notices = checkpoint.get("notifications") or ()
        session.notifications = [str(each.get("notification", each)["id"]) for each in notices]

    def add(source: Path, record: Record) -> None:
        context.messages.append(Message.parse(record["message"], source, _LINE))

    session.try_load(path, _LINE, load)
    for found in _records(session, path, lookup(checkpoint, "context", "messages"), chunks):
        if not (found and session.try_load(found[0], _LINE, add, *found)):
            context.messages.append(None)


def _records(
    session: Session, path: Path, inline: object, chunks: list[Path]
) -> Iterator[tuple[Path, Record] | None]:
    """The records of a list that is stored inline or in chunks. None stands for a damaged chunk."""
    if isinstance(inline, list):
        yield from ((path, record) for record in inline)
    for chunk in chunks:
        records: list[Record] = []
        if not session.try_load(chunk, _LINE, _read_chunk, chunk, records):
            yield None
        yield from ((chunk, record) for record in records)


def _read_chunk(chunk: Path, into: list[Record]) -> None:
    if not isinstance(records := read_json(chunk), list):
        raise Unreadable(chunk, _LINE, "not a JSON array")
    into += records
