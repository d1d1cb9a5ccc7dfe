import re
from typing import get_args

import pytest

from ledger.events import Effect
from ledger.sources.runtimes import runtimes
from support.events import append, event
from support.manual import ROOT
from support.results import outcome

RULE_TEXT = re.compile(r"^-- (meaning|advice|details|unchecked):.*(\n--  .*)*", re.MULTILINE)


def test_no_sql_names_a_runtime_or_one_of_its_tools():
    names = {name.split("-")[0] for name in runtimes()}
    # A plain word such as `task` or `wait` has other meanings.
    tools = {
        tool for each in runtimes().values() for tool in each.effects if "_" in tool or tool[0].isupper()
    }
    tools -= {"Read", "Write", "Agent", "Task", *get_args(Effect)}  # A tool may be named like its effect.
    pattern = re.compile(rf"(?i:\b(?:{'|'.join(names)}))|'(?:{'|'.join(tools)})'")
    texts = {path.name: RULE_TEXT.sub("", path.read_text()) for path in (ROOT / "queries").rglob("*.sql")}
    assert len(texts) > 50
    assert {name: found for name, text in texts.items() if (found := pattern.findall(text))} == {}


@pytest.mark.parametrize(
    ("runtime", "outside"),
    [
        ("claude-code", {"mcp__mail__send", "AgentOutputTool", "wait"}),
        ("codex", {"mcp__mail__send", "AgentOutputTool", "Agent", "mcp__db__run__sql", "ToolSearch"}),
        (None, {"mcp__mail__send", "AgentOutputTool", "Agent", "mcp__db__run__sql", "ToolSearch", "wait"}),
    ],
)
def test_aliases_and_unrestricted_tools_hold_in_their_own_runtime_only(ledger, runtime, outside):
    for tool in ("Agent", "AgentOutputTool", "mcp__db__run__sql", "mcp__mail__send", "ToolSearch", "wait"):
        append(
            ledger,
            event("task.started", tool, runtime=runtime, authority={"tools": ["Task", "mcp__db"]}),
            event("tool.called", tool, id=f"{tool}-call", tool=tool, effect="read"),
            event("tool.returned", tool, call=f"{tool}-call", outcome="ok"),
        )
    assert set(outcome(ledger, "call-outside-authority")[0]) == outside


def test_a_task_is_running_only_in_a_runtime_that_records_ends(ledger):
    append(ledger, *(event("task.started", name, runtime=name) for name in ("a2a-sdk", "codex", "other")))
    statuses = {"a2a-sdk": "unknown", "codex": "running", "other": "running"}
    assert {task.task: task.status for task in ledger.tasks()} == statuses
    assert {name: ledger.trace(name).status for name in statuses} == statuses
