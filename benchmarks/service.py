"""What the background recorder costs an asyncio service, whose PostgreSQL crashes and comes back."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import clean_environment, row
from ledger import Ledger
from support.postgres import Postgres, find_programs

PEERS: list[str] = []

_EXAMPLE = Path(__file__).parents[1] / "examples/asyncio_service.py"
_UP, _DOWN, _UP_AGAIN = 5, 15, 10
_TALLY = "SELECT count(*) FILTER (kind != 'events.dropped'), coalesce(sum(count), 0) FROM events"


def run(scratch: Path) -> Iterator[str]:
    if not (programs := find_programs()):
        yield row("The background recorder", "not measured: it needs PostgreSQL")
        return
    with Postgres(programs, fsync=True) as postgres:
        url = postgres.new_database()
        unrecorded = _figures(_started(scratch, 10, LEDGER_DISABLED="1"))
        service = _started(scratch, _UP + _DOWN + _UP_AGAIN, LEDGER_URL=url)
        time.sleep(_UP)
        postgres.stop(crash=True)
        time.sleep(_DOWN)
        postgres.start()
        recorded = _figures(service)
        with Ledger.open(scratch, url=url) as ledger:
            ((stored, dropped),) = ledger.connect().sql(_TALLY).fetchall()
    for work, name in [
        ("A call to the background recorder, p99", "call"),
        ("The event loop's lag, p99", "lag"),
    ]:
        yield row(work, f"{recorded[name]} ms", f"switched off: {unrecorded[name]} ms")
    made = int(recorded["events"])
    tally = f"{stored:,} stored, {dropped:,} counted as dropped"
    yield row(
        f"Events across {_DOWN} s without the database",
        tally,
        f"{made:,} made",
        "",
        "all",
        stored + dropped == made,
    )


def _started(scratch: Path, seconds: int, **variables: str) -> subprocess.Popen[str]:
    command, environment = [sys.executable, _EXAMPLE, str(seconds)], clean_environment(scratch) | variables
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def _figures(service: subprocess.Popen[str]) -> re.Match[str]:
    said = service.communicate()[0]
    return re.search(r"(?s)(?P<events>\d+) events.*?p99 (?P<call>\S+).*?p99 (?P<lag>\S+)", said) or sys.exit(
        said
    )
