"""A service that records in the background. Stop and start its database, and it goes on serving.

LEDGER_URL=postgresql://… python examples/asyncio_service.py [SECONDS] [QUEUE_SIZE]
"""

import asyncio
import statistics
import sys
import time
from contextlib import contextmanager

from ledger import READ_ONLY, Ledger

REQUESTS_PER_SECOND = 100
EVENTS_PER_REQUEST = 10

costs: list[float] = []
lags: list[float] = []


@contextmanager
def timed():
    start = time.perf_counter()
    yield
    costs.append(time.perf_counter() - start)


async def handle(ledger: Ledger, question: str) -> None:
    with timed():
        lead = ledger.task("support", question, authority=READ_ONLY)
    async with lead:
        with timed():
            child = lead.spawn("searcher", f"Find an article for: {question}", context="fresh")
        await asyncio.sleep(0.01)  # The model thinks.
        with timed(), child.tool("search", {"query": question}, effect="read") as call:
            call.output = "Open Settings, then Billing. " * 16
        with timed():
            child.finish("See the article on billing.")


async def serve(ledger: Ledger, seconds: float) -> int:
    requests = int(seconds * REQUESTS_PER_SECOND)
    async with asyncio.TaskGroup() as group:
        for number in range(requests):
            group.create_task(handle(ledger, f"Where is invoice {number}?"))
            due = time.perf_counter() + 1 / REQUESTS_PER_SECOND
            await asyncio.sleep(1 / REQUESTS_PER_SECOND)
            lags.append(time.perf_counter() - due)
    return requests


def main(seconds: float = 2, queue_size: float = 10_000) -> None:
    with Ledger.open(background=True, queue_size=int(queue_size)) as ledger:
        served = asyncio.run(serve(ledger, seconds))
        print(f"Served {served} requests, with {served * EVENTS_PER_REQUEST} events.", flush=True)
        is_stored = ledger.flush(timeout=60)
    for name, times in [("A call to the recorder", costs), ("The loop's lag", lags)]:
        median, p99 = (1000 * statistics.quantiles(times, n=100)[index] for index in (49, 98))
        print(f"{name}: median {median:.2f} ms, p99 {p99:.2f} ms, at most {1000 * max(times):.1f} ms.")
    print("Each event is stored or counted as dropped." if is_stored else "The log is still away.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
