"""The output of `ledger push` and `ledger watch --push`."""

from collections.abc import Iterable
from datetime import datetime

from ledger.replication.sender import Pushed

from ..terminal import Page, complain

_FAILURES_SHOWN = 10


def entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"


def show_pushed(pushed: Pushed) -> None:
    with Page() as page:
        page.line(f"Pushed to {pushed.url}", f" as {pushed.device}." if pushed.device else ".")
        stayed = ", ".join(f"{number:,} {kind}" for kind, number in pushed.stayed.items())
        page.row("Added", entries(pushed.added), label_width=16)
        if pushed.known:
            page.row("Already there", entries(pushed.known), label_width=16)
        if stayed:
            page.row("Stays here", stayed, label_width=16)
        for label, failures in (("Conflicting", pushed.conflicting), ("Refused", pushed.refused)):
            if failures:
                page.row(label, entries(len(failures)), label_width=16, style="bold red")
        if pushed.refused:
            page.line("Once the cause is put right, `ledger push --again` sends what was refused.")


def show_problems(pushed: Pushed) -> None:
    if pushed.started_over:
        complain("Warning", f"{pushed.started_over}, so everything was sent again.")
    if pushed.stayed["content.erased"]:
        complain("Warning", "an erasure does not travel. What was pushed before it is still on the server.")
    for label, failures in (("Conflict", pushed.conflicting), ("Refused", pushed.refused)):
        for failure in failures[:_FAILURES_SHOWN]:
            complain(label, f"entry #{failure.position}: {failure.cause}")
        if more := failures[_FAILURES_SHOWN:]:
            complain(label, f"{len(more):,} more")


def show_pushes(rounds: Iterable[Pushed | Exception]) -> None:
    """Print a line for each push that sent something. A failure is printed once, until a push succeeds."""
    reported: set[type[Exception]] = set()
    for outcome in rounds:
        if isinstance(outcome, Exception):
            if type(outcome) not in reported:
                complain("Not pushed", f"{str(outcome).rstrip('.')}. Importing goes on; trying again.")
            reported.add(type(outcome))
            continue
        show_problems(outcome)
        if outcome.added or reported:
            with Page() as page:
                page.line(f"{datetime.now():%Y-%m-%d %H:%M:%S}  Pushed {entries(outcome.added)}")
        reported.clear()
