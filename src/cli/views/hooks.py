"""The output of `ledger hooks`: a planned or applied edit of a runtime's settings."""

from difflib import unified_diff
from pathlib import Path

from ledger.ingest.hooks.installing import Edit

from ..terminal import Page


def show_planned(edit: Edit) -> None:
    with Page() as page:
        if edit.after is None:
            page.line(f"{edit.runtime}: nothing to change in {edit.path}")
        else:
            page.line((f"{edit.runtime}: would change {edit.path}", "bold"))
            _, _, *lines = unified_diff(
                (edit.before or "").splitlines(), edit.after.splitlines(), n=1, lineterm=""
            )
            for line in lines:
                page.line((line, {"+": "green", "-": "red"}.get(line[0], "dim")))
        _obstacles(page, edit)


def show_applied(edit: Edit, backup: Path | None, *, install: bool) -> None:
    with Page() as page:
        if edit.after is None:
            page.line(f"{edit.runtime}: {'already' if install else 'not'} installed in {edit.path}")
        else:
            page.line(f"{edit.runtime}: {'installed in' if install else 'removed from'} {edit.path}")
        if backup:
            page.line(f"  Backup: {backup}")
        _obstacles(page, edit)


def show_destination(home: Path) -> None:
    """The hooks keep this folder, even if it came from a LEDGER_HOME that was set only for a trial."""
    with Page() as page:
        page.line(f"The hooks record into {home}")


def _obstacles(page: Page, edit: Edit) -> None:
    for obstacle in edit.obstacles:
        page.line((f"  Switched off: {obstacle}.", "yellow"))
