"""The picture must say what the trace says."""

from random import Random

import pytest

from ledger.task_view.lanes import TASKS_PER_SHEET
from ledger.task_view.view import view_of
from support.events import answered, append, at, delegation, event, saw, told
from support.worlds import CLOCKS, World


def pictures(trace):
    return [sheet.picture for sheet in view_of(trace)["sheets"]]


def revision_at(picture, task, x):
    bands = [band for band in picture.bands if band.lane.task == task and band.left <= x < band.right]
    return bands[0].revision.number if bands else None


def check_journeys(trace, *, skewed=False):
    """Returns how many answers cross into a later revision."""
    drawn = [(picture, journey) for picture in pictures(trace) for journey in picture.journeys]
    answers = [answer for _, task in trace.walk() for answer in task.results]
    assert sorted(journey.answer.position for _, journey in drawn) == sorted(a.position for a in answers)
    crossings = 0
    for picture, journey in drawn:
        answer = journey.answer
        if skewed and answer in picture.misplaced():
            assert journey.start < picture.scale.x[answer.position] < journey.end
            continue
        if answer.late is False:
            assert journey.crossing is None
        elif answer.late and answer.delivered:
            assert journey.start < journey.crossing < journey.end
            crossings += 1
        for link in answer.chain:
            if answer.delivered and link.in_force and link.task in picture.y:
                assert revision_at(picture, link.task, journey.end) == link.in_force
    return crossings


@pytest.mark.parametrize("clocks", CLOCKS)
def test_each_answer_arrives_in_the_band_that_the_trace_names_or_is_reported(ledger, clocks):
    world = World(Random(f"0 {clocks}"), clocks)
    append(ledger, *world.events)
    assert check_journeys(ledger.trace(world.agents[0].id), skewed=clocks == "skewed") > 0
    check_journeys(ledger.trace(world.answers[-1].agent.id), skewed=clocks == "skewed")


@pytest.mark.parametrize(
    "recording",
    [
        "vibe/c-late-result",
        "claude-code/c-late-result",
        "codex/c-late-result",
        "otlp/pydantic-ai-late-result",
    ],
)
def test_an_imported_late_answer_crosses_into_the_later_revision(ledger, shared, recording):
    ledger.import_logs(shared / "corpus" / recording)
    assert sum(check_journeys(ledger.trace(task.task)) for task in ledger.tasks() if not task.parent) > 0


def test_an_idle_night_is_folded_and_takes_no_more_room_than_an_idle_hour(ledger):
    for task, later in (("night", "2026-01-01T09:00:02Z"), ("hour", "2026-01-01T01:00:02Z")):
        calls = [event("tool.called", task, tool="ls", time=time) for time in (at(1), at(2), later)]
        append(ledger, told(task, time=at(0)), *calls)
    (night,), (hour,) = pictures(ledger.trace("night")), pictures(ledger.trace("hour"))
    assert [label for picture in (night, hour) for _, label in picture.scale.folds] == ["9 h", "60 min"]
    assert night.scale.width == hour.scale.width


def test_a_run_of_calls_is_one_mark_on_each_side_of_a_revision(ledger):
    calls = [event("tool.called", "top", tool="count", arguments=number) for number in range(50)]
    append(ledger, told("top"), *calls[:20], told("top", "Stop."), *calls[20:])
    (picture,) = pictures(ledger.trace("top"))
    assert [len(mark.calls) for mark in picture.scale.marks] == [0, 20, 0, 30]


def test_every_part_of_a_deep_chain_shows_the_task_whose_revision_made_it_late(ledger):
    depth = 2 * TASKS_PER_SHEET + 1
    chain = [each for level in range(depth) for each in delegation(f"t{level}", f"t{level + 1}")]
    append(ledger, told("t0"), *chain, told("t0", "Stop."), answered(f"t{depth}"), saw(f"t{depth - 1}"))
    trace = ledger.trace("t0")
    assert check_journeys(trace) == 1
    last = pictures(trace)[-1]
    assert last.top.task == "t0"
    assert sum(1 + lane.skipped for lane in last.lanes) == depth + 1
