"""A developer's Claude Code logs, beside agentsview: seeded ones, and the folder in LOGS if there is one."""

import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.coding_logs import write_sessions
from benchmarks.measuring import LEDGER, compared, measured, medians

PEERS = ["agentsview"]

_EVENTS = 70_000
_RANK_OF_TRACED = 20


def run(scratch: Path) -> Iterator[str]:
    write_sessions(scratch / "seeded", _EVENTS, bulky=True)
    yield from _compare(scratch / "seeded", "seeded", "return value")
    if given := os.environ.get("LOGS"):
        shutil.copytree(given, scratch / "given/.claude/projects")
        yield from _compare(scratch / "given", "given", "race condition")


def _compare(home: Path, name: str, phrase: str) -> Iterator[str]:
    def seconds(*command: object, **variables: str) -> float:
        return measured(
            home, *command, LEDGER_HOME=str(home / "ledger"), **peers.NO_TELEMETRY, **variables
        ).seconds

    def both(
        work: str, ours: list[str], theirs: list[str], rounds: int, most: float, **variables: str
    ) -> str:
        times = medians(
            rounds,
            {"ours": partial(seconds, LEDGER, *ours), "theirs": partial(seconds, peer, *theirs, **variables)},
        )
        return compared(
            work, times["ours"], f"`agentsview {' '.join(theirs[:2])}`", times["theirs"], " s", most=most
        )

    peer, projects = peers.programs("agentsview") / "agentsview", home / ".claude/projects"
    largest = sorted(projects.glob("*/*.jsonl"), key=lambda log: -log.stat().st_size)
    session = largest[:_RANK_OF_TRACED][-1].stem
    work = f"Import of {_megabytes(projects):.0f} MB of {name} logs"
    yield both(work, ["import"], ["sync"], 1, 0.8, AGENTSVIEW_NO_DAEMON="1")
    yield both("The same again, unchanged", ["import"], ["sync"], 5, 2, AGENTSVIEW_NO_DAEMON="1")
    seconds(peer, "daemon", "start")
    try:
        time.sleep(15)  # It syncs as it starts.
        yield both("`tasks`", ["tasks"], ["session", "list"], 11, 1.5)
        yield both("`trace`", ["trace", session], ["session", "messages", session], 11, 2)
        yield both("`search`", ["search", phrase], ["session", "search", phrase], 11, 1)
    finally:
        seconds(peer, "daemon", "stop")
    yield compared(
        "Disk", _megabytes(home / "ledger"), "agentsview", _megabytes(home / ".agentsview"), " MB", most=1.25
    )


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
