"""Placeholders for children whose transcripts are missing, built from what their parents' say.

Their events have ids of their own, and are retracted if the transcript turns up after all.
"""

from collections.abc import Iterable
from dataclasses import replace

from ledger.events import ResultDelivered, TaskSpawned
from ledger.sources.reader import Reading
from ledger.sources.records import guarded
from ledger.sources.transcript.agent_state import AgentState, Answer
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


def history(agent: AgentState, link: Link, relayed: Iterable[Item], mail: Mail) -> Reading:
    """Yield a placeholder's brief, follow-ups and calls. Its answers come with the reports."""
    request = link.request
    brief = Instructed("brief", request.place, text=request.received_brief or request.brief, author="agent")
    yield agent.revised(brief, call=link.parent.event("tool.called", request.call) if request.call else None)
    for sender, sent in mail:
        received = Instructed(sent.record, sent.place, text=sent.text, author="agent")
        agent.follow_ups.append(received)
        other = None if sender is link.parent else sender.task
        yield agent.revised(received, call=sender.event("tool.called", sent.record), sender=other)
    for item in relayed:
        yield from guarded(item.place.path, item.place.line, agent.add, item)


def answer(agent: AgentState, report: Reported, known: Answer | None) -> Reading:
    """Record the answer in a report, unless an earlier report brought the same one."""
    asked_again = known and any(
        is_after(each.place.time, known.begun) and not is_after(each.place.time, report.place.time)
        for each in agent.follow_ups
    )
    is_another = known and known.item and report.answer and known.item.record != report.record
    if known and not (asked_again or is_another):
        return
    yield from agent.add(ModelCalled("", report.place))
    if report.text:
        yield from agent.add(Answered(report.record, report.place, [report.text], text=report.text))
    yield from agent.add(TurnEnded(report.record, report.place.then(_LATER), status=report.status))


def complete(child: AgentState, report: Reported) -> tuple[AgentState, Reported]:
    """A placeholder for the end of a transcript that breaks off, and the report as its last record."""
    order = (*(child.last.order if child.last else ())[:5], _LATER)
    ending = AgentState(child.task, child.format, child.context, is_placeholder=True)
    return ending, replace(report, place=replace(report.place, order=order))


def retract_answer(child: AgentState, report: Reported) -> Reading:
    """Retract the events that came from `complete`."""
    ending, _ = complete(child, report)
    for kind in ("result.returned", "task.ended"):
        yield from child.retract(ending.event(kind, report.record), FOUND)


def is_recorded(agent: AgentState) -> bool:
    """Whether the ledger has this placeholder, and it has not been retracted."""
    start = agent.event("task.started", "")
    return bool(agent.context.recorded(start)) and not agent.context.recorded(agent.retraction_id(start))


def retract(agent: AgentState) -> Reading:
    """Retract a placeholder. Its start goes last, so that the next import can finish an interrupted run."""
    start = agent.event("task.started", "")
    events = [event["id"] for event in agent.context.events_of(agent.task)] if is_recorded(agent) else []
    if start in events:  # If not, another import has just replaced it.
        for event in sorted(events, key=start.__eq__):
            yield from agent.retract(event, FOUND)


def script_events(script: AgentState, link: Link, child: AgentState, start: Started) -> Reading:
    """The spawn of a script's agent, and the deliveries of its answers. A script logs neither."""

    def at(record: str, place: Place) -> Item:
        moment = round(place.time.timestamp() * 1000) if place.time else 0
        return Item(record, replace(place, order=(*link.request.place.order, _LATER, max(moment, 0))))

    header = script.header("task.spawned", at(child.task, start.place))
    yield TaskSpawned(**header, child=child.task, context=link.request.context, **start.spawn_facts)
    for each in child.answers:
        if each.item and each.recorded:
            header = script.header("result.delivered", at(each.result, each.item.place))
            yield ResultDelivered(**header, result=each.result, basis="inferred")
