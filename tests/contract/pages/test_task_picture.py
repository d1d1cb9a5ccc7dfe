"""The picture must say what the trace says."""

from itertools import pairwise
from random import Random

import pytest

from ledger.task_view.lanes import lanes_of
from ledger.task_view.sheets import ROWS_PER_SHEET, sheets_of
from support.events import answered, append, at, delegation, event, saw, told
from support.worlds import CLOCKS, World


def pictures(trace):
    return [sheet.picture for sheet in sheets_of(lanes_of(trace))]


def revision_at(picture, task, x):
    bands = [band for band in picture.bands if band.lane.task == task and band.left <= x < band.right]
    return bands[0].revision.number if bands else None


def check_rows(picture):
    """Nothing that is drawn of a task reaches into the next one of its row."""

    def drawn(lane):
        lines = [(each.start, each.end) for each in picture.journeys if each.answer in lane.answers]
        return [x for ends in (picture.stretch(lane) or (), *lines) for x in ends]

    for row in picture.rows:
        for before, after in pairwise(filter(None, map(drawn, row))):
            assert max(before) < min(after)


def check_journeys(trace, *, skewed=False):
    """Returns how many answers cross into a later revision."""
    drawn = [(picture, journey) for picture in pictures(trace) for journey in picture.journeys]
    answers = [answer for _, task in trace.walk() for answer in task.results]
    assert sorted(journey.answer.position for _, journey in drawn) == sorted(a.position for a in answers)
    for picture in pictures(trace):
        check_rows(picture)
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
    depth = 2 * ROWS_PER_SHEET + 1
    chain = [each for level in range(depth) for each in delegation(f"t{level}", f"t{level + 1}")]
    append(ledger, told("t0"), *chain, told("t0", "Stop."), answered(f"t{depth}"), saw(f"t{depth - 1}"))
    trace = ledger.trace("t0")
    assert check_journeys(trace) == 1
    last = pictures(trace)[-1]
    assert last.top.task == "t0"
    assert sum(1 + lane.skipped for lane in last.lanes) == depth + 1


def handed_in(child):
    return [answered(child, f"{child}.answer"), saw("top", f"{child}.answer")]


def test_children_share_a_row_unless_they_overlap_or_may_still_be_at_work(ledger):
    a, b, c, silent, d = (delegation("top", child) for child in ("a", "b", "c", "silent", "d"))
    early = *a, *handed_in("a"), *b, *c, *handed_in("b"), *handed_in("c")
    append(ledger, told("top"), *early, *silent, *d, *handed_in("d"))
    (picture,) = pictures(ledger.trace("top"))
    assert [[lane.task for lane in row] for row in picture.rows] == [
        ["top"],
        ["a", "b", "silent"],
        ["c", "d"],
    ]
    check_rows(picture)


def test_many_children_in_turn_need_one_picture_and_many_at_once_several(ledger):
    children = [f"c{number}" for number in range(40)]
    in_turn = (each for child in children for each in (*delegation("top", child), *handed_in(child)))
    at_once = (each for child in children for each in delegation("wide", f"w{child}"))
    append(ledger, told("top"), *in_turn, told("wide"), *at_once)
    assert [len(picture.rows) for picture in pictures(ledger.trace("top"))] == [2]
    assert [len(picture.rows) for picture in pictures(ledger.trace("wide"))] == [12, 13, 13, 6]


def test_ticks_name_the_day_once_a_task_spans_days(ledger):
    times = ("2026-01-01T23:50:00Z", "2026-01-02T08:00:00Z", "2026-01-02T08:01:00Z")
    append(ledger, *(told("top", f"Step {time}.", time=time) for time in times))
    (picture,) = pictures(ledger.trace("top"))
    assert [label for _, label in picture.scale.ticks] == ["Jan 2, 08:01"]
