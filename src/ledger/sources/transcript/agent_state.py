"""Turns one agent's items into events, and keeps the items that the assembler must match with others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from ledger import ids
from ledger.events import (
    EventRetracted,
    ResultReturned,
    Source,
    SourceDamaged,
    TaskDescribed,
    TaskEnded,
    TaskRevised,
    TaskRewound,
    ToolCalled,
    ToolReturned,
    UsageRecorded,
)
from ledger.redaction.fingerprints import HarmlessSource, SecretSource
from ledger.redaction.markers import holds_marker
from ledger.sources.content_ids import content_id
from ledger.sources.reader import Header, ImportContext, Reading
from ledger.sources.records import as_name, guarded, lookup
from ledger.sources.runtimes import Runtime
from ledger.sources.transcript.items import (
    Answered,
    Called,
    Delegated,
    Described,
    Forgotten,
    Instructed,
    Item,
    Misread,
    ModelCalled,
    NotUnderstood,
    Place,
    Reported,
    Returned,
    Rewound,
    Sent,
    Started,
    TokensUsed,
    TurnEnded,
)

_PLACEHOLDER_PREFIX = "relayed "
"""The prefix of a placeholder's records, which keeps its ids apart from those of the real transcript."""
_AFTER_ALL = (10**15,)
"""An order beyond every line number, and every time in milliseconds."""


def collapse_whitespace(text: str) -> str:
    """Text with each run of whitespace as one space, since runtimes reflow text that they pass on."""
    return " ".join(text.split())


@dataclass(frozen=True)
class Format:
    """What the assembler must know about a runtime's log format."""

    runtime: Runtime
    steps: Mapping[str, int]
    """The order of the events that one record gives, by kind."""
    usual_step: int | None = None
    """The step of every other kind. None if places alone give the order."""


@dataclass
class Answer:
    """An answer of an agent, which a report to its parent may match."""

    result: str
    text: str
    begun: datetime | None
    """When the reply began. Unlike the end of its turn, that surely precedes the report."""
    item: Answered | None = None
    """None for one that only the ledger still has."""
    recorded: bool = False

    @cached_property
    def normalised(self) -> str:
        return collapse_whitespace(self.text)


@dataclass
class Report:
    """A report that an agent received, and when its model first saw it."""

    item: Reported
    seen: Place | None = None
    """The first model call that included it."""
    under: str | None = None
    delivered: str | None = None
    """The result that an earlier join has recorded it as the delivery of."""


