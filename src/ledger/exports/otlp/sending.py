"""Sends a destination the spans that it does not have yet."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain

from ledger.chain.scope import Scope
from ledger.exports.otlp.counts import Exported, Rejection
from ledger.exports.otlp.destination import Destination
from ledger.exports.otlp.layout import Layout, Slot, span_id
from ledger.exports.otlp.progress import Attempt, Progress, progress_to
from ledger.exports.otlp.spans import BuiltSpan, SpanBuilder
from ledger.exports.selection import Part, Selection
from ledger.store import Log

END_TIMEOUT = timedelta(hours=1)
"""How long a family must be silent before a follower gives up on its unfinished turns and calls."""


@dataclass
class _Waiting:
    """A family with spans that were held back."""

    first_position: int
    last_recorded: datetime
    spans: int = 0


class Sender:
    """Sends the spans in a scope to one destination, in rounds.

    Rejected spans are not sent again. `report` is told of them before that is noted, so that neither a later
    failure nor a kill can hide them. It is also told each of the destination's warnings, once.
    """

    def __init__(
        self,
        log: Log,
        scope: Scope,
        destination: Destination,
        *,
        content: bool,
        report: Callable[[Rejection | str], None],
    ) -> None:
        self._log, self._destination, self._content, self._report = log, destination, content, report
        self.last_round = Exported()
        """The counts of the latest round, also if it failed."""
        self._warnings: set[str] = set()
        self._scope = Selection(log, scope).scope
        self._looked_at = 0
        self._waiting: dict[str, _Waiting] = {}

    def forget(self) -> None:
        """Take the destination to have nothing."""
        if self._log.exists:
            with progress_to(self._log, self._destination.protocol, self._destination.endpoint) as progress:
                progress.forget()

    def send(self, *, timeout: timedelta | None = None) -> Exported:
        """One round. With `timeout`, what has not ended is left for a later one."""
        exported = self.last_round = Exported()
        quiet_since = None if timeout is None else datetime.now(UTC) - timeout
        now = Attempt(Selection(self._log, Scope()).end, quiet_since)
        if now.end > self._looked_at or any(self._overdue(now)):
            with progress_to(self._log, self._destination.protocol, self._destination.endpoint) as progress:
                # An answer may have been lost. Over the log as it was then, the spans come out the same.
                for attempt in filter(None, (progress.unanswered, now)):
                    progress.begin(attempt)
                    self._round(progress, attempt, exported)
                    progress.finish()
        exported.waiting = sum(family.spans for family in self._waiting.values())
        return exported

    def _overdue(self, attempt: Attempt) -> Iterator[str]:
        return (top for top, family in self._waiting.items() if not _may_end(family, attempt))

    def _round(self, progress: Progress, attempt: Attempt, exported: Exported) -> None:
        selection = Selection(self._log, self._scope, attempt.end)
        overdue = dict.fromkeys(self._overdue(attempt))
        touched = selection.tops(max(self._looked_at, progress.cursor))
        for part in selection.parts(chain(overdue, (top for top in touched if top not in overdue))):
            sent = progress.sent(part.tasks)
            layout = Layout(part, sent)
            due, waiting = _divide(part, [slot for slot in layout.slots if slot.id not in sent], attempt)
            for batch in SpanBuilder(selection, layout, content=self._content).batches(due):
                self._deliver(batch, progress, exported)
            self._waiting = {top: family for top, family in self._waiting.items() if top not in part.tasks}
            self._waiting |= waiting
        for top in overdue:  # Also one that has left the scope.
            if top in self._waiting and not _may_end(self._waiting[top], attempt):
                del self._waiting[top]
        self._looked_at = attempt.end
        if self._scope == Scope():
            progress.move_cursor(
                min([attempt.end, *(each.first_position for each in self._waiting.values())])
            )

    def _deliver(self, batch: list[BuiltSpan], progress: Progress, exported: Exported) -> None:
        """Send a batch, in halves if it is too large."""
        answer = self._destination.send([built.span for built in batch])
        if answer.too_large and len(batch) > 1:
            middle = len(batch) // 2
            self._deliver(batch[:middle], progress, exported)
            self._deliver(batch[middle:], progress, exported)
            return
        rejected = len(batch) if answer.rejected is None else min(answer.rejected, len(batch))
        if rejected:
            exported.rejections.append(rejection := Rejection.of(batch, rejected, answer.reason))
            self._report(rejection)
        elif answer.reason and answer.reason not in self._warnings:
            self._warnings.add(answer.reason)
            exported.warnings.append(answer.reason)
            self._report(answer.reason)
        progress.add(_receipts(built.slot for built in batch))
        exported.count(batch, rejected=rejected)


def _divide(part: Part, unsent: list[Slot], attempt: Attempt) -> tuple[list[Slot], dict[str, _Waiting]]:
    """The spans to send now, and the families of the others."""
    families: dict[str, _Waiting] = {}
    for event in part.events:
        top = part.tasks[event["task"]]["top"]
        family = families.setdefault(top, _Waiting(event["position"], event["recorded"]))
        family.first_position = min(family.first_position, event["position"])
        family.last_recorded = max(family.last_recorded, event["recorded"])
    due = []
    for slot in unsent:
        family = families[part.tasks[slot.task]["top"]]
        if slot.unfinished and _may_end(family, attempt):
            family.spans += 1
        else:
            due.append(slot)
    return due, {top: family for top, family in families.items() if family.spans}


def _may_end(family: _Waiting, attempt: Attempt) -> bool:
    return attempt.quiet_since is not None and family.last_recorded > attempt.quiet_since


def _receipts(slots: Iterable[Slot]) -> Iterator[tuple[str, str, str]]:
    """The (task, span, trace) rows to note as sent. A carried event counts, so it gets no span later."""
    for slot in slots:
        for span in {slot.id, *(span_id("event", event["id"]) for event in slot.carried)}:
            yield slot.task, span, slot.trace
