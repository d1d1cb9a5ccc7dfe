"""Gives the originals back, as files and spans that a reader can read again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ledger.entry_fields import token_of
from ledger.files import storage_errors
from ledger.ingest.originals.chunks import KeptFiles, end_of, has_lines, plain_path, records_in
from ledger.ingest.originals.spans import spans_in
from ledger.sources import readers
from ledger.sources.otlp.span import Span
from ledger.store import Log, Record, Snapshot
from ledger.store.originals import kept_chunks
from ledger.store.relatives import is_touched_by_erasure, relatives


@dataclass(frozen=True)
class KeptLog:
    """A runtime's log whose originals the ledger has."""

    runtime: str
    path: Path
    """The file that stood for the log when it was last kept."""
    tasks: tuple[str, ...]
    """The tasks whose files are kept. A child that is known only from its parent's file is not among them."""


@dataclass(frozen=True)
class Restored:
    """A log's originals, written out below a folder."""

    path: Path
    """The file below the folder that stands for the log."""
    complete: bool
    """False if something was erased, or an import has recorded events from lines that are not kept."""
    sources: dict[Path, Path]
    """Where each file that was written lay when it was kept."""
    altered: dict[Path, frozenset[int]]
    """For each file that was written, the lines that differ from the source's: redacted, or shortened."""
    token: str | None
    """The token that pushed them. Of several, one that does not own the task."""


@dataclass(frozen=True)
class KeptTrace:
    """The kept spans of one trace, in their order of arrival."""

    trace: str
    writer: str
    """Who sent the first."""
    spans: list[Span]
    altered: set[str]
    """The ids of those that were redacted or shortened."""


def kept_logs(log: Log, task: str | None = None) -> list[KeptLog]:
    """The logs with originals, of all tasks or of one task's family. Fully erased ones are left out."""
    by_family = {reader.runtime for reader in readers() if reader.append_only}
    groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    with log.snapshot() as snapshot:
        if task is None:
            chunks = (each for each in snapshot.of_kind("original.kept") if "trace_id" not in each.entry)
            owners = dict.fromkeys(
                (each.entry["runtime"], each.entry["tasks"][0]) for each in kept_chunks(chunks)
            )
        else:
            family = KeptFiles(snapshot, snapshot.subtree(snapshot.top_of(task)))
            owners = dict.fromkeys((each.entry["runtime"], each.entry["tasks"][0]) for each in family.chunks)
        for runtime, owner in owners:
            groups[runtime, snapshot.top_of(owner) if runtime in by_family else owner][owner] = None
        return [
            KeptLog(runtime, Path(_log_path(KeptFiles(snapshot, tasks))), tuple(tasks))
            for (runtime, _), tasks in groups.items()
        ]


def restore(log: Log, kept: KeptLog, folder: Path) -> Restored:
    """Write the newest version of each file below the folder, under its own absolute path.

    The files of its parent, and of the sessions that it was forked from, come too: readers look into them.
    """
    sources, altered, tokens = {}, {}, set[str]()
    with log.snapshot() as snapshot:
        own = KeptFiles(snapshot, kept.tasks)
        around = set(relatives(snapshot, kept.tasks)) - set(snapshot.subtree(snapshot.top_of(kept.tasks[0])))
        others = KeptFiles(snapshot, {*around, *snapshot.ancestors(kept.tasks[0])} - {*kept.tasks})
        for path, version in (_current(others) | _current(own)).items():
            target = below(folder, path)
            _write(target, map(snapshot.originals.text, version))
            changed = (chunk.content.get(how, ()) for chunk in version for how in ("redacted", "shortened"))
            sources[target], altered[target] = Path(path), frozenset().union(*changed)
            tokens.update(filter(None, (token_of(chunk.writer) for chunk in version)))
        strangers = tokens - {snapshot.owner(kept.tasks[0])}
        complete = not is_touched_by_erasure(snapshot, kept.tasks) and _covers_events(snapshot, kept)
    return Restored(
        below(folder, str(kept.path)), complete, sources, altered, min(strangers or tokens, default=None)
    )


