"""Writers cannot wait for DuckDB, so two concepts have a shortcut in Python. These hold each to its SQL."""

from random import Random

import pytest

from ledger import Authority
from ledger.events import EventRetracted, TaskEnded
from ledger.events.ceilings import beyond
from ledger.ids import correction_id
from ledger.sdk.handover import ceiling_of
from ledger.store.retractions import standing
from support.audits import audit_of
from support.tiers import sampled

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
