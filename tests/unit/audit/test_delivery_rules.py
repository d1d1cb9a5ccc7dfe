"""Results that were lost, or never given."""

from support.events import answered, append, at, event, told
from support.results import CHANGE, accepted, asked, delivered, ended, outcome


def test_result_not_delivered(ledger):
    def waiting(child, **answer):
        return [*asked(child), answered(child, f"{child}-r", time=at(5), **answer)]

    append(
        ledger,
        *waiting("left"),
        ended("left-lead"),
        *waiting("passed-over"),
        answered("passed-over-lead", time=at(6)),
        *waiting("pending"),
        *delivered("seen"),
        ended("seen-lead"),
        *waiting("taken"),
        accepted("taken"),
        ended("taken-lead"),
        *waiting("untracked", delivery_tracked=False),
        ended("untracked-lead"),
        *waiting("holed"),
        event("events.dropped", "holed-lead", count=1),
        ended("holed-lead"),
    )
    found, unknown = outcome(ledger, "result-not-delivered")
    assert (set(found), unknown) == ({"left", "passed-over"}, 2)


def test_no_result(ledger):
    append(
        ledger,
        *asked("failed"),
        ended("failed", "failed", reason="Out of memory."),
        *delivered("followed-up"),
        told("followed-up", CHANGE),
        ended("followed-up", "interrupted"),
        *delivered("answered"),
        ended("answered"),
        *asked("running"),
        *asked("relay"),
        event("task.spawned", "relay", child="next", via="handoff"),
        told("next"),
        ended("relay"),
        event("task.spawned", "running-lead", child="unrecorded"),
    )
    assert outcome(ledger, "no-result") == (
        {
            "failed": 'It ended as failed without answering: "Out of memory."',
            "followed-up": "It ended as interrupted without answering its follow-up.",
        },
        1,
    )


def test_a_child_that_its_parent_left_unfinished(ledger):
    with ledger.task("lead", "Work.") as lead:
        left = lead.spawn("left", "Check.", context="fresh")
        lead.spawn("done", "Check.", context="fresh").finish("Fine.")
    append(
        ledger,
        *[event("task.spawned", "main", child="background", background=True), told("background")],
        *[event("task.spawned", "main", child="successor", via="handoff"), told("successor")],
        ended("main"),
    )
    assert outcome(ledger, "no-result") == (
        {left.id: "Its parent ended as completed, and it never answered."},
        1,
    )
