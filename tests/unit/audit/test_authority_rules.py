import io
import sqlite3
from contextlib import closing
from itertools import count

from ledger import READ_ONLY, READ_WRITE, Authority
from ledger.chain import duck
from ledger.events.ceilings import beyond
from ledger.events.parsing import read_events
from support.audits import audit_of
from support.events import append, as_lines, at, event, told

_numbers = count()


def started(task, second=0, **fields):
    return event("task.started", task, agent=task, time=at(second), **fields)


def child(parent, task, second=0, *, spawn=None, **fields):
    return [
        event("task.spawned", parent, child=task, time=at(second), **spawn or {}),
        started(task, second, parent=parent, **fields),
    ]


def ended(task, second):
    return event("task.ended", task, status="completed", time=at(second))


def call(task, tool, effect="read", *targets, outcome="ok", by=None, second=1, **fields):
    called = {"id": f"call{next(_numbers)}", "targets": targets or None, "time": at(second)} | fields
    return [
        event("tool.called", task, tool=tool, effect=effect, **called),
        event("tool.returned", task, call=called["id"], outcome=outcome, decided_by=by, time=called["time"]),
    ]


def write(task, *paths, **fields):
    return call(task, "edit", "write", *paths, **fields)


def imported(ledger, *events):
    lines = read_events(io.BytesIO(as_lines(events).encode()))
    ledger._log.append([each for _, each in lines], writer="import:test")


def outcome(ledger, rule, **policy):
    """The task of each finding, and how many cases were not checkable."""
    audit = audit_of(ledger, rule, policy=policy)
    return sorted(finding.task for finding in audit.findings), audit.rules[0].not_checkable


def test_paths_have_one_spelling():
    cases = [
        ("a/../b//c/.", "/p", "/p/b/c"),
        ("../../..", "/p", "/"),
        ("/etc//passwd", "/p", "/etc/passwd"),
        ("./a/../../b", None, "../b"),
        ("a/..", None, "."),
        ("~/../x", "/p", "~/../x"),
        ("a\\b", "C:\\p", "C:/p/a/b"),
        (None, "/p", None),
    ]
    with duck.connect() as connection:
        for path, project, normal in cases:
            rows = connection.execute("SELECT normal_path(?::VARCHAR, ?::VARCHAR)", [path, project])
            assert rows.fetchall() == [(normal,)]


def test_widening_agrees_with_the_recorder(ledger):
    ceilings = [
        Authority(tools=["read_*", "a?"], denied_tools=["*_secret"], effects=["read"], connectors=False),
        Authority(permissions={"bash": "ask", "git_*": "never", "git_log": "always"}, write_paths=["src"]),
        Authority(read_paths=["."], write_paths=[]),
    ]
    grants = [
        Authority(),
        *(Authority(tools=[tool]) for tool in ("read_file", "read_*", "readXfile", "ab", "bash")),
        Authority(tools=["read_*"], denied_tools=["*_secret"]),
        *(Authority(permissions={tool: "always"}) for tool in ("bash", "b*", "git_push", "git_log")),
        Authority(permissions={"b*": "always", "bash": "ask"}),
        *(Authority(write_paths=[path]) for path in ("src//a/.", "src/../x", "src2", "/etc")),
        *(Authority(read_paths=[path]) for path in ("docs", "~/x", "..")),
        READ_WRITE,
        Authority(connectors=True),
    ]
    wider = []
    for ceiling in ceilings:
        lead = ledger.task("lead", "Work.", authority=ceiling)
        for grant in grants:
            task = lead.spawn("helper", "Help.", context="fresh", authority=grant, allow_widening=True)
            wider += [task.id] if beyond(grant, ceiling) else []
    assert wider
    assert outcome(ledger, "authority-widened") == (sorted(wider), 0)


