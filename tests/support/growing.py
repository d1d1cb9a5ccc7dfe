"""Writes logs again a line at a time, and says what a ledger makes of them."""

import json
from collections.abc import Iterator
from pathlib import Path

from ledger import Ledger
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
from support.logs import records


def grow(original: Path, copy: Path) -> Iterator[None]:
    """Copy a folder in the order of its records' times, and yield after each line."""
    writes = []
    for path in sorted(each for each in original.rglob("*") if each.is_file()):
        target, moment = copy / path.relative_to(original), ""
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix != ".jsonl":
            target.write_bytes(path.read_bytes())
            continue
        lines = path.read_bytes().splitlines(keepends=True)
        times = list(map(_time_of, lines))
        moment = next(filter(None, times), "")
        for line, time in zip(lines, times, strict=True):
            moment = max(moment, time)
            writes.append((moment, target, line))
    for _, target, line in sorted(writes, key=lambda write: write[0]):
        with target.open("ab") as file:
            file.write(line)
        yield


def _time_of(line: bytes) -> str:
    try:
        record = json.loads(line)  # Gemini CLI repeats a message, with its first time, when a call ends.
        return max(str(each.get("timestamp", "")) for each in (record, *record.get("toolCalls", ())))
    except ValueError:
        return ""


def import_as_it_grows(ledger: Ledger, original: Path, copy: Path, way: str) -> None:
    """`way` is "in full", "resumed" as by `watch`, or "idle" for a long silence after each line."""
    kept = Bookmarks()
    for _ in grow(original, copy):
        options = Options(settle=way == "idle", bookmarks=kept if way == "resumed" else Bookmarks())
        import_logs(ledger._log, [copy], options)
    ledger.import_logs(copy, settle=True)


def standing(ledger: Ledger) -> dict[str, dict]:
    """The events that were not retracted, without what depends on when and whence they were imported."""
    events = [record.fields for record in records(ledger._log)]
    retracted = {event["event"] for event in events if event["kind"] == "event.retracted"}
    incidental = ("source", "recorded", "number", "commitment", "definition")
    return {
        event["id"]: {name: value for name, value in event.items() if name not in incidental}
        for event in events
        if event["kind"] not in ("event.retracted", "original.kept") and event["id"] not in retracted
    }


def assert_grows_into_the_same(original: Path, scratch: Path, way: str) -> None:
    with Ledger.open(scratch / "once") as once, Ledger.open(scratch / "grown") as grown:
        once.import_logs(original, settle=True)
        import_as_it_grows(grown, original, scratch / "logs", way)
        assert standing(grown) == standing(once)
