"""Turns the items of a session's transcripts into events."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ledger.events import Event
from ledger.sources.reader import Diagnostic, ImportContext, Reading, Skipped
from ledger.sources.records import as_time, guarded
from ledger.sources.transcript import exclusions, placeholders, spawns
from ledger.sources.transcript.agent_state import AgentState, Answer, Format
from ledger.sources.transcript.deliveries import Deliveries
from ledger.sources.transcript.family import Family, Link
from ledger.sources.transcript.follow_ups import Mail, follow_ups, mail_by_recipient
from ledger.sources.transcript.items import (
    Called,
    Instructed,
    Item,
    Moved,
    NotUnderstood,
    Relayed,
    Started,
    TurnEnded,
)
from ledger.sources.transcript.timeout import IdleTimeout


class Assembler:
    """Turns the items of one session into events.

    `add` yields the events that one transcript determines, and `join` those that need two, such as a spawn.
    Both may be called again as the logs grow.
    """

    def __init__(self, format: Format, context: ImportContext) -> None:
        self._format, self._context = format, context
        self._agents: dict[str, AgentState] = {}
        self._relayed: dict[str, list[Item]] = defaultdict(list)
        self._housekeeping: dict[str, list[Item]] = {}
        """The items of transcripts that may turn out to be no agent's work."""
        self._exclusions = exclusions.Exclusions(context.admits)
        self._titles: list[tuple[str, Item]] = []
        """Titles from outside the log.

        They wait until it is known whether the task entered an excluded project.
        """
        self._started: set[str] = set()
        self._joined: set[str] = set()
        self._briefs: dict[str, Instructed] = {}
        """By child, its own brief once a join has made the event for it."""

    @property
    def has_exclusions(self) -> bool:
        return bool(self._exclusions)

    def add(self, task: str, items: Iterable[Item | Relayed | Diagnostic]) -> Reading:
        for item in items:
            if isinstance(item, Item) and exclusions.is_title(item) and not item.place.line:
                self._titles.append((task, item))
            elif isinstance(item, Moved):
                yield from self._move(task, item)
            elif not isinstance(item, Item | Relayed):
                yield item
            elif self._exclusions.covers(task, item if isinstance(item, Item) else item.item):
                continue
            elif isinstance(item, Item):
                yield from self._add(task, item)
            elif item.only_source:
                yield from self._add(item.task, item.item)
            elif item.task not in self._agents:
                self._relayed[item.task].append(item.item)

    def _move(self, task: str, move: Moved) -> Reading:
        agent = self._agents.get(task)
        if self._exclusions.enters(task, move, has_begun=agent is not None):
            yield Skipped(exclusions.REASON)
            if agent:
                yield agent.gap(NotUnderstood("", move.place, reason=exclusions.REASON))

    def _add(self, task: str, item: Item) -> Reading:
        if isinstance(item, Started) and item.housekeeping:
            self._housekeeping[task] = []
        if task in self._housekeeping:
            self._housekeeping[task].append(item)
            if isinstance(item, Called):
                yield from self._release(task)
        else:
            yield from self._to_agent(task, item)

    def _release(self, task: str) -> Reading:
        for item in self._housekeeping.pop(task):
            yield from self._to_agent(task, item)

    def _to_agent(self, task: str, item: Item) -> Reading:
        if task not in self._agents:
            self._agents[task] = AgentState(task, self._format, self._context)
            self._relayed.pop(task, None)
            yield from placeholders.retract(self._placeholder(task))
        yield from guarded(item.place.path, item.place.line, self._agents[task].add, item)

    def _placeholder(self, task: str) -> AgentState:
        return AgentState(task, self._format, self._context, is_placeholder=True)

    def join(self, timeout: IdleTimeout) -> Reading:
        """Yield the events that need several transcripts, and were not yielded before."""
        while self._titles:
            task, title = self._titles.pop()
            yield from () if self._exclusions.covers(task, title) else self._add(task, title)
        named = {request.child for agent in self._agents.values() for request in agent.delegations.values()}
        for task in [task for task in self._housekeeping if task in named]:
            yield from self._release(task)
        for start, *_ in self._housekeeping.values():
            if isinstance(start, Started) and start.housekeeping:
                yield Skipped(start.housekeeping)
        for found in self._join(Family(self._agents), timeout):
            if not isinstance(found, Event):
                yield found
            elif found.id not in self._joined:
                self._joined.add(found.id)
                yield found

    def _join(self, family: Family, timeout: IdleTimeout) -> Reading:
        own, mail = list(self._agents.values()), mail_by_recipient(family)
        for agent in own:
            yield from _guarded_step(agent, self._begin, agent, family, timeout)
            yield from _guarded_step(agent, follow_ups, agent, family, mail, timeout)
        reported = {
            family.resolve(report.item.child, agent, report.item.place.time)
            for agent in own
            for report in agent.reports
        }
        for link in family.links:
            if link.child:
                arguments = link, link.child, family, mail[link.child], link.child in reported, timeout
                yield from _guarded_step(link.parent, self._delegation, *arguments)
        for agent in own:
            yield from _guarded_step(agent, Deliveries(agent, family, timeout).events)
        for agent in family.agents.values():
            if agent.open_since and (agent.is_placeholder or timeout.has_expired(agent.open_since)):
                yield from agent.settle()
        for agent in own:
            yield from _guarded_step(agent, _script_events, agent, family)

    def _begin(self, agent: AgentState, family: Family, timeout: IdleTimeout) -> Reading:
        if agent.start and agent.task not in self._started:
            for found in spawns.start(agent, agent.start, family, timeout):
                self._started.add(agent.task)
                yield found
        if agent.task in self._started and not (agent.brief and self._briefs.get(agent.task) is agent.brief):
            yield from spawns.brief(agent, family)
            self._briefs |= {agent.task: agent.brief} if agent.brief else {}

    def _delegation(
        self, link: Link, task: str, family: Family, mail: Mail, has_reported: bool, timeout: IdleTimeout
    ) -> Reading:
        request = link.request
        if child := self._agents.get(task):
            if request.placeholder_task:
                yield from self._retract_unnamed(link, request.placeholder_task)
            if link.is_certain or timeout.has_expired(request.place):
                yield from spawns.spawn(link, task, child.start)
            if request.stopped and child.in_turn:
                yield child.stopped(request.stopped)
            return
        if request.child:
            yield from spawns.spawn(link, task, None)
        if request.log == "apart" or task in family.agents:
            return
        placeholder = self._placeholder(task)
        if not (was_recorded := placeholders.is_recorded(placeholder)) and (known := self._as_recorded(task)):
            family.agents[task] = known
            return
        has_ended = has_reported or any(isinstance(item, TurnEnded) for item in self._relayed[task])
        is_missing = request.log == "never" or (has_ended and not timeout.is_live)
        if was_recorded or is_missing or timeout.has_expired(request.place):
            family.agents[task], placeholder.start = placeholder, placeholders.started(link)
            yield from spawns.start(placeholder, placeholder.start, family, timeout)
            yield from spawns.spawn(link, task, None)
            yield from placeholders.history(placeholder, link, self._relayed[task], mail)

    def _retract_unnamed(self, link: Link, task: str) -> Reading:
        """Retract the placeholder of an unnamed child.

        It had another id than the child, so its spawn goes too.
        """
        spawn = link.parent.event("task.spawned", task)
        yield from link.parent.retract(spawn, placeholders.FOUND)
        yield from placeholders.retract(self._placeholder(task))

    def _as_recorded(self, task: str) -> AgentState | None:
        """The state of a child that an earlier import recorded, whose transcript is now deleted."""
        events = self._context.events_of(task)
        if not any(event["kind"] == "task.started" for event in events):
            return None
        agent = AgentState(task, self._format, self._context)
        answers = (event for event in events if event["kind"] == "result.returned")
        agent.answers = [
            Answer(each["id"], each.get("text") or "", as_time(each.get("time"))) for each in answers
        ]
        return agent


def _script_events(agent: AgentState, family: Family) -> Reading:
    start = agent.start
    if start and start.parent_is_script and start.parent and start.parent in family.link_of:
        yield from placeholders.script_events(
            family.agents[start.parent], family.link_of[start.parent], agent, start
        )


def _guarded_step(agent: AgentState, step: Callable[..., Reading], *arguments: Any) -> Reading:
    """Run one step of the join. A malformed record fails only that step."""
    return guarded(agent.last.path if agent.last else Path(), None, step, *arguments)