class AgentState:
    """The state of one agent in a session: its start, answers, reports and open requests."""

    def __init__(
        self, task: str, format: Format, context: ImportContext, *, is_placeholder: bool = False
    ) -> None:
        self.task, self.format, self.context = task, format, context
        self.is_placeholder = is_placeholder
        self._prefix = _PLACEHOLDER_PREFIX if is_placeholder else ""
        self.start: Started | None = None
        self.brief: Instructed | None = None
        self.follow_ups: list[Instructed] = []
        """The instructions whose sending call is still to be found."""
        self.delegations: dict[str, Delegated] = {}
        self.sent: dict[str, Sent] = {}
        self.answers: list[Answer] = []
        self.reports: list[Report] = []
        self.last: Place | None = None
        self.latest: datetime | None = None
        """The newest time in the transcript."""
        self.in_turn = False
        self._unseen: list[Report] = []
        self._replied_at: datetime | None = None
        self._open_answer: Answer | None = None
        self._open_usage: dict[str, TokensUsed] = {}

    def event(self, kind: str, record: str) -> str:
        return ids.event_id(self.task, kind, self._prefix + record)

    def header(self, kind: str, item: Item) -> Header:
        """The fields that all events share."""
        place = item.place
        step = self.format.steps.get(kind, self.format.usual_step) if place.step is None else place.step
        return Header(
            task=self.task,
            id=self.event(kind, self._record_of(kind, item)),
            time=place.time,
            order=place.order if step is None else (*place.order, step),
            source=self._source_of(item),
        )

    def _record_of(self, kind: str, item: Item) -> str:
        if not isinstance(item, Described) or item.named_after is None:
            return item.record
        own = content_id(
            item.named_after,
            self.context.redact,
            lambda name: self.context.recorded(self.event(kind, f"{item.record} {name}")),
        )
        return f"{item.record} {own}"

    def _source_of(self, item: Item) -> Source:
        path, line = str(item.place.path), item.place.line
        if item.fingerprinted is None:
            return Source(path=path, line=line)
        fingerprint = ids.digest(item.fingerprinted)
        has_secret = holds_marker(self.context.redact(item.fingerprinted))
        return (SecretSource if has_secret else HarmlessSource)(
            path=path, line=line, fingerprint=f"{item.layout}:{fingerprint}" if item.layout else fingerprint
        )

    def add(self, item: Item) -> Reading:
        if not self.last or item.place.order > self.last.order:
            self.last = item.place
        if (time := item.place.time) and not (self.latest and self.latest > time):
            self.latest = time
        if isinstance(item, Called | Returned | Answered | TurnEnded):
            yield from self._drop_open_answer(item)
        if not self._defer(item):
            yield from self._events(item)

    def _defer(self, item: Item) -> bool:
        """Keep an item that gives no event until it is matched with another agent's."""
        match item:
            case Started():
                self.start = item
            case Instructed(via="spawn"):
                self.brief = item
            case Instructed(via="message" | "unknown"):
                self.follow_ups.append(item)
            case Delegated():
                self.delegations[item.call or item.record or str(item.source_id)] = item
            case Sent():
                self.sent[item.record] = item
            case Reported():
                self.reports.append(report := Report(item, item.place if item.arrives == "at once" else None))
                if item.arrives == "with the next model call":
                    self._unseen.append(report)
            case _:
                return False
        self.in_turn |= isinstance(item, Instructed)
        return True

    def _events(self, item: Item) -> Reading:
        match item:
            case Instructed():
                self.in_turn = True
                yield self.revised(item)
            case ModelCalled():
                self._model_called(item)
            case Called():
                yield self._called(item)
            case Returned():
                yield ToolReturned(
                    **self.header("tool.returned", item),
                    call=self.event("tool.called", item.call),
                    outcome=item.outcome,
                    decided_by=item.decided_by,
                    output=item.output,
                    error=item.error,
                )
            case Answered():
                yield from self._answered(item)
            case TurnEnded():
                yield self._ended(item)
            case TokensUsed():
                yield from self._tokens_used(item)
            case _:
                yield from self._about_the_task(item)

    def _about_the_task(self, item: Item) -> Reading:
        match item:
            case Described():
                yield TaskDescribed(**self.header("task.described", item), **item.facts)
            case Rewound():
                if item.cause == "rewind":
                    self._unseen.clear()
                header = self.header("task.rewound", item)
                yield TaskRewound(**header, cause=item.cause, records_lost=item.records_lost)
            case Forgotten():
                self._unseen.clear()
            case Misread():
                for kind in item.kinds:
                    yield from self.retract(self.event(kind, item.record), "An earlier edition misread it.")
            case NotUnderstood():
                yield self.gap(item)

    def revised(self, item: Instructed, *, call: str | None = None, sender: str | None = None) -> TaskRevised:
        parent = self.start.parent if self.start else None
        if parent and item.call:
            call = ids.event_id(parent, "tool.called", item.call)
        sent_under = parent and item.sent_under and ids.event_id(parent, "task.revised", item.sent_under)
        return TaskRevised(
            **self.header("task.revised", item),
            instructions=item.text,
            instructions_state="not_captured"
            if item.text is None
            else "opaque"
            if item.opaque
            else "readable",
            author=item.author,
            sender=sender,
            call=call,
            parent_revision=sent_under,
        )

    def revision(self, record: str | None) -> str | None:
        return self.event("task.revised", record) if record else None

    def gap(self, item: NotUnderstood) -> SourceDamaged:
        """The `source.damaged` event for a record that was not understood. Its id comes from its place."""
        place, order = item.place, None if item.anywhere else (*item.place.order, 0)
        return SourceDamaged(
            task=self.task,
            id=self.gap_id(place),
            time=place.time,
            order=order,
            source=Source(path=str(place.path), line=place.line),
            affects_lateness=True,
            reason=item.reason,
        )

    def gap_id(self, place: Place) -> str:
        return ids.event_id(self.task, "source.damaged", place.path.name, place.line or 0)

    def retract(self, event: str, reason: str) -> Reading:
        """Retract what an earlier import recorded on less evidence, if it did."""
        if self.context.recorded(event):
            id = self.retraction_id(
                event
            )  # Without a time, every device that imports this log says the same.
            yield EventRetracted(task=self.task, id=id, time=None, event=event, reason=reason)

    def retraction_id(self, event: str) -> str:
        return ids.retraction_id(self.task, event)

    def _model_called(self, item: ModelCalled) -> None:
        self._replied_at, self.in_turn = item.place.time, True
        for report in self._unseen:
            report.seen, report.under = item.place, item.under
        self._unseen.clear()

    def _called(self, item: Called) -> ToolCalled:
        runtime, tool = self.format.runtime, as_name(item.tool) or "unknown"
        named = (lookup(item.arguments, key) for key in runtime.target_arguments)
        targets = tuple(each for each in named if isinstance(each, str)) or None
        return ToolCalled(
            **self.header("tool.called", item),
            tool=tool,
            effect=runtime.effects.get(tool, "unknown"),
            connector=runtime.is_connector(tool),
            revision=self.revision(item.under),
            within=self.event("tool.called", item.within) if item.within else None,
            arguments=item.arguments,
            targets=targets if item.targets is None else item.targets,
        )

    def _answered(self, item: Answered) -> Reading:
        answer = Answer(self.event("result.returned", item.record), item.text, self._replied_at, item)
        self.answers.append(answer)
        if item.holds == "now":
            yield from self.confirm(answer)
        elif item.holds == "if last":
            self._open_answer = answer

    def confirm(self, answer: Answer) -> Reading:
        """Record an answer. If it is the last reply, its turn is over."""
        if (item := answer.item) and not answer.recorded:
            answer.recorded = True
            yield ResultReturned(
                **self.header("result.returned", item),
                text=item.text,
                complete=item.complete,
                revision=self.revision(item.under),
                delivery_tracked=item.delivery_tracked,
            )
            if answer is self._open_answer:
                yield from self._close_usage()
                yield self._ended(TurnEnded(item.record, item.place, status="completed"))

    def _ended(self, item: TurnEnded) -> TaskEnded:
        self.in_turn = False
        return TaskEnded(**self.header("task.ended", item), status=item.status, reason=item.reason)

    def stopped(self, item: TurnEnded) -> TaskEnded:
        """The end that the parent's log reports. It comes after all that the agent's own has."""
        return self._ended(replace(item, place=replace(item.place, order=_AFTER_ALL)))

    def _drop_open_answer(self, successor: Item) -> Reading:
        """Retract a provisional answer if the agent continued after it."""
        answer = self._open_answer
        if not (answer and answer.item) or (isinstance(successor, Returned) and successor.outcome == "ok"):
            return
        self._open_answer, record = None, answer.item.record
        self.answers.pop()
        if not (isinstance(successor, Answered) and successor.record == record):
            for kind in ("result.returned", "task.ended"):
                yield from self.retract(self.event(kind, record), "The reply went on after all.")

    def _tokens_used(self, item: TokensUsed) -> Reading:
        if item.former_record and self.context.recorded(self.event("usage.recorded", item.former_record)):
            item = replace(item, record=item.former_record)
        self._open_usage[item.record] = item
        if item.final:
            yield from self._usage(self._open_usage.pop(item.record))

    def _close_usage(self) -> Reading:
        while self._open_usage:
            item = self._open_usage.pop(next(iter(self._open_usage)))
            yield from guarded(item.place.path, item.place.line, self._usage, item)

    def _usage(self, item: TokensUsed) -> Reading:
        yield UsageRecorded(**self.header("usage.recorded", item), **item.facts)

    @property
    def open_since(self) -> Place | None:
        """The place of a last reply whose turn has not ended."""
        if (answer := self._open_answer) and answer.item and not answer.recorded:
            return answer.item.place
        return next((item.place for item in self._open_usage.values()), None)

    def settle(self) -> Reading:
        """Record the last reply of an idle log."""
        # The count may yet be repeated with other values, which would be no edit.
        self._open_usage = {key: replace(item, fingerprinted=None) for key, item in self._open_usage.items()}
        yield from self._close_usage()
        if self._open_answer:
            yield from self.confirm(self._open_answer)