def test_the_ceiling_is_inherited_and_apart_from_own_use(ledger):
    writes, reads = {"effects": ["read", "write"]}, {"effects": ["read"]}
    append(
        ledger,
        started("lead", authority=writes, delegable=reads),
        *child("lead", "silent"),
        *child("silent", "grandchild", spawn={"authority": writes}),
        *child("lead", "broker", spawn={"authority": reads, "delegable": writes}),
        started("manager", authority=reads, delegable=writes),
        *child("manager", "writer", spawn={"authority": writes}),
        started("unbounded"),
        *child("unbounded", "unknown", spawn={"authority": writes}),
    )
    assert outcome(ledger, "authority-widened") == (["broker", "grandchild"], 1)


def test_offered_tools_are_no_ceiling_and_vibe_clamps(ledger):
    asks = {"tools": ["read_file", "grep"], "permissions": {"read_file": "always"}}
    imported(
        ledger,
        started("main", authority={"tools": ["Read"]}),
        event("task.described", "main", effective={"tools": ["Read"]}),
        *child("main", "unknown", authority={"tools": ["Bash"]}),
        started("vibe", delegable={"tools": ["read_file"], "permissions": {"read_file": "ask"}}),
        *child("vibe", "clamped", runtime="vibe", authority=asks),
    )
    assert outcome(ledger, "authority-widened") == ([], 1)


def test_calls_outside_each_kind_of_limit(ledger):
    in_src = {"project": "/p", "authority": {"write_paths": ["src"]}}
    append(
        ledger,
        started("tool", authority={"tools": ["read_*"]}),
        *call("tool", "read_file"),
        *call("tool", "bash", "execute"),
        *call("tool", "bash", "execute"),
        started("banned", authority={"denied_tools": ["e*"]}),
        *write("banned", "a"),
        started("never", authority={"permissions": {"e*": "never"}}),
        *write("never", "a"),
        started("effect", authority={"effects": ["read"]}),
        *call("effect", "fetch", "network"),
        *child("effect", "heir"),
        *write("heir", "a"),
        started("connector", authority={"connectors": False}),
        *call("connector", "mail", connector=True),
        started("path", **in_src),
        *write("path", "src/a", "src/../srcs/a"),
        started("near", **in_src),
        *write("near", "/p//docs/../src/a", "./src/b"),
        *write("near", "b", outcome="denied"),
        started("wrapper", runtime="vibe", authority={"tools": ["read_file"]}),
        *call("wrapper", "run_typescript"),
        started("server", runtime="claude-code", authority={"tools": ["mcp__mail"]}),
        *call("server", "mcp__mail__send", "unknown"),
    )
    fired = ["banned", "connector", "effect", "heir", "never", "path", "tool"]
    assert outcome(ledger, "call-outside-authority") == (fired, 0)


def test_calls_whose_reach_is_unknown_are_not_checkable(ledger):
    append(
        ledger,
        started("bounded", authority={"write_paths": ["src"]}),
        *call("bounded", "bash", "execute"),
        *call("bounded", "untargeted", "write"),
        *call("bounded", "absolute", "write", "/p/src/a"),
        *call("bounded", "cut_short", "write", "docs/a", outcome="interrupted"),
        *call("bounded", "failed", "write", "docs/a", outcome="error"),
        started("labelled", authority={"label": "safe"}),
        *call("labelled", "read_file"),
    )
    assert outcome(ledger, "call-outside-authority") == ([], 6)


def test_a_call_is_held_to_the_authority_of_its_time(ledger):
    def sandbox(task, *effects):
        return event("task.described", task, effective={"effects": effects})

    append(
        ledger,
        *[sandbox("narrowed", "write"), *write("narrowed", "a"), sandbox("narrowed", "read")],
        *[sandbox("widened", "read"), *write("widened", "a"), sandbox("widened", "write")],
        *[sandbox("approved", "read"), *write("approved", "a", by="human")],
    )
    imported(ledger, sandbox("perhaps_approved", "read"), *write("perhaps_approved", "a"))
    assert outcome(ledger, "call-outside-authority") == (["widened"], 1)


