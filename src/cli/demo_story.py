"""The demo's delegation. Two children work at once, and the requirement changes under them.

Plain functions stand in for the models. The threads, the tools and the ledger are real.
"""

import csv
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ledger import (
    READ_ONLY,
    READ_WRITE,
    Context,
    Contract,
    Envelope,
    LateResult,
    Ledger,
    Restatement,
    Result,
    Task,
    tool,
)

Narrator = Callable[[str, str], None]

_TIMEOUT_SECONDS = 60
_SAMPLES = ("tea,2", "jam,5", '"salt, fine",1')


def _parse(line: str) -> list[str]:
    """The code under review."""
    return line.split(",")


@tool(effect="read")
def try_parser(line: str) -> list[str]:
    return _parse(line)


@tool(effect="read")
def compare_with_csv(line: str) -> bool:
    return _parse(line) == next(csv.reader([line]))


def _review(task: Task) -> Envelope:
    fields = try_parser(_SAMPLES[0])
    return Envelope(
        assessment=f"Commas are handled: {_SAMPLES[0]} gives {len(fields)} fields.",
        checks=("one plain line",),
    )


def _test(task: Task) -> Envelope:
    passed = {line: compare_with_csv(line) for line in _SAMPLES}
    report = "\n".join(f"{'ok' if ok else 'FAILED'} {line}" for line, ok in passed.items())
    failures = [number for number, ok in enumerate(passed.values(), 1) if not ok]
    return Envelope(
        assessment=f"Quoted commas break the parser: {len(failures)} of {len(passed)} cases failed.",
        evidence=(task.evidence(report, name="test run", locator=f"line {failures[0]}"),),
    )


def play(ledger: Ledger, say: Narrator) -> tuple[Task, list[Task]]:
    """Record the demo's delegation, and return the lead and its children."""
    requirement = "Review the parser. The input is comma-separated."
    with ledger.task("lead", requirement, authority=READ_WRITE, project="demo") as lead:
        say("human", requirement)
        work = _delegate(lead)
        for child in work:
            say("lead", f"spawns {child.agent}: {child.instructions}")
        # All three threads wait twice: until the children are at work, and until the requirement changes.
        barrier = threading.Barrier(len(work) + 1, timeout=_TIMEOUT_SECONDS)

        def run(handover: str, job: Callable[[Task], Envelope]) -> Result:
            with ledger.resume(handover) as child:
                barrier.wait()
                envelope = job(child)
                barrier.wait()
                return child.finish(envelope)

        with ThreadPoolExecutor(len(work)) as threads:
            running = [threads.submit(run, child.handover(), job) for child, job in work.items()]
            barrier.wait()
            lead.revise("Change: the input is semicolon-separated.")
            say("human", f"{lead.instructions} (Both children are still working.)")
            barrier.wait()
            for child, future in zip(work, running, strict=True):
                _integrate(lead, child, future.result(), say)
    return lead, list(work)


def _delegate(lead: Task) -> dict[Task, Callable[[Task], Envelope]]:
    contract = Contract(format="envelope", max_bytes=2000)
    reviewer = lead.spawn(
        "reviewer",
        "Check the comma handling.",
        context=Context(
            choice="fresh", conversation_copied=False, files_shared=True, credentials_inherited=False
        ),
        authority=READ_ONLY,
        review=True,
        purpose="An independent review",
        acceptance="Says whether a plain line is split correctly",
        contract=contract,
    )
    tester = lead.spawn(
        "tester",
        "Test the edge cases of comma-separated input.",
        context=Context(
            choice="inherited", conversation_copied=True, files_shared=True, credentials_inherited=False
        ),
        authority=READ_ONLY,
        restatement=Restatement(goal="Find input that breaks the parser", allowed_actions=("read",)),
        purpose="Edge cases, building on the conversation so far",
        acceptance="Names each failing case",
        contract=contract,
    )
    return {reviewer: _review, tester: _test}


def _integrate(lead: Task, child: Task, result: Result, say: Narrator) -> None:
    say(child.agent, result.text)
    try:
        lead.accept(result)
    except LateResult:
        say("ledger", f"Caught before it was integrated: {child.agent}'s answer is late.")
    else:
        say("lead", "accepts it.")
