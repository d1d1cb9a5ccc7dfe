"""Times whole processes, and spells the rows of the table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

LEDGER = Path(sys.executable).with_name("ledger")


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


def clean_environment(scratch: Path) -> dict[str, str]:
    return {"HOME": str(scratch), "LEDGER_SYSTEM_CONFIG": str(scratch), "PATH": os.defpath, "LANG": "C.UTF-8"}


def measured(
    scratch: Path, *command: object, fine: tuple[int, ...] = (0,), stdin: str = "", **variables: str
) -> Usage:
    """Its output is left in `scratch/output`."""
    (scratch / "input").write_text(stdin)
    environment = clean_environment(scratch) | variables
    with (scratch / "input").open() as given, (scratch / "output").open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=environment, stdin=given, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in fine:
        sys.exit(f"{command} failed:\n{(scratch / 'output').read_text()[-2000:]}")
    return Usage(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def medians(rounds: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """They take turns, so that a drift of the machine meets all alike."""
    turns = [[measure() for measure in contenders.values()] for _ in range(rounds)]
    return dict(zip(contenders, map(statistics.median, zip(*turns, strict=True)), strict=True))


def compared(
    work: str,
    ours: float,
    rival: str,
    theirs: float,
    unit: str,
    *,
    least: float | None = None,
    most: float | None = None,
) -> str:
    ratio = ours / theirs
    aim, holds = (
        (f"≥ {least}", ratio >= least) if least else (f"≤ {most}", ratio <= most) if most else ("", None)
    )
    return row(work, amount(ours, unit), f"{rival}: {amount(theirs, unit)}", f"{ratio:.3g}", aim, holds)


def row(
    work: str, ours: str, against: str = "", ratio: str = "", aim: str = "", holds: bool | None = None
) -> str:
    verdict = {True: "yes", False: "**no**", None: ""}[holds]
    return f"| {work} | {ours} | {against} | {ratio} | {aim} | {verdict} |"


def amount(value: float, unit: str) -> str:
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
