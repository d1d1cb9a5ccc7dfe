"""Links the agents of a session to their parents, and resolves the names by which they address each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ledger.sources.transcript.agent_state import AgentState, collapse_whitespace
from ledger.sources.transcript.items import Delegated, Started


@dataclass
class Link:
    """A request for a child, with the child if it is known."""

    parent: AgentState
    request: Delegated
    child: str | None
    is_certain: bool = True
    """False while only the brief's text links the two, and the call's result may yet name the child."""

    @cached_property
    def brief(self) -> str:
        return collapse_whitespace(self.request.brief or "")


class Family:
    """The parent-child links of a session, as far as its transcripts have been read."""

    def __init__(self, agents: Mapping[str, AgentState]) -> None:
        self.agents = dict(agents)
        """By task. The assembler adds placeholders for missing transcripts."""
        self.links = [
            Link(agent, request, request.child)
            for agent in agents.values()
            for request in agent.delegations.values()
        ]
        self.link_of: dict[str, Link] = {link.child: link for link in reversed(self.links) if link.child}
        for join in (_by_call, _by_alias, _by_brief, _by_answer):
            self._join_the_rest(join)
        for link in self.links:
            if not link.child and (task := link.request.placeholder_task):
                link.child = task
                self.link_of.setdefault(task, link)
        self._named: dict[str, list[Link]] = defaultdict(list)
        for link in self.links:
            for alias in link.request.aliases if link.child else ():
                self._named[alias].append(link)
        self._aliases = {alias: task for task, start in self._starts() for alias in start.aliases}

    def resolve(self, name: str, speaker: AgentState, time: datetime | None) -> str:
        """The task that an agent means by a name: its own child before another's, and the latest so far."""
        links = self._named.get(name, [])
        links = [link for link in links if link.parent is speaker] or links
        so_far = [link for link in links if not is_after(link.request.place.time, time)] or links
        return (so_far[-1].child if so_far else None) or self._aliases.get(name, name)

    def parent_of(self, child: AgentState) -> str | None:
        link = self.link_of.get(child.task)
        return link.parent.task if link else child.start.parent if child.start else None

    def _starts(self) -> Iterator[tuple[str, Started]]:
        return ((task, agent.start) for task, agent in self.agents.items() if agent.start)

    def _join_the_rest(self, join: Callable[[AgentState, Started, list[Link]], Link | None]) -> None:
        free = [link for link in self.links if not link.child]
        for task, start in self._starts():
            if free and start.parent and task not in self.link_of:
                candidates = [link for link in free if link.parent.task != task]
                if link := join(self.agents[task], start, candidates):
                    link.child, self.link_of[task] = task, link
                    free = [each for each in free if each is not link]


def _by_call(child: AgentState, start: Started, links: list[Link]) -> Link | None:
    return next((link for link in links if start.call and link.request.call == start.call), None)


def _by_alias(child: AgentState, start: Started, links: list[Link]) -> Link | None:
    """Match by alias, but only where the parent's log knows the child by nothing else."""
    named = (link for link in links if link.request.placeholder_task)
    return next((link for link in named if not set(link.request.aliases).isdisjoint(start.aliases)), None)


def _by_brief(child: AgentState, start: Started, links: list[Link]) -> Link | None:
    """Match by the brief's text: an interrupted call's result names no child, and a running call has none."""
    if start.call or not (child.brief and child.brief.text):
        return None
    brief = collapse_whitespace(child.brief.text)
    asked = [
        link
        for link in links
        if link.brief == brief and not is_after(link.request.place.time, start.place.time)
    ]
    if not asked or (len(asked) > 1 and any(link.request.pending for link in asked)):
        return None
    asked[-1].is_certain = not asked[-1].request.pending
    return asked[-1]


def _by_answer(child: AgentState, start: Started, links: list[Link]) -> Link | None:
    answers = {answer.normalised for answer in child.answers}
    given = (link for link in links if link.request.answer and not start.call)
    return next((link for link in given if collapse_whitespace(link.request.answer or "") in answers), None)


def is_after(one: datetime | None, other: datetime | None) -> bool:
    """Whether both times are known, and the first is later."""
    return bool(one and other and one > other)
