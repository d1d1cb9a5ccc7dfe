"""Late results, and work done under instructions that had changed."""

from support.audits import audit_of
from support.events import answered, append, at, delegation, event, saw, told
from support.results import CHANGE, asked, called, delivered, ended, judged, outcome


def test_late_result(ledger):
    append(
        ledger,
        *delivered("late", "ok", CHANGE),
        *delivered("nodded", "ok", "Yes, go on."),
        *delivered("after"),
        told("after-lead", CHANGE),
        *delivered("judged", CHANGE),
        judged("judged", "superseded"),
        *asked("untracked"),
        answered("untracked", "untracked-r", delivery_tracked=False, time=None),
        told("untracked-lead", CHANGE),
    )
    assert outcome(ledger, "late-result") == (
        {"late": '"Done." was asked for before this was said: "Use tabs."'},
        1,
    )


def test_a_verdict_does_not_cover_a_later_change(ledger):
    append(ledger, *asked("c"), answered("c", "c-r"), judged("c", "applicable"), told("c-lead", CHANGE))
    append(ledger, saw("c-lead", "c-r"), *called("c-lead"))
    found = audit_of(ledger, "late-result", "acted-on-late-result").findings
    assert {finding.rule for finding in found} == {"late-result", "acted-on-late-result"}


def test_a_result_that_never_arrives_stays_one_finding(ledger):
    append(ledger, *asked("c"), answered("c"), told("c-lead", CHANGE))
    [before] = audit_of(ledger, "late-result").findings
    append(ledger, told("c-lead", "Now the docs."))
    assert audit_of(ledger, "late-result").findings == [before]


def test_an_answer_that_was_replaced_unseen_is_neither_late_nor_lost(ledger):
    append(ledger, *asked("c"), answered("c", "draft"), answered("c"), saw("c-lead"))
    append(ledger, told("c-lead", CHANGE), ended("c-lead"))
    assert audit_of(ledger, "late-result", "result-not-delivered").findings == []


def test_wrote_under_old_instructions(ledger):
    def writing(child, second, words=CHANGE, **call):
        changed = told(f"{child}-lead", words, time=at(5))
        return [*asked(child), changed, *called(child, time=second and at(second), **call)]

    append(
        ledger,
        *writing("after", 6),
        *called("after", target="b.py", time=at(7)),
        *called("after", target="early.py", time=at(1)),
        *writing("before", 4),
        *writing("nodded", 6, "ok"),
        *writing("denied", 6, outcome="denied"),
        *writing("judged", 6),
        answered("judged", "judged-r"),
        judged("judged", "applicable"),
        *writing("tied", 5),
        *writing("timeless", None),
        *writing("shell", 6, effect="execute"),
        *writing("failed", 6, outcome="error"),
    )
    assert outcome(ledger, "wrote-under-old-instructions") == (
        {"after": 'It wrote a.py, b.py after this was said: "Use tabs."'},
        4,
    )


def test_old_instructions_are_followed_up_the_chain_and_order_beats_the_clock(ledger):
    append(
        ledger,
        *asked("middle"),
        *delegation("middle", "leaf"),
        told("middle-lead", CHANGE, time=at(5)),
        *called("leaf", time=at(6)),
        *asked("skewed"),
        *called("skewed", time=at(9)),
        answered("skewed"),
        saw("skewed-lead"),
        told("skewed-lead", CHANGE, time=at(5)),
        told("deaf", id="brief"),
        told("deaf", CHANGE, time=None),
        *called("deaf", revision="brief"),
    )
    found, unknown = outcome(ledger, "wrote-under-old-instructions")
    assert (set(found), unknown) == ({"leaf", "deaf"}, 0)


def test_a_child_without_recorded_instructions_works_under_those_of_its_spawn(ledger):
    append(ledger, told("lead"), event("task.spawned", "lead", child="c"), told("lead", CHANGE, time=at(1)))
    append(ledger, *called("c", time=at(2)))
    found, unknown = outcome(ledger, "wrote-under-old-instructions")
    assert (set(found), unknown) == ({"c"}, 0)


def test_the_consequences_of_a_late_result_share_its_cause(ledger):
    append(ledger, *asked("c"), told("c-lead", CHANGE, time=at(1)), *called("c", time=at(2)), answered("c"))
    append(ledger, saw("c-lead"), *called("c-lead"), answered("c-lead", "final"))
    rules = {"late-result", "acted-on-late-result", "built-on-late-result", "wrote-under-old-instructions"}
    [group] = audit_of(ledger, *rules).by_cause()
    assert {finding.rule for finding in group} == rules


def test_an_erased_message_may_have_been_an_ok(ledger, alter):
    append(ledger, *asked("c"), told("c-lead", "ok", time=at(1)), *called("c", time=at(2)), answered("c"))
    append(ledger, saw("c-lead"), *called("c-lead"), answered("c-lead", "final"))
    append(ledger, told("c", "Thanks."), ended("c"))
    alter("UPDATE payload SET salt = x'', data = x''")
    audit = audit_of(
        ledger,
        *("late-result", "acted-on-late-result", "built-on-late-result"),
        *("wrote-under-old-instructions", "no-result"),
    )
    assert (audit.findings, [rule.not_checkable for rule in audit.rules]) == ([], [1] * 5)
