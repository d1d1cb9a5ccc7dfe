"""`Ledger.turns` and `ledger turns`, and withdrawn instructions there and in a trace."""

from random import Random

import pytest

from ledger.store.snapshot import Snapshot
from support.events import answered, append, at, delegation, event, saw, told
from support.worlds import CLOCKS, World, disturbed


def call(task, tool, **fields):
    return event("tool.called", task, tool=tool, **fields)


@pytest.fixture
def story(ledger):
    events = [
        event("task.started", "lead", agent="lead", project="/shop"),
        told("lead", "Price it in EUR.", id="first", author="human"),
        call("lead", "read", id="c", targets=["/shop/price.py"]),
        event("tool.returned", "lead", call="c", outcome="ok"),
        event("task.spawned", "lead", child="kid", agent="drafter", purpose="Draft a note"),
        told("kid", "Write one line."),
        answered("lead", "started", text="Under way."),
        told("lead", "Use CHF.", id="second", author="human"),
        answered("kid", text="119 EUR"),
        saw("lead"),
        told("kid", "Again, in CHF.", parent_revision="second"),
        call("lead", "bash", arguments={"command": "cd /shop && make"}),
        answered("lead", "done", text="Asked again."),
        event("task.described", "lead", title="Prices"),
    ]
    append(ledger, *(each | {"time": at(0)} for each in events))


def test_a_session_reads_as_it_happened(cli, story):
    assert cli("turns", "lead").stdout.splitlines() == [
        "Task lead, lead: Prices",
        "2 turns, no end recorded, in /shop",
        "",
        "Turn 1, 2026-01-01 00:00, from a human                                        #1",
        '  "Price it in EUR."',
        "  ok        read price.py                                                     #2",
        "  child     drafter kid: no end recorded, no call recorded                    #4",
        "            for   Draft a note",
        '            told  "Write one line."                                           #5',
        '            said  "119 EUR", arrived in turn 2                                #8',
        '  answer    "Under way."                                                      #6',
        "",
        "Turn 2, 2026-01-01 00:00, from a human                                        #7",
        '  "Use CHF."',
        '  from      drafter kid, asked in turn 1: "119 EUR"                           #8',
        "            LATE, and waits for a verdict",
        "  follow-up drafter kid: no end recorded, no call recorded                   #10",
        "            for   Draft a note",
        '            told  "Again, in CHF."                                           #10',
        "  no return bash make                                                        #11",
        '  answer    "Asked again."                                                   #12',
    ]


def test_the_json_has_one_item_for_each_revision(cli, story):
    first, second = cli.json("turns", "lead")
    assert [first[key] for key in ("revision", "position", "author", "instructions", "withdrawn")] == [
        *(1, 1, "human", "Price it in EUR.", None)
    ]
    assert [[each["tool"] for each in turn["tool_calls"]] for turn in (first, second)] == [["read"], ["bash"]]
    assert [each["text"] for each in first["results"]] == ["Under way."]
    (child,), (arrival,), (again,) = first["children"], second["arrivals"], second["follow_ups"]
    assert (child["task"], child["results"]) == ("kid", [arrival["result"]])
    assert (arrival["asked_under"], arrival["result"]["late"]) == (1, True)
    assert (again["revisions"][0]["number"], second["children"], first["arrivals"]) == (2, [], [])


@pytest.mark.parametrize(
    ("numbers", "revisions"),
    [("2", [2]), ("2-3", [2, 3]), (" 2 - 3 ", [2, 3]), ("2..3", [2, 3]), ("3-", [3, 4]), ("3-99", [3, 4])],
)
def test_a_range_picks_turns(cli, ledger, numbers, revisions):
    append(ledger, *[told("lead")] * 4)
    assert [turn["revision"] for turn in cli.json("turns", "lead", numbers)] == revisions


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ("3", "the task has no turn 3: its turns are 1 to 2"),
        ("0", "the task has no turn 0: its turns are 1 to 2"),
        ("2-1", "turn 2 comes after turn 1"),
        ("two", "'two' is no range of turns"),
        ("9" * 30, "is no range"),
    ],
)
def test_a_bad_range_is_told_why(cli, story, numbers, message):
    assert message in cli("turns", "lead", numbers, status=2).stderr


