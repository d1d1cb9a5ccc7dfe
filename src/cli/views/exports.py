"""The summaries of `ledger export`. Text goes to stderr, since the export itself may be on stdout."""

from typing import TYPE_CHECKING

import typer

from ledger.render.json_text import dumps
from ledger.render.text import counted, short_id

from ..json_output import print_json
from ..terminal import complain

if TYPE_CHECKING:
    from ledger.exports.jsonl import Written
    from ledger.exports.otlp.counts import Exported, Rejection

_MOST_TASKS = 3


def show_note(message: str) -> None:
    typer.echo(message, err=True)


def show_written_spans(exported: "Exported", *, as_json: bool) -> None:
    if as_json:
        print_json(_span_counts(exported))
    else:
        show_note(f"Wrote {counted(exported.spans, 'span')}.")
        _show_shortfalls(exported)


class SendingView:
    """Shows an OTLP export as it goes: rejections and warnings at once, and the counts after each round."""

    def __init__(self, destination: str, *, as_json: bool, following: bool) -> None:
        self.destination, self._as_json, self._following = destination, as_json, following
        self.rejected = False

    def report(self, remark: "Rejection | str") -> None:
        if isinstance(remark, str):
            complain("Warning", f"{self.destination} took the spans, and says: {remark}")
        else:
            self.rejected = True
            complain("Rejected", f"{_rejected_spans(remark)}: {remark.reason or 'no reason was given'}")

    def show_round(self, exported: "Exported", error: Exception | None = None) -> None:
        is_idle = not (exported.spans or exported.rejected)
        if self._as_json:
            counts = _span_counts(exported, self.destination, error)
            if not self._following:
                print_json(counts)
            elif error or not is_idle:
                typer.echo(dumps(counts, indented=False))
        elif not is_idle:
            to = "" if self._following else f" to {self.destination}"
            show_note(f"Sent {counted(exported.spans, 'span')}{to}.")
            _show_shortfalls(exported)
        elif not (error or self._following):
            show_note(f"Nothing new for {self.destination}. --again sends what it was sent before.")


def _span_counts(
    exported: "Exported", destination: str | None = None, error: Exception | None = None
) -> dict[str, object]:
    return {"destination": destination, **vars(exported), "error": error and str(error)}


def _rejected_spans(rejection: "Rejection") -> str:
    tasks = ", ".join(map(short_id, rejection.tasks[:_MOST_TASKS]))
    if len(rejection.tasks) > _MOST_TASKS:
        tasks += f" and {len(rejection.tasks) - _MOST_TASKS:,} more"
    if rejection.span:
        return f'the span "{rejection.span}" of task {tasks}'
    noun = "task" if len(rejection.tasks) == 1 else "tasks"
    return f"{rejection.rejected:,} of {counted(rejection.of_spans, 'span')} of {noun} {tasks}"


def _show_shortfalls(exported: "Exported") -> None:
    if exported.rejected:
        rejected = counted(exported.rejected, "rejected span")
        show_note(f"{rejected} will not be sent again, unless --again sends everything.")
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
