"""One Claude Code session of 1,000 turns against one of 100, and a recorder's task with many children."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.coding_logs import Session
from benchmarks.measuring import LEDGER, Usage, amount, compared, measured, medians, row
from benchmarks.prose import Prose
from ledger import Ledger

PEERS: list[str] = []

_MOST_MEGABYTES = 500


class _Subject:
    def __init__(self, folder: Path, turns: int) -> None:
        self._folder, self._home, random = folder, folder / "ledger", Random(1)
        self._session = Session(random, Prose(random))
        self._session.play(turns)
        self._session.save(folder)
        self._ledger("import")

    def trace(self) -> Usage:
        return self._ledger("trace", self._session.id)

    def one_more_line(self) -> float:
        self._session.call_once()
        self._session.save(self._folder)
        return self._ledger("import").seconds

    def note(self) -> float:
        session = self._session
        payload = {"hook_event_name": "UserPromptSubmit", "prompt": session.overtake_a_subagent()}
        payload |= {"transcript_path": str(session.save(self._folder)), "session_id": session.id}
        hook = sys.executable, "-m", "ledger_cli.hook", self._home, "claude-code", "note", "task-notification"
        seconds = measured(self._folder, *hook, stdin=json.dumps(payload)).seconds
        if "is late" not in (self._folder / "output").read_text():
            raise SystemExit("the hook gave no note")
        return seconds

    def _ledger(self, *arguments: object) -> Usage:
        return measured(self._folder, LEDGER, *arguments, "--home", self._home)


def run(scratch: Path) -> Iterator[str]:
    short, long = (_Subject(scratch / str(turns), turns) for turns in (100, 1000))
    trace = medians(3, {"short": lambda: short.trace().seconds, "long": lambda: long.trace().seconds})
    yield compared("`trace` at 1,000 turns", trace["long"], "at 100", trace["short"], " s", most=12)
    yield _memory("Its memory", long.trace())
    for work, measure in [
        ("`import` of one more call", _Subject.one_more_line),
        ("The hook's note", _Subject.note),
    ]:
        times = medians(5, {"short": partial(measure, short), "long": partial(measure, long)})
        yield compared(f"{work} at 1,000 turns", times["long"], "at 100", times["short"], " s", most=1.5)
        yield compared("The same", times["long"], "its `trace`", trace["long"], " s", most=2)
    stale = long.trace()
    yield row("`trace` at 1,000 turns, refreshing the whole session", amount(stale.seconds, " s"))
    yield _memory("Its memory", stale)

    (_, few), (append, many) = (_append_and_accept(scratch / f"after-{count}", count) for count in (50, 2000))
    yield compared("`accept` after 2,000 children", many, "after 50", few, " ms", most=1.5)
    yield compared("The same", many, "a durable append", append, " ms", most=5)


def _memory(work: str, usage: Usage) -> str:
    holds = usage.megabytes < _MOST_MEGABYTES
    return row(work, amount(usage.megabytes, " MB"), aim=f"< {_MOST_MEGABYTES} MB", holds=holds)


def _append_and_accept(home: Path, children: int) -> tuple[float, float]:
    """The median milliseconds of `finish`, which is one append, and of `accept`, for the last 25 children."""
    times = []
    with Ledger.open(home, url="") as ledger:
        lead = ledger.task("lead", "Share out the work.")
        for _ in range(children + 25):
            child, start = lead.spawn("worker", "Do a part.", context="fresh"), time.perf_counter()
            result, finished = child.finish("Done."), time.perf_counter()
            lead.accept(result)
            times.append((finished - start, time.perf_counter() - finished))
    append, accept = (1000 * statistics.median(column) for column in zip(*times[-25:], strict=True))
    return append, accept
