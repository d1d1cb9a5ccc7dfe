"""Durable appends of 500 bytes, from making the event to its commit, against eventsourcing."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import peers
from benchmarks.measuring import compared, medians
from benchmarks.prose import Prose

PEERS = ["eventsourcing"]


def run(scratch: Path) -> Iterator[str]:
    prose = Prose(Random(1))
    for work, events, batch, least in [
        ("Single durable appends, 500 B", 2_000, 1, 1.0),
        ("Batches of 1,000", 20_000, 1_000, 0.8),
    ]:
        texts = json.dumps([prose(500) for _ in range(events)])
        rates = medians(5, {who: partial(_rate, who, scratch, texts, batch) for who in ("ledger", *PEERS)})
        yield compared(work, rates["ledger"], "eventsourcing", rates["eventsourcing"], "/s", least=least)


def _rate(who: str, scratch: Path, texts: str, batch: int) -> float:
    python = sys.executable if who == "ledger" else peers.programs(who) / "python"
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        command = [python, "-P", Path(__file__).with_name("append_rounds.py"), who, folder, str(batch)]
        return float(subprocess.check_output(command, input=texts, text=True))
