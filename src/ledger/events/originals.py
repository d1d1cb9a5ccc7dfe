"""The entries that commit to originals: a source's own records, as the ledger keeps them.

They are no agent's work, so they stand in no task. Their `task` is an archive, which holds nothing else.
"""

from typing import Annotated, Literal

from pydantic import Field

from ledger.events.event import Event, OptionalReference, Reference
from ledger.events.fields import Count, Id, Name, Structure
from ledger.ids import digest, new_task_id

_PREFIX = "originals:"


def archive_of_task(task: str) -> str:
    """The archive for the files of this task's log."""
    return _PREFIX + digest(["task", task])


def archive_of_trace(trace: str) -> str:
    """The archive for the spans of this trace."""
    return _PREFIX + digest(["trace", trace])


def is_archive(task: str) -> bool:
    return task.startswith(_PREFIX)


class _OfArchive(Event):
    """The base of the events whose `task` is an archive."""

    id: Reference = Field(default_factory=new_task_id)
    """Unlike other ids, it does not begin like its `task`: all archives begin alike."""


class OriginalKept(_OfArchive):
    """The ledger keeps a chunk of a source's records: some lines of a file, or some spans of a trace."""

    kind: Annotated[Literal["original.kept"], Structure] = "original.kept"
    runtime: Annotated[Name, Structure]
    tasks: Annotated[tuple[Id, ...], Structure] = ()
    """The task whose file it is, or those that the spans are known to belong to."""
    trace_id: Annotated[str | None, Field(pattern=r"^[0-9a-f]{32}$"), Structure] = None
    follows: OptionalReference = None
    """The chunk with the lines before these. After a move or a copy, that has another path."""
    digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
    size: Count
    """Of the text that is kept, in bytes. `digest` is that text's too."""
    lines: Count
    """A file of one JSON document counts as one line."""
    first_line: Count = 1
    path: str | None = None
    log: str | None = None
    """The file that stood for the log."""
    redacted: tuple[Count, ...] | None = None
    """The lines in which a secret was replaced."""
    shortened: tuple[Count, ...] | None = None
    """The other lines that differ from the source: a digest stands for binary data."""
    fingerprint: str | None = None
    """A hash of the source's lines, with the redacted ones as they are kept. An edit changes it."""
    read_at: Count | None = None
    """The size of the log when the reading began. The entries since then are of this version of the file."""
    stamp: tuple[int, ...] | None = None
    """In the last chunk of a reading: the file's size and times, by which it is known to be unchanged."""


class OriginalErased(_OfArchive):
    """The payloads of these earlier entries of this archive were erased, with their chunks."""

    kind: Annotated[Literal["original.erased"], Structure] = "original.erased"
    events: Annotated[tuple[Id, ...], Structure]
    reason: str
    person: Name | None = None


ORIGINAL_KINDS = ("original.kept", "original.erased")
