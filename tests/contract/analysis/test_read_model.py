"""However the log grows and whatever was asked in between, the read model says what the SQL says afresh."""

from random import Random

import pytest

from ledger.audit.acknowledgements import acknowledge
from ledger.audit.findings import audit
from ledger.chain.parts import parts_in
from ledger.chain.scope import Scope
from ledger.chain.trace import build_trace
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger.store.snapshot import evidence_digest
from support.events import append, event
from support.tiers import sampled
from support.worlds import TO_ERASE, World, disturbed

PROOF = b"The test passed."
STEPS = 5


def family(random, name):
    """A world whose tasks also write some of the files that others write."""
    world = World(random, "true", steps=60, prefix=name)
    for agent in world.agents:
        setting = {
            "agent": random.choice("ab"),
            "project": "/p",
            "host": random.choice(["h", "h", "h", None]),
        }
        world.emit(agent, "task.started", **setting)
        for _ in range(random.randrange(4)):
            targets = random.choice([None, *(random.sample("wxyz", count) for count in (1, 1, 2))])
            call = world.emit(agent, "tool.called", tool="Write", effect="write", targets=targets)
            world.emit(agent, "tool.returned", call=call["id"], outcome=random.choice(["ok", "ok", "error"]))
    cited = {"assessment": "Proven.", "evidence": [{"digest": evidence_digest(PROOF)}]}
    world.emit(world.agents[-1], "result.returned", envelope=cited, complete=False)
    return world


def across(random, worlds):
    """Events that name those of another family, and one that hangs a family below another."""
    one, other, third = random.sample(worlds, 3)
    results = [each for each in other.events if each["kind"] == "result.returned"]
    return [
        *(event("result.accepted", one.agents[0].id, result=each["id"]) for each in results[-3:]),
        event("result.reconciled", third.agents[0].id, result=results[-1]["id"], verdict="superseded"),
        event("source.changed", third.agents[-1].id, event=results[0]["id"]),
        event("task.spawned", one.agents[-1].id, child=third.agents[0].id),
    ]


def move(ledger, random, worlds):
    """A child turns out to be another family's."""
    old, new = random.sample(worlds, 2)
    spawn = next(each for each in old.events if each["kind"] == "task.spawned")
    with ledger._log.snapshot() as log:
        parent = new.agents[0].id
        is_possible = log.with_id(spawn["id"]) and spawn["child"] not in log.ancestors(parent)
    if is_possible:
        append(ledger, event("event.retracted", spawn["task"], event=spawn["id"], reason="Wrong parent."))
        ledger.tasks()
        append(ledger, event("task.spawned", parent, child=spawn["child"]))


def audited_afresh(ledger, **scope):
    with Warehouse(ledger._log, Scope(**scope), Policy.load(ledger.home)) as warehouse:
        return audit(warehouse)


def traced_afresh(ledger, task):
    with ledger._log.snapshot() as log:
        return build_trace(log, *parts_in(log, ledger._engine, task, Policy.load(ledger.home)))


def some_task(ledger, random):
    with ledger._log.snapshot() as log:
        return random.choice(sorted(log.tasks_beginning("")))


@pytest.mark.parametrize("seed", sampled(range(3), 1))
def test_refreshing_in_steps_equals_computing_afresh(ledger, seed):
    random = Random(seed)
    worlds = [family(random, name) for name in "abcd"]
    events = [*(each for world in worlds for each in disturbed(world, random)), *across(random, worlds)]
    random.shuffle(events)
    upsets = [
        lambda: None,
        lambda: ledger._log.keep_evidence(PROOF, task="keeper", writer="recorder"),
        lambda: (ledger.home / "policy.toml").write_text("[limits]\nsubagents = 1"),
        lambda: move(ledger, random, worlds),
        lambda: acknowledge(ledger._log, ledger.audit().findings[:2], reason="Seen.", person="Ada"),
    ]
    for step, upset in enumerate(upsets):
        append(ledger, *events[step::STEPS])
        task = some_task(ledger, random)
        assert ledger.trace(task) == traced_afresh(ledger, task)
        upset()
        scope = random.choice([{}, {"task": task}, {"task": task}, {"agent": "a"}])
        assert ledger.audit(**scope) == audited_afresh(ledger, **scope)

    found = ledger.audit()
    assert found == audited_afresh(ledger) and found.acknowledged
    assert {"concurrent-writes", "partial-accepted-as-complete", "late-result"} <= {
        each.rule for each in found.findings
    }
    assert "top tasks equal those rebuilt" in str((report := ledger.verify()).checks) and report.intact
    for top in (each.task for each in ledger.tasks() if not each.parent):
        assert ledger.trace(top) == traced_afresh(ledger, top)

    ledger.erase(matching=TO_ERASE, reason="Asked.")
    assert ledger.audit() == audited_afresh(ledger)
