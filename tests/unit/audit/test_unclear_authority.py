"""Where the log says too little, a rule about authority must neither pass nor go blind."""

from ledger import Authority
from support.events import append, at, event
from support.results import called, ended, outcome


def test_tools_cannot_be_compared_with_effects(ledger):
    tools, effects = Authority(tools=["bash"]), Authority(effects=["read"])
    both = Authority(tools=["bash"], effects=["read"])
    for ceiling, grant in ((effects, tools), (tools, effects), (effects, both), (both, tools)):
        lead = ledger.task("lead", "Work.", authority=ceiling)
        lead.spawn("helper", "Help.", context="fresh", authority=grant)
    assert outcome(ledger, "authority-widened") == ({}, 2)


def test_a_failed_write_does_not_hide_a_clash(ledger):
    append(
        ledger,
        *(event("task.started", task, project="/p", host="one", time=at(0)) for task in "ab"),
        *called("a", time=at(1)),
        *called("b", outcome="error", target="./a.py", time=at(2)),
        *called("b", time=at(3)),
        ended("a", time=at(9)),
    )
    found, unknown = outcome(ledger, "concurrent-writes")
    assert (set(found), unknown) == ({"b"}, 1)


def test_recorded_paths_start_from_the_working_directory(ledger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lead = ledger.task("lead", "Work.", authority=Authority(write_paths=["src"]))
    first, second = (lead.spawn(name, "Edit.", context="fresh") for name in ("first", "second"))
    for child, path in ((first, "a.py"), (second, tmp_path / "a.py")):
        with child.tool("edit", effect="write", targets=[path]):
            pass
    first.finish("Done.")
    assert set(outcome(ledger, "call-outside-authority")[0]) == {first.id, second.id}
    assert set(outcome(ledger, "concurrent-writes")[0]) == {second.id}
