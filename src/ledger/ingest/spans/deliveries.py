"""Infers which tool call collected a background child's answer, from the answer's text in its output."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger.events import Event, EventRetracted, ResultDelivered, event_id
from ledger.sources.otlp.placing import placed
from ledger.sources.otlp.step import CLOCK_STEP
from ledger.sources.otlp.values import as_text, structured
from ledger.store import Record, Snapshot
from ledger.store.position import LogPosition

# Anything shorter, such as "ok" or "Done.", may be equal by chance.
_MIN_DISTINCTIVE_LENGTH = 12
_MAX_PARENTS = 1000


@dataclass
class _Exchanges:
    """Where a parent's outputs are, and the answers of its children that no span says it received."""

    end: LogPosition = field(default_factory=LogPosition)
    entries: int = 0
    untracked: list[int] = field(default_factory=list)
    outputs: list[tuple[int, int]] = field(default_factory=list)
    """The time and the position of each, sorted."""


class Collectors:
    """Finds deliveries. It remembers the parents that it last looked at, so that a turn costs what is new."""

    def __init__(self) -> None:
        self._known: dict[str, _Exchanges] = {}

    def collected(self, log: Snapshot, parent: str, arrived: Sequence[Event]) -> Iterator[Event]:
        """The deliveries that these outputs of a parent and answers of its children show."""
        known = self._exchanges(log, parent)
        if not (untracked := _answers(log, known.untracked)):
            return
        positions = [*log.positions_of([each.id for each in arrived if each.task == parent]).values()]
        if given := [each.order[0] for each in arrived if each.task != parent and each.order]:
            positions += (
                position
                for _, position in known.outputs[bisect_left(known.outputs, (min(given) - CLOCK_STEP,)) :]
            )
        outputs = (each for each in log.at_each(positions).values() if "order" in each.entry)
        if telling := [each for each in outputs if _quoted(each, untracked)]:
            yield from _deliveries(log, parent, telling)

    def forget(self, parent: str) -> None:
        """For a parent that has gained a child whose answers are older than the link."""
        self._known.pop(parent, None)

    def _exchanges(self, log: Snapshot, parent: str) -> _Exchanges:
        known, end, entries = self._known.pop(parent, None), LogPosition.end_of(log), log.last_number(parent)
        # If others have appended more meanwhile than the parent has in all, it is quicker to begin anew.
        if not known or not known.end.is_in(log) or end.size - known.end.size > entries:
            known = _Exchanges()
        for result in log.results_of_children(parent, known.end.size):
            if not result.entry["delivery_tracked"]:
                known.untracked.append(result.position)
        for output in log.returns_of(parent, known.entries + 1):
            if order := output.entry.get("order"):
                insort(known.outputs, (order[0], output.position))
        known.end, known.entries, self._known[parent] = end, entries, known
        if len(self._known) > _MAX_PARENTS:
            del self._known[next(iter(self._known))]
        return known


def _deliveries(log: Snapshot, parent: str, telling: list[Record]) -> Iterator[Event]:
    """The deliveries in outputs that quote an answer, and retractions of those that turn out ambiguous."""
    searchable = _answers(log, [each.position for each in log.results_of_children(parent)])
    for returned in telling:
        quoted = _quoted(returned, searchable)
        for answer in (each for each in quoted if not each.entry["delivery_tracked"]):
            result, text = answer.id, answer.content["text"]
            delivery = event_id(parent, "result.delivered", returned.id, result)
            if sum(text in other.content["text"] for other in quoted) == 1:
                place = placed(parent, "result.delivered", returned.entry["order"][0])
                yield ResultDelivered(**place, id=delivery, result=result, basis="inferred")
            elif log.with_id(delivery):
                retraction = event_id(parent, "event.retracted", delivery)
                yield EventRetracted(
                    task=parent, id=retraction, event=delivery, reason="another answer has this text"
                )


class _Answer(NamedTuple):
    """An answer in each form that an output may quote it in, computed once for all outputs."""

    record: Record
    given: int
    text: str
    inside_json: str
    value: object


def _answers(log: Snapshot, positions: list[int]) -> list[_Answer]:
    ordered = (each for each in log.at_each(positions).values() if "order" in each.entry)
    return [
        _searchable(each) for each in ordered if len(each.content.get("text", "")) >= _MIN_DISTINCTIVE_LENGTH
    ]


def _searchable(answer: Record) -> _Answer:
    text = answer.content["text"]
    return _Answer(answer, answer.entry["order"][0], text, (as_text([text]) or "")[2:-2], structured(text))


def _quoted(returned: Record, answers: list[_Answer]) -> list[Record]:
    time, output = returned.entry["order"][0], structured(returned.content.get("output"))
    whole = as_text(output) or ""
    return [
        record
        for record, given, text, inside_json, value in answers
        if given <= time + CLOCK_STEP and (text in whole or inside_json in whole or value == output)
    ]
