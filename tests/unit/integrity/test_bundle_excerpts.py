"""A child's bundle takes of a long parent only what its chains rest on."""

from random import Random

import pytest

from ledger import TamperError
from ledger.integrity.bundles import excerpts
from ledger.integrity.bundles.verifying import open_bundle
from support.bundles import bundle_of, entry_of, lines_of, trace_bundle, unzipped, with_lines, zipped
from support.events import answered, append, delegation, event, saw, told
from support.worlds import World, disturbed


@pytest.fixture
def members(ledger, tmp_path):
    calls = [event("tool.called", "top", tool="Read") for _ in range(1100)]
    append(ledger, told("top"), *calls, *delegation("top", "sibling"), *delegation("top", "child"))
    append(ledger, told("top", "Tabs."), answered("child"), saw("top"))
    assert ledger.bundle(tmp_path / "child.zip", "child").excerpted == ("top",)
    return unzipped(tmp_path / "child.zip")


def test_it_holds_the_instructions_the_spawn_and_the_delivery(members, ledger, tmp_path):
    kinds = [entry["kind"] for entry in map(entry_of, lines_of(members)) if entry["task"] == "top"]
    assert kinds == ["task.revised", "task.spawned", "task.revised", "result.delivered"]
    assert trace_bundle(open_bundle(tmp_path / "child.zip", None), "child") == ledger.trace("child")


def test_no_entry_of_an_excerpt_can_be_left_out(members, tmp_path):
    lines = lines_of(members)
    for place in range(len(lines) - 1):
        cut = zipped(tmp_path / "cut.zip", with_lines(members, lines[:place] + lines[place + 1 :]))
        with pytest.raises(TamperError, match="is left out"):
            open_bundle(cut, None)


@pytest.mark.parametrize("seed", range(2))
def test_a_trace_in_an_excerpt_equals_that_in_the_ledger(ledger, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(excerpts, "_ENTRIES_WORTH_LEAVING_OUT", 0)
    random = Random(seed)
    world = World(random, "skewed", steps=120)
    append(ledger, *disturbed(world, random))
    for child in random.sample(world.agents[1:], 4):
        bundle = bundle_of(ledger, child.id, tmp_path / "child.zip")
        assert bundle.seal.excerpts
        bundle = open_bundle(tmp_path / "child.zip", bundle.key)
        assert trace_bundle(bundle, child.id) == ledger.trace(child.id)
