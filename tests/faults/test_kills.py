"""kill -9 at a random moment. The page cache outlives it, so this is no test of a power cut."""

import signal

import pytest

from faults.processes import Process
from faults.sites import PRIVATE
from faults.work import build_cache, erase, import_logs, refresh_model, write_batches
from ledger.readmodel import file

pytestmark = pytest.mark.both_databases


@pytest.fixture
def kills(random, times, tally):
    """Yields sites whose work was cut short. A kill that comes too late is counted apart, and made up for."""

    def each(prepare, *work):
        undisturbed = Process(prepare(), *work).wait()
        assert undisturbed.status == 0, undisturbed.stderr
        seconds, wanted = undisturbed.seconds, times(1, 25)
        while tally["kills"] < wanted:
            # Each kill has its own slice of the work, so that no part goes without.
            moment = seconds * (tally["kills"] + random.random()) / wanted
            process = Process(site := prepare(), *work).kill(after=moment)
            if process.status == -signal.SIGKILL:
                tally["kills"] += 1
                site.settle()
                yield site, process
            else:
                assert process.status == 0, process.stderr
                tally["too late"] += 1
                seconds = process.seconds

    return each


def test_a_killed_writer_leaves_what_was_acknowledged_and_no_half_batch(kills, new_site, tally):
    for site, writer in kills(new_site, write_batches, "killed", 30):
        site.acknowledged.update(writer.stdout.split())
        tally["batches acknowledged"] += len(site.acknowledged)
        site.check_writable()
        unacknowledged = site.check()
        assert len(unacknowledged) <= 1
        tally["stored, not yet acknowledged"] += len(unacknowledged)


def test_a_killed_import_is_completed_by_the_next(kills, new_site, logs, tally):
    whole = new_site().import_all(logs)
    for site, _ in kills(lambda: new_site().fill(), import_logs, logs):
        site.check()
        stored = len(site.imported())
        tally["all stored" if stored == len(whole) else "part stored" if stored else "none stored"] += 1
        assert site.import_all(logs) == whole, "the import differs from an undisturbed one"
        site.check()


def test_a_killed_builder_leaves_a_cache_that_misleads_nobody(kills, new_site, tally):
    for site, _ in kills(lambda: new_site().fill(batches=25), build_cache):
        left = [path.suffix for path in site.home.glob("cache/*")]
        tally["a draft left" if "" in left else "segments left" if left else "nothing left"] += 1
        site.check()
        site.check_cache()
        assert {path.suffix for path in site.home.glob("cache/*")} == {".parquet"}


def test_a_killed_refresh_leaves_a_read_model_that_misleads_nobody(kills, new_site, tally):
    for site, _ in kills(lambda: new_site().fill(batches=25), refresh_model):
        tally["sealed" if all(map(file.is_sealed, file.all_in(site.home))) else "half written"] += 1
        site.check()
        site.check_model()
        site.check()


def test_a_killed_erasure_is_all_or_nothing_and_can_be_completed(kills, new_site, tally):
    def with_cache():
        site = new_site().fill()
        site.cached()
        site.check_model()
        assert {path.parent.name == "cache" for path in site.files_with_private_text()} == {True, False}
        return site

    for site, _ in kills(with_cache, erase, PRIVATE):
        tally[site.complete_erasure()] += 1
        site.check()