def test_work_under_an_unknown_revision_is_one_more_turn(cli, ledger):
    append(ledger, call("lead", "early"), told("lead"), call("lead", "lost", revision="not-here"))
    assert [(turn.revision, [each.tool for each in turn.tool_calls]) for turn in ledger.turns("lead")] == [
        (1, []),
        (None, ["early", "lost"]),
    ]
    assert "See `ledger turns lead 0`" in cli("turns", "lead", "1").stderr
    assert "Turn 0: under an unknown revision\n  no return early" in cli("turns", "lead", "0").stdout


def test_many_calls_are_summed_up_unless_their_turn_is_named(cli, ledger):
    denied = call("lead", "rm", id="c"), event("tool.returned", "lead", call="c", outcome="denied")
    append(ledger, told("lead"), *[call("lead", "read")] * 9, *denied, *[call("lead", "read")] * 3)
    assert "… 7 more: 6 read, 1 rm; 1 denied" in cli("turns", "lead").stdout
    assert cli("turns", "lead", "1").stdout.count("no return read") == 12


@pytest.mark.parametrize("clocks", CLOCKS, ids=str)
def test_the_turns_hold_all_that_the_trace_does(ledger, clocks):
    random = Random(str(clocks))
    world = World(random, clocks, steps=200)
    append(ledger, *disturbed(world, random))
    top = ledger.trace(world.agents[0].id)

    def in_order(things):
        return sorted(things, key=lambda each: each.position)

    for _, task in top.walk():
        turns = ledger.turns(task.task)
        delegations = [each for turn in turns for each in (*turn.children, *turn.follow_ups)]
        assert in_order(each for turn in turns for each in turn.tool_calls) == in_order(task.tool_calls)
        assert in_order(each for turn in turns for each in turn.results) == in_order(task.results)
        assert sorted(each.task for turn in turns for each in turn.children) == sorted(
            child.task for child in task.children
        )
        for part in ("revisions", "results"):
            assert in_order(each for child in delegations for each in getattr(child, part)) == in_order(
                each for child in task.children for each in getattr(child, part)
            )
        assert in_order(each.result for turn in turns for each in turn.arrivals) == in_order(
            each for _, below in task.walk() for each in below.results if each.recipient == task.task
        )


def test_one_turn_reads_only_its_own_entries(ledger, monkeypatch):
    turns = ((told("lead"), call("lead", "read"), answered("lead", f"r{each}")) for each in range(100))
    append(ledger, *(each for turn in turns for each in turn))
    ledger.tasks()
    read, at_each = [], Snapshot.at_each

    def noting(log, positions):
        read.extend(found := at_each(log, positions))
        return found

    monkeypatch.setattr(Snapshot, "at_each", noting)
    assert [turn.revision for turn in ledger.turns("lead", 25, 25)] == [25]
    assert sorted(read) == [72, 73, 74]


def test_a_withdrawn_instruction_is_marked_with_who_and_why(cli, ledger, story):
    withdrawal = {"person": "pat", "reason": "Wrong currency.", "time": "2026-01-01T00:00:09.000000Z"}
    append(ledger, event("revision.withdrawn", "lead", revision="first", **withdrawal))
    append(ledger, event("revision.withdrawn", "lead", revision="first", reason="Again."))
    expected = withdrawal | {"position": 14}
    assert [turn["withdrawn"] for turn in cli.json("turns", "lead")] == [expected, None]
    assert [each["withdrawn"] for each in cli.json("trace", "lead")["revisions"]] == [expected, None]
    assert [link["withdrawn"] for link in cli.json("trace", "kid")["results"][0]["chain"]] == [None, expected]
    for command in (("turns", "lead"), ("trace", "lead"), ("trace", "kid")):
        assert 'WITHDRAWN by pat, because "Wrong currency." #14' in " ".join(cli(*command).stdout.split())


def test_a_withdrawal_shows_in_a_shortened_trace_and_not_in_that_of_another_turns_child(cli, ledger):
    append(ledger, *(told("lead", id=f"r{each}") for each in range(40)), *delegation("lead", "kid"))
    append(ledger, event("revision.withdrawn", "lead", revision="r20", reason="No."))
    assert 'Revision 21: "Work." #20 WITHDRAWN by an unknown person' in " ".join(
        cli("trace", "lead").stdout.split()
    )
    assert "WITHDRAWN" not in cli("trace", "kid").stdout
