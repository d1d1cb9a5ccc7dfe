"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field, fields
from pathlib import Path

from ledger.sources.reader import Caveat, Problem


@dataclass
class ImportSummary:
    """The counts and problems of one import."""

    dry_run: bool = False
    """If so, the numbers say what an import would do."""
    logs: Counter[str] = field(default_factory=Counter)
    """How many were found, by runtime. Those that were not read are counted again below."""
    unchanged: int = 0
    excluded: int = 0
    """Logs of projects that the settings leave out."""
    older: int = 0
    """Logs with nothing in the period that was asked for."""
    added: int = 0
    known: int = 0
    changed: int = 0
    """Records that were edited or removed after their import. Each is now a `source.changed` event."""
    retracted: int = 0
    """Events that an earlier edition of a reader misread, or that rested on less than the logs now have."""
    corrected_tasks: list[str] = field(default_factory=list)
    """The tasks whose record a later edition of its reader has corrected."""
    new_tasks: int = 0
    silent_spans: int = 0
    """Spans that are no agent, tool or model call, and so give no event."""
    unread_spans: Counter[str] = field(default_factory=Counter)
    """Those of them in traces that gave no event at all, by service and instrumentation."""
    waiting_spans: int = 0
    """All spans that now wait for an ancestor, whenever they came."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Files, or parts of them, that were understood and left out on purpose, by reason."""
    unknown_files: list[Path] = field(default_factory=list)
    """Files that look like logs, but of no runtime that the ledger reads."""
    unrecognised: Counter[str] = field(default_factory=Counter)
    """Well-formed records that no reader knows, by type."""
    problems: list[Problem] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)


def add_up(total: ImportSummary, part: ImportSummary) -> None:
    for name in (each.name for each in fields(total) if each.name != "dry_run"):
        setattr(total, name, getattr(total, name) + getattr(part, name))
