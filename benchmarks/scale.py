"""The commands, as whole processes, on ledgers of 10,000, 100,000 and 1,000,000 imported events."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.coding_logs import write_sessions
from benchmarks.measuring import LEDGER, Usage, amount, compared, measured, medians, note, row
from benchmarks.servers import Ledger
from ledger.chain.names import find_task
from ledger.events import TaskRevised
from ledger.store import Log

PEERS: list[str] = []

_SMALL, _MEDIUM, _LARGE = 10_000, 100_000, 1_000_000
_MOST_MEGABYTES = 1_000


class _Subject:
    def __init__(self, scratch: Path, events: int) -> None:
        self._scratch, self.logs, self._home = scratch, scratch / f"logs-{events}", scratch / f"home-{events}"
        self.task = write_sessions(self.logs, events)
        self.usage = {"Import": self.run("import", self.logs)}
        with Log(self._home).snapshot() as log:
            note(f"  {log.frontier().size:,} events")
        self.usage |= {"Audit": self.run("audit"), "Verify": self.run("verify")}

    def run(self, command: str, *arguments: object) -> Usage:
        fine = (0, 1) if command == "audit" else (0,)
        return measured(self._scratch, LEDGER, command, *arguments, "--home", self._home, fine=fine)

    def trace(self) -> float:
        return self.run("trace", self.task).seconds

    def audit_after_an_event(self) -> float:
        self._append_one()
        return self.run("audit").seconds

    def overview_after_an_event(self) -> float:
        with Ledger(self._home) as server:

            def seconds() -> float:
                self._append_one()
                start = time.perf_counter()
                if (status := server.request("GET", "/")[0]) != 200:
                    raise SystemExit(f"the overview answered {status}")
                return time.perf_counter() - start

            return medians(5, {"overview": seconds})["overview"]

    def _append_one(self) -> None:
        with closing(Log(self._home)) as log:
            with log.snapshot() as snapshot:
                top = snapshot.top_of(find_task(snapshot, self.task))
            log.append([TaskRevised(task=top, instructions="One more thing.")], writer="recorder")


def run(scratch: Path) -> Iterator[str]:
    def seconds(*command: object) -> float:
        return measured(scratch, *command).seconds

    small, medium, large = (_Subject(scratch, events) for events in (_SMALL, _MEDIUM, _LARGE))
    times = medians(
        11,
        {
            "small": small.trace,
            "large": large.trace,
            "databases": partial(seconds, sys.executable, "-c", "import sqlmodel, duckdb, typer"),
            "help": partial(seconds, LEDGER, "--help"),
            "typer": partial(seconds, sys.executable, "-c", "import typer, rich"),
        },
    )
    for work, ours, rival, theirs, most in [
        (f"`ledger trace` at {_LARGE:,} events", "large", f"at {_SMALL:,}", "small", 1.25),
        ("`ledger trace`, whole process", "small", "importing sqlmodel, duckdb and typer", "databases", 1.5),
        ("`ledger --help`", "help", "importing typer and rich", "typer", 2.0),
    ]:
        yield compared(work, times[ours], rival, times[theirs], " s", most=most)
    for command, usage in large.usage.items():
        work = f"{command} at {_LARGE:,} events"
        yield compared(work, usage.seconds, f"at {_MEDIUM:,}", medium.usage[command].seconds, " s", most=15)
        holds = usage.megabytes < _MOST_MEGABYTES
        yield row(
            f"{work}, memory", amount(usage.megabytes, " MB"), aim=f"< {_MOST_MEGABYTES:,} MB", holds=holds
        )
    audits = medians(5, {"medium": medium.audit_after_an_event, "large": large.audit_after_an_event})
    overviews = {"medium": medium.overview_after_an_event(), "large": large.overview_after_an_event()}
    for work, times in (("`audit`", audits), ("The overview", overviews)):
        work += f" after one new event, at {_LARGE:,} events"
        yield compared(work, times["large"], f"at {_MEDIUM:,}", times["medium"], " s", most=2)
    gigabytes = sum(file.stat().st_size for file in large.logs.rglob("*.jsonl")) / 1e9
    again, first = large.run("import", large.logs).seconds, large.usage["Import"].seconds
    yield compared(
        f"Importing {gigabytes:.2f} GB of unchanged logs again",
        again,
        "the first import",
        first,
        " s",
        most=0.02,
    )
