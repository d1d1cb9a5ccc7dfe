"""Writers cannot wait for DuckDB, so a few concepts have a shortcut. These hold each to its SQL."""

import sqlite3
from contextlib import closing, suppress
from random import Random

import pytest

from ledger import Authority, LateResult, NotFound
from ledger.chain.acceptance import acceptance_state, state_by_sql
from ledger.chain.engine import Engine
from ledger.chain.parts import trace_towards
from ledger.config.policy import Policy
from ledger.errors import ResultRefused
from ledger.events import EventRetracted, TaskEnded
from ledger.events.ceilings import beyond
from ledger.ids import correction_id
from ledger.sdk.handover import ceiling_of
from ledger.store.retractions import standing
from support.audits import audit_of
from support.events import append
from support.tiers import sampled
from support.worlds import World, disturbed

TOOLS = ["read", "read_file", "read_*", "*_file", "*", "bash", "git_*", "git_push", "a?"]
PATHS = [".", "src", "src/a", "src/../x", "src2", "/p", "/p/src/a", "/", "/etc", "..", "~/x"]


@pytest.mark.parametrize("seed", sampled(range(3), 1))
def test_the_same_records_stand_after_retractions_and_corrections(ledger, seed):
    random, events = Random(seed), []
    for number in range(200):
        task, edition = random.choice("ab"), random.choice([None, 2, 3, 4])
        named = f"{random.choice(task * 9 + 'ab')}{random.randrange(number + 5)}"
        match random.choice(["plain", "plain", "retraction", "correction"]):
            case "retraction":
                events.append(EventRetracted(task=task, event=named, edition=edition, reason="Wrong."))
            case "correction" if edition and named.startswith(task):
                about = {"id": correction_id(task, named, edition), "corrects": named, "edition": edition}
                events.append(TaskEnded(task=task, status="failed", **about))
            case _:
                events.append(TaskEnded(task=task, id=f"{task}{number}", status="completed", edition=edition))
    ledger._log.append(events, writer="import:test", compare_known=False)

    with ledger._log.snapshot() as log:
        records = list(log.records())
    by_sql = ledger.connect().execute("SELECT position FROM timeline ORDER BY position").fetchall()
    assert [record.position for record in standing(records)] == [position for (position,) in by_sql]
    assert 0 < len(by_sql) < len(records)


def any_authority(random):
    def some(values):
        return random.sample(values, random.randrange(3))

    limits = {
        "tools": some(TOOLS),
        "denied_tools": some(TOOLS),
        "permissions": {tool: random.choice(["never", "ask", "always"]) for tool in some(TOOLS)},
        "effects": some(["read", "write", "execute"]),
        "connectors": random.choice([True, False]),
        "read_paths": some(PATHS),
        "write_paths": some(PATHS),
    }
    return Authority(**dict(random.sample(sorted(limits.items()), random.randrange(1, 4))))


@pytest.mark.parametrize("seed", sampled(range(3), 1))
def test_the_recorder_refuses_exactly_the_spawns_that_the_audit_finds(ledger, seed):
    random, wider, spawns = Random(seed), set(), 0
    for _ in range(12):
        tasks = [ledger.task("lead", "Work.", authority=any_authority(random), project="/p")]
        for _ in range(10):
            parent, grant = random.choice(tasks), any_authority(random)
            with ledger._log.snapshot() as log:
                ceiling = ceiling_of(log, parent.id)
            child = parent.spawn("helper", "Help.", context="fresh", authority=grant, allow_widening=True)
            spawns += 1
            if beyond(grant, ceiling, "/p"):
                wider.add(child.id)
            else:
                tasks.append(child)

    assert {finding.task for finding in audit_of(ledger, "authority-widened").findings} == wider
    assert 0 < len(wider) < spawns


def state_over_everything(ledger, position, condition):
    with ledger._log.snapshot() as log:
        return state_by_sql(ledger._engine, log.at(position), list(log.records()), condition)


def results_in(ledger):
    with ledger._log.snapshot() as log:
        return list(log.of_kind("result.returned"))


@pytest.mark.parametrize("seed", sampled(range(3), 1))
def test_accept_decides_as_the_sql_does_on_what_a_recorder_writes(ledger, seed, monkeypatch):
    random, lead, asked = Random(seed), ledger.task("lead", "Work."), []
    ask = Engine.ask
    monkeypatch.setattr(Engine, "ask", lambda _, *question, **how: asked.append(1) or ask(*question, **how))
    tasks, results, without_sql = [(lead, lead)], [], 0
    for step in range(60):
        parent, task = random.choice(tasks)
        with suppress(ResultRefused):
            match random.choice(["spawn", "spawn", "revise", "finish", "finish", "accept", "judge"]):
                case "spawn":
                    tasks.append((task, task.spawn(f"agent-{step}", "Help.", context="fresh")))
                case "revise":
                    task.revise(f"Instead, {step}.")
                case "finish" if task is not lead:
                    results.append((parent, task.finish("Done.")))
                case "accept" if results:
                    (chosen := random.choice(results))[0].accept(chosen[1])
                case "judge" if results and random.random() < 0.4:
                    (chosen := random.choice(results))[0].reconcile(chosen[1], "applicable", reason="Read.")
        for result in random.sample(results_in(ledger), min(len(results), 1)):
            asked.clear()
            state = acceptance_state(ledger._log, ledger._engine, result)
            without_sql += not asked
            assert state == state_over_everything(ledger, result.position, state.holds_while)
    assert without_sql >= 10


@pytest.mark.parametrize("seed", sampled(range(3), 1))
def test_an_excerpt_gives_accept_and_the_note_what_the_whole_family_does(ledger, seed):
    random = Random(seed)
    world = World(random, "skewed", steps=120)
    events = disturbed(world, random)
    for half in (events[::2], events[1::2]):  # The second half meets outlines that were made of the first.
        append(ledger, *half)
        for result in random.sample(results_in(ledger), 10):
            with suppress(NotFound):  # It was retracted.
                state = acceptance_state(ledger._log, ledger._engine, result)
                assert state == state_over_everything(ledger, result.position, state.holds_while)

    for child in world.agents[1:]:
        with ledger._log.snapshot() as log:
            way = trace_towards(ledger._log, log, ledger._engine, child.parent.id, [child.id], None, Policy())
        assert [each.results for each in way.children] == [ledger.trace(child.id).results]


def test_accept_notices_that_the_database_was_restored_under_it(ledger):
    lead = ledger.task("lead", "Commas.")
    first, second = (lead.spawn("child", "Check.", context="fresh").finish("Fine.") for _ in range(2))
    lead.accept(first)
    with closing(sqlite3.connect(ledger.home / "ledger.db")) as live, closing(sqlite3.connect("")) as backup:
        live.backup(backup)
        append(ledger, *({"kind": "tool.called", "task": lead.id, "tool": "x"} for _ in range(3)))
        lead.receive(first)
        backup.backup(live)
    append(ledger, {"kind": "task.revised", "task": lead.id, "instructions": "Tabs."})
    with pytest.raises(LateResult):
        lead.accept(second)
