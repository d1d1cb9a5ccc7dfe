"""Infers which tool call collected a background child's answer, from the answer's text in its output."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ledger.events import Event, EventRetracted, ResultDelivered, event_id
from ledger.sources.otlp.to_events import placed
from ledger.sources.otlp.values import as_text, structured
from ledger.store import Record, Snapshot

# Anything shorter, such as "ok" or "Done.", may be equal by chance.
_MIN_DISTINCTIVE_LENGTH = 12


def collected(log: Snapshot, parent: str, arrived: Collection[str]) -> Iterator[Event]:
    """The deliveries to this parent that the events with these ids show, and retractions of ambiguous ones.

    An output is read only if it or an answer before it has just arrived, and all answers only if it has one.
    """
    results = [each for each in log.results_of_children(parent) if "order" in each.entry]
    untracked = _answers(log, [each for each in results if not each.entry["delivery_tracked"]])
    if not untracked:
        return
    since = min((each.entry["order"][0] for each in results if each.id in arrived), default=math.inf)
    outputs = (
        each.position
        for each in log.returns_of(parent)
        if "order" in each.entry and (each.id in arrived or each.entry["order"][0] >= since)
    )
    telling = [each for each in log.at_each(outputs).values() if _quoted(each, untracked)]
    searchable = _answers(log, results) if telling else []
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


def _answers(log: Snapshot, results: list[Record]) -> list[_Answer]:
    whole = log.at_each(each.position for each in results).values()
    return [
        _searchable(each) for each in whole if len(each.content.get("text", "")) >= _MIN_DISTINCTIVE_LENGTH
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
        if given <= time and (text in whole or inside_json in whole or value == output)
    ]
