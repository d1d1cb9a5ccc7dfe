"""Matches each report that an agent received with the child's answer, to give `result.delivered` events.

A report in the log is not yet a delivery. It is delivered when a model call includes it.
"""

from dataclasses import replace

from ledger import ids
from ledger.events import ResultDelivered
from ledger.sources.reader import Caveat, Reading
from ledger.sources.transcript import placeholders
from ledger.sources.transcript.agent_state import AgentState, Answer, Report, collapse_whitespace
from ledger.sources.transcript.family import Family, is_after
from ledger.sources.transcript.items import Item, NotUnderstood, Reported
from ledger.sources.transcript.timeout import IdleTimeout

# A long answer may be truncated on its way, so it is matched by its beginning.
_OPENING_LENGTH = 200
_UNMATCHED = "an answer was reported that is not in its agent's log"


class Deliveries:
    """The deliveries to one agent. A child that outlives its parent reports to the session instead."""

    def __init__(self, recipient: AgentState, family: Family, timeout: IdleTimeout) -> None:
        self._recipient, self._family, self._timeout = recipient, family, timeout
        self._brought_once: set[str] = set()
        self._delivered: set[str] = set()

    def events(self) -> Reading:
        for report in self._recipient.reports:
            item = report.item
            task = self._family.resolve(item.child, self._recipient, item.place.time)
            child = self._family.agents.get(task)
            if item.answer and report.seen and item.text:
                result = ids.event_id(task, "result.returned", item.answer)
                yield self._delivery(report, replace(item, place=report.seen), result)
            if item.answer and not (child and child.is_placeholder):
                continue
            if child and (item.certain or self._family.parent_of(child) == self._recipient.task):
                yield from self._from(child, report)
            elif report.seen and item.text and item.certain and task not in self._family.link_of:
                yield Caveat(
                    item.place.path, "an answer came from an agent that no log names", item.place.line
                )

    def _from(self, child: AgentState, report: Report) -> Reading:
        item = report.item
        if child.is_placeholder and item.certain:
            yield from placeholders.answer(child, item, known=self._answer_to(item, child))
        if answer := self._answer_to(item, child):
            yield from self._deliver(child, answer, report)
        elif item.text and item.certain and item.arrives != "never":
            yield from self._unmatched(child, report)

    def _answer_to(self, report: Reported, child: AgentState) -> Answer | None:
        """The latest answer with the report's text that was given by then. A child can say the same twice."""
        if not report.text:
            return None
        text, answers = collapse_whitespace(report.text), child.answers
        if report.verbatim:
            answers = [each for each in answers if each.normalised == text] or [
                each for each in answers if each.normalised and each.normalised[:_OPENING_LENGTH] in text
            ]
        given = [each for each in answers if not is_after(each.begun, report.place.time)]
        fresh = [each for each in given if not (report.once and each.result in self._brought_once)]
        if given:
            return (fresh or given)[-1]
        return answers[0] if answers and report.verbatim else None  # The clocks disagree.

    def _deliver(self, child: AgentState, answer: Answer, report: Report) -> Reading:
        item = report.item
        if item.once:
            self._brought_once.add(answer.result)
        if report.delivered == answer.result:
            self._delivered.add(answer.result)
            return
        yield from child.confirm(answer)
        if not child.is_placeholder and item.certain:
            yield from placeholders.retract_answer(child, item)
            gap = self._recipient.gap_id(item.place)
            yield from self._recipient.retract(gap, "The answer was found in its agent's log after all.")
        if report.seen and answer.result not in self._delivered:
            self._delivered.add(answer.result)
            yield self._delivery(report, Item(answer.result, report.seen), answer.result)
            report.delivered = None if child.is_placeholder else answer.result

    def _delivery(self, report: Report, at: Item, result: str) -> ResultDelivered:
        recipient, item = self._recipient, report.item
        if item.rank:  # Use the report's line as the source, since an edit of the text would show there.
            at = replace(at, place=replace(item.place, order=(*at.place.order, *item.rank)))
        header = recipient.header("result.delivered", at)
        return ResultDelivered(**header, result=result, revision=recipient.revision(report.under))

    def _unmatched(self, child: AgentState, report: Report) -> Reading:
        """Handle a report that matches no answer.

        If the child's transcript breaks off, the report becomes its answer. Otherwise the record has a gap.
        """
        place = report.item.place
        if not child.start or not self._timeout.has_expired(place):
            yield Caveat(place.path, _UNMATCHED, place.line)
        elif child.in_turn and not is_after(child.latest, place.time):
            ending, last_record = placeholders.complete(child, report.item)
            yield from placeholders.answer(ending, last_record, known=None)
            if report.seen:
                result = ending.answers[-1].result
                yield self._delivery(report, Item(result, report.seen), result)
        else:
            yield Caveat(place.path, _UNMATCHED, place.line)
            yield self._recipient.gap(NotUnderstood("", place, reason=_UNMATCHED))
