"""The summaries of `ledger export`. They go to stderr, since the export itself may be on stdout."""

from typing import TYPE_CHECKING

import typer

from ledger.render.text import counted

if TYPE_CHECKING:
    from ledger.exports.jsonl import Written
    from ledger.exports.otlp.spans import Exported


def tell(message: str) -> None:
    typer.echo(message, err=True)


def tell_spans(verb: str, exported: "Exported", destination: object = None) -> None:
    tell(f"{verb} {counted(exported.spans, 'span')}{f' to {destination}' if destination else ''}.")
    if exported.unfinished:
        tell(f"Marked as unfinished, with no end on record: {exported.unfinished:,}.")
    if exported.oversized:
        tell(f"Too large for a span, so left out: the content of {counted(exported.oversized, 'event')}.")


def tell_events(written: "Written") -> None:
    tell(f"Wrote {counted(written.events, 'event')}.")
    if written.erased:
        tell(f"The content of {written.erased:,} was erased or never stored.")
    if written.left_out:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(written.left_out.items()))
        tell(f"Left out what only the ledger itself may record: {kinds}.")
