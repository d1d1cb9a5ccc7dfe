"""The checks. Each yields what should hold, what was found, and what was expected."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from recipes import Recipe
from story import BRIEF, SCRIPT, TOKENS, TURNS, Call

Check = tuple[str, object, object]
_TOKENS = """
    SELECT tasks.agent, sum(input_tokens) AS given, sum(output_tokens) AS said
    FROM timeline JOIN tasks ON tasks.task = timeline.task GROUP BY ALL
"""


def of_ledger(recipe: Recipe, home: Path) -> Iterator[Check]:
    tasks = _ask(home, "tasks")
    agents = {task["task"]: task["agent"] for task in tasks}
    found = sorted(((task["agent"], agents.get(task["parent"])) for task in tasks), key=str)
    expected = [("lead", None), ("reviewer", "lead")]
    yield "the tasks are the lead, and the reviewer below it", found, expected
    if found != expected:
        return
    lead = _ask(home, "trace", next(task["task"] for task in tasks if not task["parent"]))
    (reviewer,) = lead["children"]
    yield from _of_task(recipe, lead, [(turn, "human") for turn in TURNS])
    yield from _of_task(recipe, reviewer, [(BRIEF, "agent")])
    yield (
        "the review began under revision 1 in the background, and was delivered late",
        (
            _pick([reviewer["spawn"]], "parent_revision", "background"),
            _pick(reviewer["results"], "delivered", "late"),
        ),
        ([(1, True)], [(True, True)]),
    )
    yield (
        "each model call's tokens count once",
        {row["agent"]: [row["given"], row["said"]] for row in _ask(home, "query", _TOKENS)},
        {agent: [count * len(SCRIPT[agent]) for count in TOKENS[agent]] for agent in SCRIPT},
    )
    status = _ask(home, "status")
    yield (
        "status shows no gap, nothing waiting and nothing changed",
        (status["span_gaps"], status["waiting"], _pick(status["sources"], "changed")),
        ([], [], [(0,)]),
    )


def _of_task(recipe: Recipe, task: dict, revisions: list[tuple[str, str]]) -> Iterator[Check]:
    agent = task["agent"]
    steps = SCRIPT[agent]
    yield f"the {agent}'s revisions", _pick(task["revisions"], "instructions", "author"), revisions
    yield (
        f"the {agent}'s calls",
        _pick(task["tool_calls"], "tool", "arguments", "output", "outcome"),
        [(*recipe.as_sent(step), "ok") for step in steps if isinstance(step, Call)],
    )
    answers = [step for step in steps if isinstance(step, str)]
    yield f"the {agent}'s answers", [result["text"] for result in task["results"]], answers
    yield f"the {agent} completed, with no warning", (task["status"], task["warnings"]), ("completed", [])


def _pick(records: list[dict], *fields: str) -> list[tuple]:
    return [tuple(record[field] for field in fields) for record in records]


def _ask(home: Path, *words: str) -> dict | list[dict]:
    command = [Path(sys.executable).with_name("ledger"), *words, "--json"]
    return json.loads(subprocess.check_output(command, env={"HOME": str(home)}))
