"""Infers which tool call collected a background child's answer, from the answer's text in its output."""

from collections.abc import Iterator
from typing import NamedTuple

from ledger.events import Event, EventRetracted, ResultDelivered, event_id
from ledger.sources.otlp.to_events import placed
from ledger.sources.otlp.values import as_text, structured
from ledger.store import Record, Snapshot

# Anything shorter, such as "ok" or "Done.", may be equal by chance.
_MIN_DISTINCTIVE_LENGTH = 12


def collected(log: Snapshot, parent: str) -> Iterator[Event]:
    """The deliveries to this parent that the log shows so far, and retractions of ambiguous ones."""
    answers = [
        record
        for child in log.children(parent)
        for record in log.outline([child])
        if record.kind == "result.returned" and record.task == child and "order" in record.entry
        if len(record.content.get("text", "")) >= _MIN_DISTINCTIVE_LENGTH
    ]
    if all(answer.entry["delivery_tracked"] for answer in answers):
        return
    searchable = list(map(_searchable, answers))
    for returned in log.outline((), in_full=[parent]):
        if returned.kind != "tool.returned" or "order" not in returned.entry:
            continue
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
