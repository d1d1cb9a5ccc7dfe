"""The summaries of `ledger export`. They go to stderr, since the export itself may be on stdout."""

from typing import TYPE_CHECKING

import typer

from ledger.render.text import counted

if TYPE_CHECKING:
    from ledger.exports.jsonl import Written
    from ledger.exports.otlp.spans import Exported


def show_note(message: str) -> None:
    typer.echo(message, err=True)


def show_span_counts(verb: str, exported: "Exported", destination: object = None) -> None:
    show_note(f"{verb} {counted(exported.spans, 'span')}{f' to {destination}' if destination else ''}.")
    if exported.unfinished:
        show_note(f"Marked as unfinished, with no end on record: {exported.unfinished:,}.")
    if exported.oversized:
        show_note(
            f"Too large for a span, so left out: the content of {counted(exported.oversized, 'event')}."
        )


def show_event_counts(written: "Written") -> None:
    show_note(f"Wrote {counted(written.events, 'event')}.")
    if written.erased:
        show_note(f"The content of {written.erased:,} was erased or never stored.")
    if written.left_out:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(written.left_out.items()))
        show_note(f"Left out what only the ledger itself may record: {kinds}.")
