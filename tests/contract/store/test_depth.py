"""The limit on the depth of delegations holds in whatever order, and by whichever way, the links arrive."""

import random

import pytest

from ledger import InvalidEvent
from ledger.events import TaskSpawned
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest
from ledger.ingest.spans.receiving import receive
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store import lineage
from support.events import append, event
from support.spans import agent

LIMIT = 4


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(lineage, "MAX_DELEGATION_DEPTH", LIMIT)


def spawned(level):
    return event("task.spawned", f"t{level}", child=f"t{level + 1}")


def started(level):
    return event("task.started", f"t{level + 1}", parent=f"t{level}")


def depth(parents, task):
    """Infinite in a circle."""
    for level in range(len(parents) + 1):
        if (task := parents.get(task)) is None:
            return level
    return float("inf")


def test_a_chain_sent_bottom_first_is_refused_at_the_link_that_is_one_too_many(ledger):
    chain = [spawned(level) for level in reversed(range(MAX_DELEGATION_DEPTH + 1))]
    with pytest.raises(InvalidEvent, match="line 1001: child: delegations nest at most 1000 deep"):
        append(ledger, *chain)
    assert len(append(ledger, *chain[:-1])) == MAX_DELEGATION_DEPTH


@pytest.mark.both_databases
@pytest.mark.parametrize("link", [spawned, started])
def test_two_stored_halves_join_only_within_the_limit(ledger, low_limit, link):
    append(ledger, *map(link, (0, 1, 3, 4)))
    with pytest.raises(InvalidEvent, match="nest at most 4 deep"):
        append(ledger, link(2))
    append(ledger, event("task.spawned", "t1", child="t3"))


def test_a_child_that_moves_takes_its_height_along(ledger, low_limit):
    append(ledger, *map(spawned, (0, 1, 2, 11)), spawned(10) | {"id": "wrong"})
    retraction = event("event.retracted", "t10", event="wrong", reason="A mistake.")
    with pytest.raises(InvalidEvent, match="nest at most 4 deep"):
        append(ledger, retraction, event("task.spawned", "t3", child="t11"))
    with pytest.raises(InvalidEvent, match="its own ancestor"):
        append(ledger, retraction, event("task.spawned", "t12", child="t11"))
    with pytest.raises(InvalidEvent, match=r"line 3: .* nest at most 4 deep"):
        append(ledger, retraction, event("task.spawned", "t2", child="t11"), spawned(12))


@pytest.mark.parametrize("seed", range(8))
def test_a_source_loses_exactly_the_links_that_would_go_too_deep_or_in_a_circle(log, low_limit, seed):
    chance, tasks = random.Random(seed), [f"t{number}" for number in range(60)]
    links = [(tasks[(place + chance.choice((-2, -1, -1, 1))) % 60], task) for place, task in enumerate(tasks)]
    chance.shuffle(links)
    parents, expected = {}, []
    for parent, child in links:
        joined = parents | {child: parent}
        fits = max(depth(joined, task) for task in joined) <= LIMIT
        parents = joined if fits else parents
        expected.append("added" if fits else "rejected")

    items = [PendingEvent(TaskSpawned(task=parent, child=child), "push") for parent, child in links]
    batches = (items[start : start + 25] for start in range(0, 60, 25))
    assert [each.fate for batch in batches for each in ingest(log, batch, SourceRules())] == expected
    assert "rejected" in expected


def test_spans_that_come_innermost_first_keep_to_the_limit_and_leave_a_mark(ledger, low_limit):
    for level in reversed(range(LIMIT + 3)):
        receive(ledger._log, [agent(level + 1, level or None, level, 99 - level, f"a{level}")], writer="otlp")
    parents = {each.task: each.parent for each in ledger.tasks()}
    assert max(depth(parents, task) for task in parents) == LIMIT
    assert any("nest at most 4 deep" in finding.detail for finding in ledger.audit().findings)
