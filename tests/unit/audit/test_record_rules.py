"""The rules about the record itself."""

from support.audits import audit_of
from support.events import answered, append, delegation, event, told
from support.sessions import claude_session


def details(audit):
    return sorted((finding.task, finding.detail) for finding in audit.findings)


def test_source_changed(ledger):
    source = {"path": "session.jsonl", "line": 1}
    append(
        ledger,
        told("edited", id="first", source=source),
        answered("edited", source=source),
        event("source.changed", "edited", event="first"),
        event("source.changed", "edited", event="r", change="removed"),
        told("untouched", source=source),
    )
    audit = audit_of(ledger, "source-changed")
    assert [detail for _, detail in details(audit)] == [
        "The record behind a result.returned event was removed in session.jsonl after its import.",
        "The record behind a task.revised event was edited in session.jsonl after its import.",
    ]
    assert [[finding.entries for finding in group] for group in audit.by_cause()] == [[[2, 0], [3, 1]]]
    assert audit.rules[0].checked == 3


def test_a_log_that_only_grew_has_not_changed(ledger, tmp_path):
    session = claude_session(tmp_path)
    ledger.import_logs(tmp_path)
    session.prompt("Use CHF.")
    ledger.import_logs(tmp_path)
    audit = audit_of(ledger, "source-changed")
    assert (audit.findings, audit.rules[0].checked) == ([], 1)


def test_events_dropped(ledger):
    append(
        ledger,
        event("events.dropped", "lossy", count=1200, reason="The queue was full."),
        event("source.damaged", "damaged", reason="Not JSON."),
        event("events.dropped", "lossless", count=0),
        event("task.rewound", "compacted", cause="compaction"),
    )
    assert details(audit_of(ledger, "events-dropped")) == [
        ("damaged", 'A record of its log could not be read: "Not JSON."'),
        ("lossy", '1,200 events were dropped: "The queue was full."'),
    ]


def test_orphan_task(ledger):
    append(
        ledger,
        told("lead"),
        event("task.started", "lost", parent="absent"),
        event("task.started", "unclaimed", parent="lead"),
        event("task.ended", "unclaimed", status="completed"),
        *delegation("lead", "claimed"),
        event("task.started", "just-started", parent="lead"),
        event("task.started", "fork", forked_from="absent"),
        event("task.started", "runtimes-own", parent="lead"),
        answered("runtimes-own", delivery_tracked=False),
        event("task.ended", "runtimes-own", status="completed"),
    )
    audit = audit_of(ledger, "orphan-task")
    assert details(audit) == [
        ("lost", "Its parent absent is not in the log."),
        ("unclaimed", "Its parent lead has no record of starting it."),
    ]
    assert audit.rules[0].not_checkable == 1
