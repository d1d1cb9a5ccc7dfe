"""10,000 spans by OTLP, in 20 requests: how soon they can be read, how fast, and what they take on disk."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.measuring import amount, compared, medians, row
from benchmarks.servers import Ledger, MLflow, Phoenix, Server
from benchmarks.span_workload import SPANS_PER_TRACE, requests_for

PEERS = ["mlflow", "phoenix"]

_TRACES = 200
_SPANS = _TRACES * SPANS_PER_TRACE
_MOST_BYTES = 2_000


def run(scratch: Path) -> Iterator[str]:
    warm_up, (bodies, traces) = (requests_for(count, count, time.time_ns()) for count in (10, _TRACES))
    rates, sizes, fetches = {}, {}, {}
    with ExitStack() as running:
        for kind in (Ledger, MLflow, Phoenix):
            (folder := scratch / kind.name).mkdir()
            server = running.enter_context(kind(folder))
            _ingest(server, *warm_up)
            before = server.stored_bytes()
            rates[kind.name] = _SPANS / _ingest(server, bodies, traces)
            sizes[kind.name] = (server.stored_bytes() - before) / _SPANS
            paths = map(server.path_of, Random(1).sample(traces, 100))
            fetches[kind.name] = partial(_fetch, server, iter(list(paths)))
        times = medians(100, fetches)

    for rival, least, most in [("MLflow", 3.0, 0.5), ("Phoenix", None, None)]:
        yield compared("OTLP spans until traceable", rates["ledger"], rival, rates[rival], "/s", least=least)
        work = "One 50-span trace from the running server"
        yield compared(work, times["ledger"], rival, times[rival], " ms", most=most)
    against = ", ".join(f"{rival}: {amount(sizes[rival], ' B')}" for rival in ("MLflow", "Phoenix"))
    work, ours = f"Disk per span of {sum(map(len, bodies)) / _SPANS:.0f} B", sizes["ledger"]
    yield row(work, amount(ours, " B"), against, "", f"< {_MOST_BYTES:,} B", ours < _MOST_BYTES)


def _ingest(server: Server, bodies: list[bytes], traces: list[str]) -> float:
    """Until the last trace can be read whole. Phoenix acknowledges long before that."""
    start = time.perf_counter()
    for body in bodies:
        status, said = server.request("POST", "/v1/traces", body)
        if status != 200:
            raise SystemExit(f"{server.name} answered {status}: {said[:500]!r}")
    while (found := server.spans_at(server.path_of(traces[-1]))) != SPANS_PER_TRACE:
        if time.perf_counter() - start > 900:
            raise SystemExit(f"{server.name} shows {found} spans of the last trace")
        time.sleep(0.1)
    return time.perf_counter() - start


def _fetch(server: Server, paths: Iterator[str]) -> float:
    """Each trace is read once, so that no cache of answers can help."""
    start = time.perf_counter()
    if (found := server.spans_at(next(paths))) != SPANS_PER_TRACE:
        raise SystemExit(f"{server.name} shows {found} spans of a trace")
    return 1000 * (time.perf_counter() - start)
