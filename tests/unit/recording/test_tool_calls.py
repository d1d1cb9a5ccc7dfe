import asyncio
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest

from ledger import NotFound, tool


@pytest.fixture
def task(ledger):
    return ledger.task("lead", "Work.")


def calls(ledger, task, *fields):
    return [tuple(getattr(call, name) for name in fields) for call in ledger.trace(task).tool_calls]


def test_a_call_is_on_disk_before_it_runs(ledger, task):
    with task.tool("read_file", {"path": "a.py"}, effect="read", targets=[Path("a.py")]) as call:
        assert calls(ledger, task, "tool", "effect", "targets", "outcome") == [
            ("read_file", "read", ("a.py",), None)
        ]
        call.output = "text"
    assert calls(ledger, task, "outcome", "output", "revision") == [("ok", "text", 1)]


def test_each_way_that_a_call_can_end(ledger, task):
    with pytest.raises(OSError), task.tool("raises"):
        raise OSError("No disk.")
    with task.tool("fails") as call:
        call.approve(by="human")
        call.error = "Exit 1."
    with task.tool("refused") as call:
        call.deny("Not granted.")
    assert calls(ledger, task, "outcome", "error", "decided_by") == [
        ("error", "OSError: No disk.", None),
        ("error", "Exit 1.", "human"),
        ("denied", "Not granted.", "policy"),
    ]


def test_a_decorator_records_every_call_sync_or_async(ledger, task):
    @task.tool
    def add(a, b=0):
        return a + b

    @task.tool("fetch", effect="network")
    async def get(url):
        await asyncio.sleep(0)
        return url.upper()

    assert (add(1), add(1, b=2), asyncio.run(get("x"))) == (1, 3, "X")
    assert calls(ledger, task, "tool", "arguments", "output") == [
        ("add", {"a": 1}, 1),
        ("add", {"a": 1, "b": 2}, 3),
        ("fetch", {"url": "x"}, "X"),
    ]


def test_a_cancelled_call_and_its_task_are_interrupted(ledger, task):
    async def work(running):
        async with task, task.tool("sleep"):
            running.set()
            await asyncio.sleep(60)

    async def cancel():
        worker = asyncio.create_task(work(running := asyncio.Event()))
        await running.wait()
        worker.cancel()
        await asyncio.wait([worker])

    asyncio.run(cancel())
    assert (calls(ledger, task, "outcome"), ledger.trace(task).status) == ([("interrupted",)], "interrupted")


def test_a_shared_tool_is_recorded_in_whichever_task_runs_it(ledger, task):
    @tool(effect="read")
    async def echo(word):
        await asyncio.sleep(0)
        return word

    async def work(name):
        async with task.spawn(name, "Echo.", context="fresh"):
            await echo(name)

    async def both():
        await asyncio.gather(work("a"), work("b"))

    asyncio.run(both())
    assert [(each.agent, each.tool_calls[0].output) for each in ledger.trace(task).children] == [
        ("a", "a"),
        ("b", "b"),
    ]
    with pytest.raises(NotFound, match="outside any `with task:` block"):
        asyncio.run(echo("c"))


def test_a_generator_is_refused_rather_than_recorded_as_done(task):
    with pytest.raises(TypeError, match="generator"):
        task.tool(lambda: (yield))


def test_python_values_become_json_without_loss(ledger, task):
    @dataclass
    class Point:
        x: float

    with task.tool("odd", (Point(float("nan")), b"\xff", date(2026, 1, 2), {1: "a", "1": "b"}, {2: {3}}, 1j)):
        pass
    expected = [{"x": "nan"}, {"base64": "/w=="}, "2026-01-02", [[1, "a"], ["1", "b"]], {"2": [3]}, "1j"]
    assert calls(ledger, task, "arguments") == [(expected,)]


def test_a_value_that_contains_itself_or_has_no_repr_does_not_fail_the_tool(ledger, task):
    class Shy:
        __repr__ = None

    with task.tool("odd") as call:
        call.output = [Shy()]
        call.output.append(call.output)
    [((shy, itself),)] = calls(ledger, task, "output")
    assert "Shy object" in shy and itself == "<the enclosing list>"


def test_an_object_with_an_async_call_is_awaited(ledger, task):
    class Fails:
        async def __call__(self):
            raise OSError

    with pytest.raises(OSError):
        asyncio.run(task.tool("fails")(Fails())())
    assert calls(ledger, task, "outcome") == [("error",)]


def test_a_call_that_is_cancelled_while_it_is_being_recorded_still_ends(ledger, task):
    async def cancel_at_once():
        entering = asyncio.create_task(task.tool("never").__aenter__())
        await asyncio.sleep(0)
        entering.cancel()
        await asyncio.wait([entering])

    asyncio.run(cancel_at_once())
    assert calls(ledger, task, "outcome") == [("interrupted",)]


def test_long_output_goes_to_the_evidence_store_and_can_be_cited(ledger, task):
    with task.tool("test") as call:
        call.output = "line\n" * 20_000
    cited = call.cite("line 7")
    (traced,) = ledger.trace(task).tool_calls
    assert traced.output_evidence.at("line 7") == cited
    assert traced.output == ledger.evidence(cited.digest).decode() == call.output


def test_a_shared_tool_names_the_parameters_that_are_its_targets(ledger):
    @tool(effect="write", targets=["source", "copies", "log"])
    def copy(source, copies, *, log="copy.log", note=None):
        return len(copies)

    with ledger.task("lead", "Copy it.") as lead:
        copy(Path("a.md"), ["b.md", "c.md"], note="d.md")
    assert ledger.trace(lead).tool_calls[0].targets == ("a.md", "b.md", "c.md", "copy.log")
    with pytest.raises(TypeError, match="no parameter 'pth'"):
        tool(targets="pth")(lambda path: None)
