"""Runs the benchmarks, or those that are named, and prints a table. A missed aim is no error."""

import argparse
import os
import platform
import sqlite3
import tempfile
from pathlib import Path

from benchmarks import appends, logs, long_session, peers, scale, service, spans
from benchmarks.measuring import note

PARTS = {
    "logs": logs,
    "session": long_session,
    "appends": appends,
    "spans": spans,
    "service": service,
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := set(chosen) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}")
    peers.install([peer for name in chosen for peer in PARTS[name].PEERS])
    peers.leave_the_network()

    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}\n")
    print("| Work | ledger | Against | Ratio | Aim | Met |\n|---|---|---|---|---|---|")
    for name in chosen:
        note(f"{name} …")
        with tempfile.TemporaryDirectory(prefix="ledger-bench-") as scratch:
            for row in PARTS[name].run(Path(scratch)):
                print(row, flush=True)


main()
