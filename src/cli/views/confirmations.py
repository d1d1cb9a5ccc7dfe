"""The output of `ledger confirm`."""

from ledger.render.text import short_id
from ledger.store import Record

from ..terminal import Page


def show_confirmed(entries: list[Record], *, dry_run: bool) -> None:
    with Page() as page:
        if not entries:
            page.line("All of them are confirmed already.")
            return
        page.line("Would confirm:" if dry_run else "Confirmed, and counted from now on:")
        for each in entries:
            page.line(f"  #{each.position} {each.kind} by {each.writer}, in task {short_id(each.task)}")
