"""An import: its progress, its troubles and its sum."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from ledger.recording.importing import ImportSummary, Progress

from ..terminal import Page, complain, console, counted


@contextmanager
def progress_bar() -> Iterator[Progress]:
    stderr = console(stderr=True)
    columns = (
        bars.TextColumn("Reading logs"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        reading = bar.add_task("", total=None)
        yield lambda done, total: bar.update(reading, completed=done, total=total)


def show_problems(summary: ImportSummary) -> None:
    for problem in summary.problems:
        line = f":{problem.line}" if problem.line else ""
        complain("Not read", f"{problem.path}{line}: {problem.cause}")
    for caveat in summary.caveats:
        complain("Warning", f"{caveat.path}: {caveat.message}")


def show_summary(summary: ImportSummary) -> None:
    with Page() as page:
        if not summary.logs:
            page.line("Found no logs there, so nothing was added.")
            return
        page.line(
            "Read ",
            ", ".join(counted(number, f"{runtime} log") for runtime, number in summary.logs.items()),
            ".",
        )
        rows = {
            "Added": counted(summary.added, "event")
            + f", with {counted(summary.new_tasks, 'new task')}" * bool(summary.new_tasks),
            "Already known": counted(summary.known, "event"),
            "Not understood": _not_understood(summary),
        }
        if summary.changed:
            rows["Changed"] = (
                f"{counted(summary.changed, 'record')} since the earlier import, which stays as it was"
            )
        for label, text in rows.items():
            page.row(label, text, label_width=16)
        if summary.added:
            page.line("Next: ledger tasks, or ledger tasks --late")


def _not_understood(summary: ImportSummary) -> str:
    parts = [f"{len(summary.problems):,} damaged or unreadable"] * bool(summary.problems)
    parts += [f"{number:,} of the unknown type {name}" for name, number in summary.unrecognised.most_common()]
    return ", ".join(parts) or "nothing"