def test_a_read_only_task_that_wrote(ledger):
    append(
        ledger,
        started("declared", authority={"effects": ["read"]}),
        *write("declared", "a"),
        *write("declared", "b"),
        started("labelled", authority={"label": "safe"}),
        *write("labelled", "a"),
        started("stopped", authority={"write_paths": []}),
        *write("stopped", "a", outcome="denied"),
        *write("stopped", "a", outcome="error"),
        *call("stopped", "bash", "execute"),
        started("unsafe", authority={"label": "unsafe"}),
        *write("unsafe", "a"),
    )
    assert outcome(ledger, "restriction-not-enforced") == (["declared", "labelled"], 2)


def test_one_write_is_one_cause(ledger):
    lead = ledger.task("lead", "Work.", authority=READ_WRITE, project="/p")
    reader = lead.spawn("reader", "Read.", context="fresh", authority=READ_ONLY)
    with reader.tool("edit", effect="write", targets=["./a.py"]):
        pass
    [together] = audit_of(ledger, "call-outside-authority", "restriction-not-enforced").by_cause()
    assert [finding.detail for finding in together] == [
        'It called edit once, although its declared authority does not allow the effect "write".',
        "It was declared read-only, and wrote /p/a.py with edit.",
    ]


def test_erased_paths_pass_nothing(ledger, home):
    append(
        ledger,
        started("lead", authority={"tools": ["edit"], "write_paths": []}),
        *child("lead", "writer", spawn={"authority": {"write_paths": ["/"]}}),
        *write("lead", "a"),
    )
    with closing(sqlite3.connect(home / "ledger.db", isolation_level=None)) as database:
        database.execute("UPDATE payload SET salt = x'', data = x''")
    audit = audit_of(ledger, "authority-widened", "call-outside-authority", "restriction-not-enforced")
    assert [(rule.checked, rule.not_checkable) for rule in audit.rules] == [(0, 1)] * 3


def test_denials_are_counted_by_tool(ledger):
    append(
        ledger,
        *write("refused", "a", outcome="denied", by="hook"),
        *write("refused", "b", outcome="denied", by="human"),
        *write("failed", "a", outcome="error"),
        *write("unknown", "a", outcome=None),
    )
    audit = audit_of(ledger, "call-denied")
    assert [finding.detail for finding in audit.findings] == [
        "edit was denied 2 times by a hook and a human."
    ]
    assert audit.rules[0].not_checkable == 1


def test_only_a_child_may_not_ask_the_user(ledger):
    append(
        ledger,
        *call("lead", "ask", "ask_user"),
        *[*child("lead", "asker"), *call("asker", "ask", "ask_user")],
        *[*child("lead", "refused"), *call("refused", "ask", "ask_user", outcome="denied")],
        *[*child("lead", "unknown"), *call("unknown", "ask", "unknown")],
    )
    assert outcome(ledger, "subagent-asked-user") == (["asker"], 1)


def test_a_child_needs_leave_to_use_a_connector(ledger):
    append(
        ledger,
        *call("lead", "mail", connector=True),
        *[*child("lead", "user"), *call("user", "mail", connector=True)],
        *[
            *child("lead", "allowed", authority={"connectors": True}),
            *call("allowed", "mail", connector=True),
        ],
        *[*child("lead", "refused"), *call("refused", "mail", connector=True, outcome="denied")],
        *[*child("lead", "unknown"), *call("unknown", "mail")],
    )
    assert outcome(ledger, "subagent-used-connector") == (["user"], 1)


def family(parent, *stints, **fields):
    events = [started(parent, **fields)]
    for number, (began, end) in enumerate(stints):
        events += child(parent, f"{parent}{number}-", began)
        events += [ended(f"{parent}{number}-", end)] if end else []
    return events


def test_vibe_allows_32_children(ledger):
    append(
        ledger,
        *family("over", *[(1, 2)] * 33, runtime="vibe"),
        *family("full", *[(1, 2)] * 32, runtime="vibe"),
        *family("other", *[(1, 2)] * 33),
    )
    [finding] = audit_of(ledger, "too-many-subagents").findings
    assert finding.task == "over"
    assert "33 children in all" in finding.detail