def kept_traces(
    log: Log, task: str | None = None, only: Collection[str] | None = None
) -> Iterator[KeptTrace]:
    """The kept traces of all tasks or of one family, or `only` some, unless an erasure has touched them."""
    chunks: dict[str, list[int]] = defaultdict(list)
    tasks: dict[str, set[str]] = defaultdict(set)
    with log.snapshot() as snapshot:
        for chunk in kept_chunks(
            each for each in snapshot.of_kind("original.kept") if "trace_id" in each.entry
        ):
            chunks[chunk.entry["trace_id"]].append(chunk.position)
            tasks[chunk.entry["trace_id"]].update(chunk.entry["tasks"])
        family = set(snapshot.subtree(snapshot.top_of(task))) if task else None
        wanted = [
            trace
            for trace in chunks
            if (only is None or trace in only)
            and (family is None or family & (tasks[trace] | snapshot.spans.tasks_in(trace)))
            and not is_touched_by_erasure(snapshot, tasks[trace], trace)
        ]
    for trace in wanted:
        with log.snapshot() as snapshot:  # Not held while the caller writes.
            kept = _kept_trace(snapshot, trace, list(map(snapshot.at, chunks[trace])))
        yield kept


def _kept_trace(log: Snapshot, trace: str, chunks: list[Record]) -> KeptTrace:
    kept = KeptTrace(trace, chunks[0].writer, [], set())
    for chunk in (each for each in chunks if each.content):
        changed = {*chunk.content.get("redacted", ()), *chunk.content.get("shortened", ())}
        for number, line in enumerate(records_in(log.originals.text(chunk), None), 1):
            kept.spans.extend(spans := spans_in(line))
            kept.altered.update(span.span_id for span in spans if number in changed)
    return kept


def below(folder: Path, path: str) -> Path:
    """The path under the folder to restore a file to. Even a pushed path cannot lead out of the folder."""
    parts = [part for part in plain_path(path).replace("\0", "").split("/") if part not in ("", ".", "..")]
    return folder.joinpath(*parts)


def _current(kept: KeptFiles) -> dict[str, list[Record]]:
    """The newest version of each file. Of a file and its copies, only the longest, and then the newest."""
    best: dict[str, list[Record]] = {}
    for last in sorted(kept.newest.values(), key=lambda chunk: (end_of(chunk), chunk.position)):
        if version := kept.version(last):
            best[version[0].id] = version
    versions = sorted(best.values(), key=lambda version: version[-1].position)
    return {version[-1].content["path"]: version for version in versions}


def _log_path(kept: KeptFiles) -> str:
    current = _current(kept)
    named = [str(chunk.content["log"]) for chunk in reversed(kept.chunks)]
    return next((path for path in named if path in current), next(iter(current), named[0]))


def _write(target: Path, chunks: Iterable[bytes]) -> None:
    with storage_errors(target):
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.touch(mode=0o600)
        with target.open("wb") as file:
            file.writelines(chunks)


def _covers_events(log: Snapshot, kept: KeptLog) -> bool:
    """Whether every imported event's source line is kept.

    `task.described` is exempt: it may come from a file that is no original, such as an agent's definition.
    """
    files = KeptFiles(log, relatives(log, kept.tasks))
    if not all(map(files.version, files.newest.values())):
        return False
    # By name, since events that were imported before a move still give the old folder.
    ends: dict[str, int] = defaultdict(int)
    for chunk in files.chunks:
        name = Path(plain_path(chunk.content["path"])).name
        ends[name] = max(ends[name], end_of(chunk))
    is_family = any(reader.append_only for reader in readers() if reader.runtime == kept.runtime)
    for task in log.subtree(log.top_of(kept.tasks[0])) if is_family else kept.tasks:
        for record in log.of_task(task):
            if not record.writer.startswith(f"import:{kept.runtime}") or record.kind == "task.described":
                continue
            if source := record.content.get("source"):
                line = source.get("line", 1) if has_lines(source["path"]) else 1
                if line >= ends[Path(plain_path(source["path"])).name]:
                    return False
    return True
