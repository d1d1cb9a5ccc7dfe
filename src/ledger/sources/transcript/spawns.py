"""The events with which a task begins: its start, its spawn and its brief."""

from dataclasses import replace

from ledger.events import TaskDescribed, TaskSpawned, TaskStarted
from ledger.sources.reader import Reading
from ledger.sources.records import guarded
from ledger.sources.transcript.agent_state import AgentState
from ledger.sources.transcript.family import Family, Link, is_after
from ledger.sources.transcript.items import Described, Instructed, Item, Place, Started
from ledger.sources.transcript.timeout import IdleTimeout


def start(agent: AgentState, started: Started, family: Family, timeout: IdleTimeout) -> Reading:
    """Yield `task.started`, unless the spawn, which knows the parent better, may still be logged."""
    link, facts, parent = family.link_of.get(agent.task), dict(started.facts), started.parent
    if started.awaits_spawn:
        if not link and _spawn_may_come(started, family, timeout) and not timeout.has_expired(started.place):
            return
        facts["agent"], facts["role"] = _names(started, link)
        parent = link.parent.task if link else parent
    yield TaskStarted(**agent.header("task.started", started), parent=parent, **facts)
    if started.define and (role := facts.get("role")):
        for item in guarded(started.place.path, None, started.define, role):
            if isinstance(item, Described):
                yield TaskDescribed(**agent.header("task.described", item), **item.facts)
            else:
                yield item


def _spawn_may_come(started: Started, family: Family, timeout: IdleTimeout) -> bool:
    """Whether the spawn may still be logged.

    Files are flushed independently. Once the parent's is past the child's start, it has the call or never
    will.
    """
    if not (parent := family.agents.get(started.parent or "")):
        return timeout.is_live
    return bool(started.call) or not is_after(parent.latest, started.place.time)


def brief(agent: AgentState, family: Family) -> Reading:
    """A child's first instructions as it received them or, where its log lacks them, as they were sent."""
    link = family.link_of.get(agent.task)
    call = link.parent.event("tool.called", link.request.call) if link and link.request.call else None
    if agent.brief:
        yield agent.revised(agent.brief, call=call)
    elif link and agent.start and agent.start.lacks_brief and not link.request.pending:
        place = Place(agent.start.place.path, time=link.request.place.time)
        sent = Instructed("brief", place, text=link.request.received_brief, author="agent")
        yield agent.revised(sent, call=call)


def spawn(link: Link, child: str, started: Started | None) -> Reading:
    """Yield `task.spawned`: what the parent asked for, and what the child's own files add."""
    parent, request = link.parent, link.request
    facts = {**request.facts, **(started.spawn_facts if started else {})}
    context = request.context
    facts["agent"], _ = _names(started if started and started.awaits_spawn else None, link)
    if started and context:
        context = context.model_copy(update=started.context_facts)
    named = request.source_id if request.child else started and started.facts.get("source_id")
    record = request.record or named or child
    yield TaskSpawned(
        **parent.header("task.spawned", replace(request, record=record)),
        child=child,
        call=parent.event("tool.called", request.call) if request.call else None,
        parent_revision=parent.revision(request.under),
        context=context,
        **facts,
    )
    if request.inherited_tools and context and context.choice == "inherited":
        header = AgentState(child, parent.format, parent.context).header(
            "task.described", Item("inherited tools", Place(request.place.path))
        )
        yield TaskDescribed(**header, basis="inferred", effective=request.inherited_tools)


def _names(started: Started | None, link: Link | None) -> tuple[str | None, str | None]:
    """The agent's name and role. One without a name goes by its role."""
    own, asked = started.facts if started else {}, link.request.facts if link else {}
    role = own.get("role") or (link.request.role if link else None)
    return own.get("agent") or asked.get("agent") or role, role