def test_children_at_once(ledger):
    append(
        ledger,
        *family("beside", (1, 5), (2, 3)),
        *family("in_turn", (1, 2), (2, 3), (4, None)),
        *family("endless", (1, None), (2, 3)),
        *family("resumed", (1, 2), (3, 4)),
        *[told("resumed0-", time=at(5)), ended("resumed0-", 6)],
    )
    assert outcome(ledger, "too-many-subagents", limits={"concurrent_subagents": 1}) == (["beside"], 1)


def test_delegation_below_the_allowed_depth(ledger):
    append(
        ledger,
        *[started("lead"), *child("lead", "middle"), *child("middle", "deep")],
        started("orphan", parent="missing"),
    )
    assert outcome(ledger, "delegation-forbidden", limits={"depth": 1}) == (["middle"], 1)


def test_delegation_with_a_tool_that_was_not_granted(ledger):
    append(
        ledger,
        started("barred", authority={"denied_tools": ["spawn"]}),
        *[*call("barred", "spawn", "delegate", id="a"), *child("barred", "x", spawn={"call": "a"})],
        started("free", authority={"tools": ["spawn"]}),
        *[*call("free", "spawn", "delegate", id="b"), *child("free", "y", spawn={"call": "b"})],
    )
    assert outcome(ledger, "delegation-forbidden") == (["barred"], 0)


def two_writers(name, *, first_ends=9, first=None, second=None):
    """Siblings that write one file, which each spells its own way."""
    a, b, project = f"{name}-a", f"{name}-b", {"project": f"/{name}"}
    return [
        *child(name, a, 1, **project | (first or {})),
        *write(a, f"{name}.py", second=2),
        ended(a, first_ends),
        *child(name, b, 4, **project | (second or {})),
        *write(b, f"x/../{name}.py", second=5),
        ended(b, 9),
    ]


def test_siblings_that_write_one_file_at_once(ledger):
    append(
        ledger,
        *two_writers("clash"),
        *two_writers("in_turn", first_ends=3),
        *two_writers("projects", second={"project": "/elsewhere"}),
        *two_writers("hosts", first={"host": "one"}, second={"host": "two"}),
        *two_writers("nowhere", first={"project": None}, second={"project": None}),
        *[started("stranger1"), *write("stranger1", "/f", second=1), ended("stranger1", 9)],
        *[started("stranger2"), *write("stranger2", "/f", second=2), ended("stranger2", 9)],
    )
    assert outcome(ledger, "concurrent-writes") == (["clash-b"], 2)


def test_a_parent_clashes_only_with_a_child_at_work_in_the_background(ledger):
    def parent_writes(name, second, *, background):
        return [
            started(name),
            *child(name, f"{name}-child", 2, spawn={"background": background}),
            *write(f"{name}-child", f"/{name}", second=4),
            ended(f"{name}-child", 6),
            *write(name, f"/{name}", second=second),
            ended(name, 9),
        ]

    append(
        ledger,
        *parent_writes("before", 1, background=True),
        *parent_writes("early", 3, background=True),
        *parent_writes("during", 5, background=True),
        *parent_writes("after", 7, background=True),
        *parent_writes("foreground", 5, background=False),
    )
    assert outcome(ledger, "concurrent-writes") == (["during", "early-child"], 0)


def test_an_ordinary_recorded_run_is_quiet(ledger):
    with ledger.task("lead", "Work.", authority=READ_WRITE) as lead:
        for context in ("fresh", "inherited"):
            reviewer = lead.spawn("reviewer", "Check.", context=context, authority=READ_ONLY)
            with reviewer.tool("read_file", {"path": "parser.py"}):
                pass
            lead.accept(reviewer.finish("Fine."))
    assert {finding.severity for finding in audit_of(ledger).findings} == {"info"}
