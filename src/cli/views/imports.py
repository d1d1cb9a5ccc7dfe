"""The output of `ledger import`, `watch` and `reread`: progress, problems and a summary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.chain.span_gaps import UNREAD
from ledger.ingest.logs.finding import usual_places
from ledger.ingest.logs.importing import Progress
from ledger.ingest.logs.summary import ImportSummary
from ledger.render.text import counted, short_id
from ledger.sources import readers

from ..terminal import Page, complain, console

if TYPE_CHECKING:
    from ledger.ingest.corrections.rereading import RereadSummary

_TASKS_SHOWN = 8
_VARIABLE_PARTS = re.compile(r"\S*[\d/]\S*")  # Ids, versions, columns and paths.


@contextmanager
def progress_bar() -> Iterator[Progress]:
    stderr = console(stderr=True)
    if not stderr.is_terminal:
        yield lambda done, total: None
        return

    from rich import progress as bars

    columns = (
        bars.TextColumn("Reading logs"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    # Refreshing by itself would take a thread, and an import does not fork beside one.
    with bars.Progress(*columns, console=stderr, transient=True, auto_refresh=False) as bar:
        reading = bar.add_task("", total=None)
        yield lambda done, total: bar.update(reading, completed=done, total=total, refresh=True)


def diagnostics(summary: ImportSummary) -> Iterator[tuple[str, str]]:
    """A label and a line for each kind of problem or warning, with its first example."""
    yield from _grouped("Not read", [(each.path, each.line, each.cause) for each in summary.problems])
    yield from _grouped("Warning", [(each.path, each.line, each.message) for each in summary.caveats])
    for sender, spans in summary.unread_spans.items():
        yield "Warning", f"{sender}: {counted(spans, 'span')}. {UNREAD}"


def _grouped(label: str, found: list[tuple[Path, int | None, str]]) -> Iterator[tuple[str, str]]:
    groups = defaultdict(list)
    for path, line, cause in found:
        groups[_VARIABLE_PARTS.sub("", cause)].append(f"{path}{f':{line}' if line else ''}: {cause}")
    for first, *others in groups.values():
        yield label, first + f" (and {len(others):,} more like it)" * bool(others)


def show_summary(summary: ImportSummary, *, in_usual_places: bool) -> None:
    with Page() as page:
        if not summary.logs and not summary.added:
            page.line("Found no logs", " in the usual places:" if in_usual_places else " there.")
            for reader in readers() if in_usual_places else ():
                for place in usual_places(reader)[:1]:
                    page.line(f"  {reader.runtime:<13}{place}")
            if summary.unknown_files:
                page.line(f"Not read: {_unknown_files(summary)}")
            if in_usual_places:
                page.line(
                    "For logs elsewhere, name their folder. For an example, run ", ("ledger demo", "cyan")
                )
            return
        found = ", ".join(counted(number, f"{name} log") for name, number in summary.logs.items())
        page.line(f"Found {found or 'no logs'}.")
        rows = {
            "Would add" if summary.dry_run else "Added": _added(summary),
            "Already known": counted(summary.known, "event"),
            "Not understood": _not_understood(summary),
            "Changed": _changed(summary),
            "Would retract" if summary.dry_run else "Retracted": _retracted(summary),
            "Skipped": _skipped(summary),
            "Left out": "; ".join(f"{why}: {number:,}" for why, number in summary.skipped.most_common()),
            "Not read": _unknown_files(summary),
            "No event": f"{counted(summary.silent_spans, 'span')}: no agent, tool or model call"
            * bool(summary.silent_spans),
            "Waiting": f"{counted(summary.waiting_spans, 'span')}, for an ancestor; --settle ends the wait"
            * bool(summary.waiting_spans),
        }
        for label, text in rows.items():
            if text:
                page.row(label, text, label_width=16, style="bold red" * (label == "Changed"))
        if summary.dry_run:
            page.line("This was a dry run: nothing was written.")
        elif summary.added:
            page.line("Next: ledger tasks, or ledger tasks --late")


def show_reread(summary: "RereadSummary") -> None:
    for diagnostic in _grouped(
        "Not stored", [(each.path, each.line, each.cause) for each in summary.problems]
    ):
        complain(*diagnostic)
    with Page() as page:
        if not (summary.logs or summary.traces):
            page.line(
                "There are no originals to read. `ledger import` keeps those of the logs that still exist."
            )
            return
        page.line(
            f"Read the originals of {counted(summary.logs, 'log')} and {counted(summary.traces, 'trace')}."
        )
        tasks = summary.corrected_tasks
        rows = {
            "Would add" if summary.dry_run else "Added": counted(summary.added, "event"),
            "Would retract" if summary.dry_run else "Retracted": counted(summary.retracted, "event"),
            "In the tasks": ", ".join(map(short_id, tasks[:_TASKS_SHOWN]))
            + f" and {len(tasks) - _TASKS_SHOWN:,} more" * (len(tasks) > _TASKS_SHOWN),
            "Passed over": f"{summary.passed_over:,}, incomplete, copies or of an excluded project"
            * bool(summary.passed_over),
        }
        for label, text in rows.items():
            if text:
                page.row(label, text, label_width=16)
        if summary.dry_run:
            page.line("This was a dry run: nothing was written.")


def show_rounds(rounds: Iterable[ImportSummary | Exception]) -> None:
    """Print a line for each round that added something, and each problem once."""
    complain("Watching", "press Ctrl-C to stop.")
    reported: set[tuple[str, str]] = set()
    for outcome in rounds:
        if isinstance(outcome, Exception):
            found = [("Error", f"{outcome}; trying again")]
        else:
            found = [
                *diagnostics(outcome),
                *(("Not read", f"{file}: of no known format") for file in outcome.unknown_files[:1]),
                *(("Not understood", f"the type {name}") for name in outcome.unrecognised),
            ]
            if outcome.added or outcome.changed:
                changes = filter(None, (f"Added {_added(outcome)}", _changed(outcome)))
                with Page() as page:
                    page.line(f"{datetime.now():%Y-%m-%d %H:%M:%S}  {'; '.join(changes)}")
        for diagnostic in found:
            if diagnostic not in reported:
                complain(*diagnostic)
        reported.update(found)


def _added(summary: ImportSummary) -> str:
    return counted(summary.added, "event") + f", with {counted(summary.new_tasks, 'new task')}" * bool(
        summary.new_tasks
    )


def _retracted(summary: ImportSummary) -> str:
    corrected = (
        f", in correcting {counted(len(summary.corrected_tasks), 'task')} that an earlier version read"
    )
    text = counted(summary.retracted, "event") + corrected * bool(summary.corrected_tasks)
    return text * bool(summary.retracted or summary.corrected_tasks)


def _changed(summary: ImportSummary) -> str:
    changed = f"{counted(summary.changed, 'record')} edited or removed; the ledger keeps what it had"
    return changed * bool(summary.changed)


def _skipped(summary: ImportSummary) -> str:
    counts = {
        "unchanged": summary.unchanged,
        "excluded by settings.toml": summary.excluded,
        "from before --since": summary.older,
    }
    return ", ".join(f"{counted(number, 'log')} {why}" for why, number in counts.items() if number)


def _unknown_files(summary: ImportSummary) -> str:
    files = summary.unknown_files
    return f"{counted(len(files), 'file')} of no known format, such as {files[0]}" if files else ""


def _not_understood(summary: ImportSummary) -> str:
    parts = [f"{len(summary.problems):,} damaged or unsupported"] * bool(summary.problems)
    parts += [f"{number:,} of the unknown type {name}" for name, number in summary.unrecognised.most_common()]
    return ", ".join(parts) or "nothing"
