import sqlite3
from contextlib import closing

from ledger.events import Context, TaskSpawned
from support.audits import audit_of
from support.events import append, event

COMPLETE = {"purpose": "Edge cases", "acceptance": "Names each", "contract": {"format": "envelope"}}


def spawn(child, choice=None, *, facts=None, **fields):
    context = choice and {"choice": choice, **(facts or {})}
    return event("task.spawned", "lead", child=child, context=context, **fields)


def import_a_fork(ledger):
    fork = TaskSpawned(task="main", child="fork", context=Context(choice="inherited"))
    ledger._log.append([fork], writer="import:codex")


def outcome(ledger, rule):
    """The task of each finding, and how many cases were not checkable."""
    audit = audit_of(ledger, rule)
    return sorted(finding.task for finding in audit.findings), audit.rules[0].not_checkable


def test_an_incomplete_spawn_names_what_it_lacks(ledger):
    append(
        ledger,
        spawn("bare"),
        spawn("blank", **COMPLETE | {"acceptance": " "}),
        spawn("complete", **COMPLETE),
        spawn("defined", **COMPLETE | {"purpose": None}),
        event("task.described", "defined", definition={"description": "Finds edge cases"}),
    )
    import_a_fork(ledger)
    audit = audit_of(ledger, "spawn-incomplete")
    assert {finding.task: finding.detail for finding in audit.findings} == {
        "bare": "It was spawned with no description, no acceptance criterion, no result format.",
        "blank": "It was spawned with no acceptance criterion.",
    }
    assert audit.rules[0].not_checkable == 1


def test_a_review_starts_fresh_and_without_the_answer(ledger):
    append(
        ledger,
        spawn("forked", "inherited", review=True),
        spawn("prompted", "fresh", facts={"includes_proposed_answer": True}, review=True),
        spawn("independent", "fresh", facts={"includes_proposed_answer": False}, review=True),
        spawn("no_review", "inherited"),
        spawn("unsaid", "fresh", review=True),
    )
    assert outcome(ledger, "review-not-independent") == (["forked", "prompted"], 1)


def test_an_inherited_context_needs_a_restatement(ledger):
    append(
        ledger,
        spawn("silent", "inherited"),
        spawn("restated", "inherited", restatement={"goal": "List failing input"}),
        spawn("fresh", "fresh"),
        spawn("unknown", "unknown"),
    )
    import_a_fork(ledger)
    assert outcome(ledger, "inherited-without-restatement") == (["silent"], 2)


def test_sensitive_history_is_not_to_be_inherited(ledger):
    append(
        ledger,
        spawn("exposed", "inherited", facts={"sensitive": True}),
        spawn("copied", "fresh", facts={"sensitive": True, "conversation_copied": True}),
        spawn("shielded", "fresh", facts={"sensitive": True}),
        spawn("harmless", "inherited", facts={"sensitive": False}),
    )
    import_a_fork(ledger)
    assert outcome(ledger, "sensitive-context-inherited") == (["copied", "exposed"], 1)


def test_an_erased_spawn_is_not_checkable(ledger, home):
    append(ledger, spawn("erased", "inherited", restatement={"goal": "List failing input"}, **COMPLETE))
    with closing(sqlite3.connect(home / "ledger.db", isolation_level=None)) as database:
        database.execute("UPDATE payload SET salt = x'', data = x''")
    audit = audit_of(ledger, "spawn-incomplete", "inherited-without-restatement")
    assert [(rule.checked, rule.not_checkable) for rule in audit.rules] == [(0, 1)] * 2
