"""Matches each report that an agent received with the child's answer, to give `result.delivered` events.

A report in the log is not yet a delivery. It is delivered when a model call includes it.
"""

from dataclasses import replace

from ledger.events import ResultDelivered, ids
from ledger.sources.reader import Caveat, Reading
from ledger.sources.transcript import stand_ins
from ledger.sources.transcript.family import Family, is_after
from ledger.sources.transcript.items import Item, NotUnderstood, Reported
from ledger.sources.transcript.patience import Patience
from ledger.sources.transcript.track import Answer, Report, Track, squeeze

# A long answer may be truncated on its way, so it is matched by its beginning.
_OPENING_LENGTH = 200
_UNMATCHED = "an answer was reported that is not in its agent's log"


class Deliveries:
    """The deliveries to one agent. A child that outlives its parent reports to the session instead."""

    def __init__(self, recipient: Track, family: Family, patience: Patience) -> None:
        self._recipient, self._family, self._patience = recipient, family, patience
        self._brought_once: set[str] = set()
        self._delivered: set[str] = set()

    def events(self) -> Reading:
        for report in self._recipient.reports:
            item = report.item
            task = self._family.resolve(item.child, self._recipient, item.place.time)
            child = self._family.tracks.get(task)
            if item.answer and report.seen and item.text:
                result = ids.event_id(task, "result.returned", item.answer)
                yield self._delivery(report, replace(item, place=report.seen), result)
            if item.answer and not (child and child.stands_in):
                continue
            if child and (item.certain or self._family.parent_of(child) == self._recipient.task):
                yield from self._from(child, report)
            elif report.seen and item.text and item.certain and task not in self._family.link_of:
                yield Caveat(
                    item.place.path, "an answer came from an agent that no log names", item.place.line
                )

    def _from(self, child: Track, report: Report) -> Reading:
        item = report.item
        if child.stands_in and item.certain:
            yield from stand_ins.answer(child, item, known=self._answer_to(item, child))
        if answer := self._answer_to(item, child):
            yield from self._deliver(child, answer, report)
        elif item.text and item.certain and item.arrives != "never":
            yield from self._unmatched(child, report)

    def _answer_to(self, report: Reported, child: Track) -> Answer | None:
        """The latest answer with the report's text that was given by then. A child can say the same twice."""
        if not report.text:
            return None
        text, answers = squeeze(report.text), child.answers
        if report.verbatim:
            answers = [each for each in answers if each.words == text] or [
                each for each in answers if each.words and each.words[:_OPENING_LENGTH] in text
            ]
        given = [each for each in answers if not is_after(each.begun, report.place.time)]
        fresh = [each for each in given if not (report.once and each.result in self._brought_once)]
        if given:
            return (fresh or given)[-1]
        return answers[0] if answers and report.verbatim else None  # The clocks disagree.

    def _deliver(self, child: Track, answer: Answer, report: Report) -> Reading:
        item = report.item
        if item.once:
            self._brought_once.add(answer.result)
        yield from child.confirm(answer)
        if not child.stands_in and item.certain:
            yield from stand_ins.withdraw_answer(child, item)
            gap = self._recipient.gap_id(item.place)
            yield from self._recipient.withdraw(gap, "The answer was found in its agent's log after all.")
        if report.seen and answer.result not in self._delivered:
            self._delivered.add(answer.result)
            yield self._delivery(report, Item(answer.result, report.seen), answer.result)

    def _delivery(self, report: Report, at: Item, result: str) -> ResultDelivered:
        recipient, item = self._recipient, report.item
        if item.rank:  # Use the report's line as the source, since an edit of the text would show there.
            at = replace(at, place=replace(item.place, order=(*at.place.order, *item.rank)))
        header = recipient.header("result.delivered", at)
        return ResultDelivered(**header, result=result, revision=recipient.revision(report.under))

    def _unmatched(self, child: Track, report: Report) -> Reading:
        """Handle a report that matches no answer.

        If the child's transcript breaks off, the report becomes its answer. Otherwise the record has a gap.
        """
        place = report.item.place
        if not child.start or not self._patience.has_run_out(place):
            yield Caveat(place.path, _UNMATCHED, place.line)
        elif child.at_work and not is_after(child.latest, place.time):
            ending, last_record = stand_ins.complete(child, report.item)
            yield from stand_ins.answer(ending, last_record, known=None)
            if report.seen:
                result = ending.answers[-1].result
                yield self._delivery(report, Item(result, report.seen), result)
        else:
            yield Caveat(place.path, _UNMATCHED, place.line)
            yield self._recipient.gap(NotUnderstood("", place, reason=_UNMATCHED))
