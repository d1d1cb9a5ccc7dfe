import signal

import pytest

from faults.forks import (
    BATCHES,
    CHILDREN,
    fork_inside_a_transaction_and_die,
    fork_under_locks,
    fork_while_writing_and_die,
)
from faults.processes import Process
from faults.sites import Site
from support.waiting import eventually


@pytest.mark.both_databases
def test_writers_that_were_forked_amid_writes_outlive_their_parent(new_site, times, tally):
    for _ in range(times(1, 10)):
        site = new_site()
        parent = Process(site, fork_while_writing_and_die).wait()
        assert parent.status == -signal.SIGKILL
        eventually(lambda parent=parent: parent.stderr or parent.stdout.count("child") == CHILDREN * BATCHES)
        assert not parent.stderr
        site.settle()
        site.acknowledged.update(parent.stdout.split())
        assert len(site.check()) <= 1
        tally["batches acknowledged"] += len(site.acknowledged)


def test_a_forked_child_does_not_keep_its_dead_parents_transaction_open(tmp_path, database, postgres):
    parent = Process(Site(tmp_path, database, postgres), fork_inside_a_transaction_and_die).wait()
    eventually(lambda: parent.stderr or "batch-child" in parent.stdout)
    assert not parent.stderr


def test_a_forked_child_does_not_keep_the_locks_that_its_parent_gave_up(site):
    assert Process(site, fork_under_locks, site.home).wait().status == 0
