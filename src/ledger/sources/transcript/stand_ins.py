"""Placeholders for children whose transcripts are missing, built from what their parents' say.

Their events have ids of their own, and are retracted if the transcript turns up after all.
"""

from collections.abc import Iterable
from dataclasses import replace

from ledger.events import ResultDelivered, TaskSpawned
from ledger.sources.reader import Reading
from ledger.sources.records import guarded
from ledger.sources.transcript.family import Link, is_after
from ledger.sources.transcript.follow_ups import Mail
from ledger.sources.transcript.items import (
    Answered,
    Instructed,
    Item,
    ModelCalled,
    Place,
    Reported,
    Started,
    TurnEnded,
)
from ledger.sources.transcript.track import Answer, Track

FOUND = "The agent's own log was found."
_FROM_THE_PARENT = ("runtime", "runtime_version", "conversation", "project", "branch", "commit", "person")
_LATER = 99  # A step of an order that lies beyond those of one record.


def started(link: Link) -> Started:
    request, parent = link.request, link.parent.start.facts if link.parent.start else {}
    facts = {name: parent.get(name) for name in _FROM_THE_PARENT} | {
        "agent": request.facts.get("agent") or request.role,
        "role": request.role,
        "source_id": request.source_id,
        "basis": None if request.log == "never" else "inferred",
    }
    return Started("", replace(request.place, order=(0,), step=None), facts=facts, parent=link.parent.task)


def story(track: Track, link: Link, relayed: Iterable[Item], mail: Mail) -> Reading:
    """Yield a placeholder's brief, follow-ups and calls. Its answers come with the reports."""
    request = link.request
    brief = Instructed("brief", request.place, text=request.received_brief or request.brief, author="agent")
    yield track.revised(brief, call=link.parent.event("tool.called", request.call) if request.call else None)
    for sender, sent in mail:
        received = Instructed(sent.record, sent.place, text=sent.text, author="agent")
        track.follow_ups.append(received)
        other = None if sender is link.parent else sender.task
        yield track.revised(received, call=sender.event("tool.called", sent.record), sender=other)
    for item in relayed:
        yield from guarded(item.place.path, item.place.line, track.add, item)


def answer(track: Track, report: Reported, known: Answer | None) -> Reading:
    """Record the answer in a report, unless an earlier report brought the same one."""
    asked_again = known and any(
        is_after(each.place.time, known.begun) and not is_after(each.place.time, report.place.time)
        for each in track.follow_ups
    )
    is_another = known and known.item and report.answer and known.item.record != report.record
    if known and not (asked_again or is_another):
        return
    yield from track.add(ModelCalled("", report.place))
    if report.text:
        yield from track.add(Answered(report.record, report.place, [report.text], text=report.text))
    yield from track.add(TurnEnded(report.record, report.place.then(_LATER), status=report.status))


def complete(child: Track, report: Reported) -> tuple[Track, Reported]:
    """A placeholder for the end of a transcript that breaks off, and the report as its last record."""
    order = (*(child.last.order if child.last else ())[:5], _LATER)
    ending = Track(child.task, child.format, child.context, stands_in=True)
    return ending, replace(report, place=replace(report.place, order=order))


def withdraw_answer(child: Track, report: Reported) -> Reading:
    """Retract the events that came from `complete`."""
    ending, _ = complete(child, report)
    for kind in ("result.returned", "task.ended"):
        yield from child.withdraw(ending.event(kind, report.record), FOUND)


def is_recorded(track: Track) -> bool:
    """Whether the ledger has this placeholder, and it has not been retracted."""
    start = track.event("task.started", "")
    return bool(track.context.recorded(start)) and not track.context.recorded(track.retraction(start))


def withdraw(track: Track) -> Reading:
    """Retract a placeholder. Its start goes last, so that the next import can finish an interrupted run."""
    start = track.event("task.started", "")
    events = [event["id"] for event in track.context.events_of(track.task)] if is_recorded(track) else []
    if start in events:  # If not, another import has just replaced it.
        for event in sorted(events, key=start.__eq__):
            yield from track.withdraw(event, FOUND)


def run_by_a_program(program: Track, link: Link, child: Track, start: Started) -> Reading:
    """The spawn of a script's agent, and the deliveries of its answers. A script logs neither."""

    def at(record: str, place: Place) -> Item:
        moment = round(place.time.timestamp() * 1000) if place.time else 0
        return Item(record, replace(place, order=(*link.request.place.order, _LATER, max(moment, 0))))

    header = program.header("task.spawned", at(child.task, start.place))
    yield TaskSpawned(**header, child=child.task, context=link.request.context, **start.spawn_facts)
    for each in child.answers:
        if each.item and each.recorded:
            header = program.header("result.delivered", at(each.result, each.item.place))
            yield ResultDelivered(**header, result=each.result, basis="inferred")
