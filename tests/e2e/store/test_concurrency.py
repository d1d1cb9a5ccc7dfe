import multiprocessing
import os
from collections import Counter

import pytest

from ledger import Ledger
from ledger.proofs.merkle import Frontier, hash_leaf
from ledger.store import Log

# Forking a process that has threads is what is being tested.
pytestmark = [pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"), pytest.mark.both_databases]
forking = multiprocessing.get_context("fork")


def in_processes(count, work, meanwhile=lambda: None):
    start = forking.Barrier(count)
    processes = [forking.Process(target=lambda n=n: (start.wait(), work(n))) for n in range(count)]
    for process in processes:
        process.start()
    meanwhile()
    while any(process.is_alive() for process in processes):
        meanwhile()
    assert [process.exitcode for process in processes] == [0] * count


def assert_whole(home, url):
    with Log(home, url).snapshot() as snapshot:
        tree, numbers = Frontier(), Counter()
        for record in snapshot.records():
            numbers[record.entry["task"]] += 1
            assert (record.position, record.entry["number"]) == (tree.size, numbers[record.entry["task"]])
            tree.add(hash_leaf(record.canonical))
        assert tree.root() == snapshot.frontier().root()


def test_ten_processes_append_to_one_task_while_another_traces(ledger, home, url):
    lead = ledger.task("lead", "Work.")
    seen = []

    def write(writer):
        with Ledger.open(home, url=url) as own:
            task = own.resume(lead.handover())
            for number in range(40):
                with task.tool("count", [writer, number]):
                    pass

    in_processes(10, write, meanwhile=lambda: seen.append(len(ledger.trace(lead).tool_calls)))

    calls = ledger.trace(lead).tool_calls
    assert sorted(call.arguments for call in calls) == [[w, n] for w in range(10) for n in range(40)]
    assert {call.outcome for call in calls} == {"ok"}
    assert seen == sorted(seen)
    assert_whole(home, url)


def test_ten_processes_create_the_ledger_at_once(home, url):
    in_processes(10, lambda number: Ledger.open(home, url=url).task(f"agent{number}", "Work."))
    assert len(Ledger.open(home, url=url).tasks()) == 10
    assert_whole(home, url)


def test_a_forked_child_goes_on_with_the_inherited_handle_after_the_parent_closed(ledger, home, url):
    lead = ledger.task("lead", "Work.")
    ledger.trace(lead)
    wrote, closed = forking.Event(), forking.Event()

    def child():
        lead.revise("Before the parent closes.")
        wrote.set()
        closed.wait(30)
        lead.accept(lead.spawn("helper", "Help.", context="fresh").finish("Done."))
        os._exit(0)  # No clean-up: what was acknowledged must be on disk already.

    in_processes(1, lambda _: child(), meanwhile=lambda: (wrote.wait(30), ledger.close(), closed.set()))
    assert Ledger.open(home, url=url).trace(lead).children[0].results[0].accepted_position is not None
    assert_whole(home, url)
