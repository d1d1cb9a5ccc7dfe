from random import Random

import pytest

from support.events import append
from support.tiers import sampled
from support.worlds import CLOCKS, World


def arrive_in_disorder(ledger, world, random):
    events = world.events + random.sample(world.events, 30)
    random.shuffle(events)
    for start in range(0, len(events), 50):
        append(ledger, *events[start : start + 50])


def traced_answers(ledger, agent):
    return {answer.result: answer for _, task in ledger.trace(agent.id).walk() for answer in task.results}


@pytest.mark.parametrize("clocks", CLOCKS)
@pytest.mark.parametrize("seed", sampled(range(8), 2))
def test_the_sql_chain_equals_the_naive_model_and_never_contradicts_what_happened(ledger, seed, clocks):
    random = Random(f"{seed} {clocks}")
    world = World(random, clocks)
    arrive_in_disorder(ledger, world, random)

    traced = traced_answers(ledger, world.agents[0])
    assert len(traced) == len(world.answers) > 0
    for answer in world.answers:
        found = traced[answer.returned["id"]]
        chain = [(link.task, link.revision, link.in_force) for link in found.chain]
        assert (found.delivered, found.late, chain) == world.expected(answer)
        assert [link.instructions for link in found.chain] == [f"{task}{number}" for task, number, _ in chain]
        if answer.delivery and (found.late_basis == "observed" or clocks == "true"):
            assert found.late == (answer.truly_in_force != answer.revisions)
        if answer.delivery and clocks == "true":
            assert [link.in_force for link in found.chain] == answer.truly_in_force

    # A trace from further down reads fewer rows, and must say the same.
    below = traced_answers(ledger, random.choice(world.answers).agent)
    assert below and below.items() <= traced.items()
