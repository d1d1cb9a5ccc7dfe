"""Random nested delegations, and a naive model of which of their results are late.

A world knows what really happened. Its events say less: only orders, links and faulty clocks. The
model works from those alone, by searching the graph of what must have come before what.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from support.events import event

TO_ERASE = "Use the secret list."
CLOCKS = ("true", "equal", "skewed")


@dataclass
class Agent:
    id: str
    parent: "Agent | None"
    skew: int
    events: list = field(default_factory=list)
    revisions: list = field(default_factory=list)
    sent_under: list = field(default_factory=list)
    waiting: list = field(default_factory=list)

    def line(self):
        return [self, *self.parent.line()] if self.parent else [self]


@dataclass
class Answer:
    agent: Agent
    returned: dict
    revisions: list
    """From its own task to the top."""
    truly_in_force: list | None = None
    delivery: dict | None = None


class World:
    def __init__(self, random, clocks, steps=150, prefix="t"):
        self.prefix = prefix
        self.random, self.clocks, self.now = random, clocks, 0
        self.agents, self.answers, self.effects = [], [], defaultdict(list)
        self._instruct(self._new_agent(None))
        for _ in range(steps):
            action = random.choices([self._spawn, self._instruct, self._answer, self._deliver], [1, 3, 4, 5])[
                0
            ]
            action(random.choice(self.agents))

    @property
    def events(self):
        return [event for agent in self.agents for event in agent.events]

    def emit(self, agent, kind, /, **fields):
        self.now += 1
        seconds = {"true": self.now, "equal": self.now // 60, "skewed": self.now + agent.skew}[self.clocks]
        time = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat()
        event = {"kind": kind, "task": agent.id, "id": f"{self.random.getrandbits(64):x}", "time": time}
        event |= {"order": len(agent.events), **fields}
        if agent.events:
            self.effects[agent.events[-1]["id"]].append(event["id"])
        agent.events.append(event)
        return event

    def _new_agent(self, parent):
        self.agents.append(Agent(f"{self.prefix}{len(self.agents)}-", parent, self.random.randint(-60, 60)))
        return self.agents[-1]

    def _spawn(self, parent):
        child = self._new_agent(parent)
        self.emit(parent, "task.spawned", child=child.id)
        self._instruct(child)

    def _instruct(self, agent):
        link = {}
        if agent.parent:
            agent.sent_under.append(len(agent.parent.revisions))
            if not agent.revisions:
                cause = agent.parent.events[-1]
            elif self.random.random() < 0.5:
                cause = self.emit(agent.parent, "tool.called", tool="send")
                link = {"call": cause["id"]}
            else:
                cause = agent.parent.revisions[-1]
                link = {"parent_revision": cause["id"]}
        text = f"{agent.id}{len(agent.revisions) + 1}"
        agent.revisions.append(self.emit(agent, "task.revised", instructions=text, **link))
        if agent.parent:
            self.effects[cause["id"]].append(agent.revisions[-1]["id"])

    def _answer(self, agent):
        # Now and then the newest instructions have not reached the agent yet.
        revisions = [max(len(agent.revisions) - (self.random.random() < 0.15), 1)]
        for below in agent.line()[:-1]:
            revisions.append(below.sent_under[revisions[-1] - 1])
        tracked = not agent.parent or self.random.random() < 0.85
        named = agent.revisions[revisions[0] - 1]["id"]
        returned = self.emit(agent, "result.returned", text="x", revision=named, delivery_tracked=tracked)
        answer = Answer(agent, returned, revisions)
        self.answers.append(answer)
        if not agent.parent:
            answer.delivery, answer.truly_in_force = returned, [len(agent.revisions)]
        elif tracked:
            agent.waiting.append(answer)

    def _deliver(self, agent):
        if not agent.waiting:
            return
        answer = agent.waiting.pop(0)
        observed = {each.id: each.revisions[-1]["id"] for each in agent.line()}
        fields = {"in_force": observed} if self.random.random() < 0.2 else {}
        answer.delivery = self.emit(agent.parent, "result.delivered", result=answer.returned["id"], **fields)
        answer.truly_in_force = [len(each.revisions) for each in agent.line()]
        self.effects[answer.returned["id"]].append(answer.delivery["id"])

    def expected(self, answer):
        """What a trace should say of an answer: (delivered, late, [(task, revision, in force)])."""
        delivered = True if answer.delivery else False if answer.returned["delivery_tracked"] else None
        chain, lateness = [], set()
        for agent, revision in zip(answer.agent.line(), answer.revisions, strict=True):
            fewest, most = self._in_force(answer, agent, delivered)
            chain.append((agent.id, revision, fewest if fewest == most else None))
            lateness.add(True if fewest > revision else False if most <= revision else None)
        return delivered, True if True in lateness else None if None in lateness else False, chain

    def _in_force(self, answer, agent, delivered):
        newest, moment = len(agent.revisions), answer.delivery or answer.returned
        if delivered is False:
            return newest, newest
        if observed := moment.get("in_force", {}).get(agent.id):
            return (1 + [revision["id"] for revision in agent.revisions].index(observed),) * 2
        numbered = list(enumerate(agent.revisions, 1))
        at_least = max(n for n, revision in numbered if self._sent_before(revision, agent, moment))
        at_most = min(
            (n - 1 for n, later in numbered if self._precedes(moment["id"], later["id"])), default=newest
        )
        if delivered is None:
            at_most = newest
        undecided = numbered[at_least:at_most]
        before = max((n for n, revision in undecided if revision["time"] < moment["time"]), default=at_least)
        after = [n - 1 for n, revision in undecided if delivered and revision["time"] > moment["time"]]
        return before, min(after, default=at_most)

    def _sent_before(self, revision, agent, moment):
        if self._precedes(revision["id"], moment["id"]):
            return True
        if not agent.parent or agent.parent.id != moment["task"]:
            return False
        if "call" in revision:
            return self._precedes(revision["call"], moment["id"])
        next_of_parent = agent.parent.revisions[agent.sent_under[agent.revisions.index(revision)] :][:1]
        return any(self._precedes(later["id"], moment["id"]) for later in next_of_parent)

    def _precedes(self, first, second):
        reached, waiting = set(), [first]
        while waiting:
            effects = set(self.effects[waiting.pop()]) - reached
            reached |= effects
            waiting += effects
        return second in reached


def disturbed(world, random):
    """The world's events, with chatter, verdicts, drops, late descriptions and retractions."""
    events = world.events
    for revision in (each for agent in world.agents for each in agent.revisions[1:]):
        revision["instructions"] = random.choice(["ok", "ok", TO_ERASE, revision["instructions"]])
    for answer in random.sample(world.answers, len(world.answers) // 2):
        judge = random.choice(answer.agent.line())
        known = {each.id: random.choice(each.revisions[-3:])["id"] for each in answer.agent.line()}
        against = {"revision": known.pop(judge.id), "in_force": random.choice([known, None])}
        verdict = {"result": answer.returned["id"], "verdict": "applicable", "reason": "Read."}
        events.append(
            event("result.reconciled", judge.id, id=f"{world.prefix}v{len(events)}", **verdict, **against)
        )
    for agent in random.sample(world.agents[1:], min(3, len(world.agents) - 1)):
        events.append(
            event("events.dropped", agent.id, id=f"{world.prefix}d{len(events)}", count=1, revisions=1)
        )
        events.append(event("task.described", agent.id, id=f"{world.prefix}m{len(events)}", model="later"))
    mistaken = random.sample([each for each in events if each["kind"] != "task.spawned"], 12)
    return events + [event("event.retracted", e["task"], event=e["id"], reason="Wrong.") for e in mistaken]
