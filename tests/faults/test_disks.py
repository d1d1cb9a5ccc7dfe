import re
from functools import partial

import pytest

from faults.disks import modes, read_only
from faults.sites import ERASE, PRIVATE_ENTRIES

KIB = 1024
COUNT = ("query", "SELECT count(*) FROM events", "--json")


def assert_refused(done, cause):
    assert done.status == 2
    assert re.match(f"Error: .*{cause}", done.complaint), done.complaint


def test_appends_that_fill_the_disk_are_refused_whole(site, disk, random, times, tally):
    for attempt in range(times(1, 10)):
        names = [f"batch-{attempt}-{number}" for number in range(40)]
        full = partial(disk, site.home, random.randrange(200 * KIB) if attempt else 0)
        assert_refused(site.run("append", site.file_of(*names), fault=full), "disk (is|may be) full")
        assert not site.check()
        tally["refused"] += 1
    site.check_writable()
    site.check()


def test_an_import_that_fills_the_disk_is_completed_later(new_site, logs, disk, random, times, tally):
    whole = new_site().import_all(logs)
    for _ in range(times(1, 10)):
        site = new_site()
        site.check_writable()
        full = partial(disk, site.home, random.randrange(100 * KIB, 300 * KIB))
        assert_refused(site.run("import", logs, fault=full), "disk (is|may be) full")
        site.check()
        tally["part stored" if site.imported() else "none stored"] += 1
        assert site.import_all(logs) == whole
        site.check()


def test_an_erasure_that_fills_the_disk_says_how_far_it_came(new_site, disk, random, times, tally):
    for room in [36 * KIB, 256 * KIB, *(random.randrange(256 * KIB) for _ in range(times(0, 8)))]:
        site = new_site().fill()
        done = site.run(*ERASE, fault=partial(disk, site.home, room))
        assert_refused(done, "disk (is|may be) full")
        assert ("`ledger erase --finish`" in done.complaint) == (not site.private_entries())
        site.check()
        tally[site.complete_erasure()] += 1
    assert tally.keys() >= {"begun, not recorded", "recorded, files not clean"}


@pytest.mark.both_databases
def test_a_question_is_answered_without_room_for_the_cache(site, disk):
    answer = site.succeed(*COUNT, fault=partial(disk, site.home, 0 if site.url else 36 * KIB))
    assert str(len(site.records())) in answer.stdout
    kept = len([*site.home.glob("cache/*")])
    site.check_cache()
    assert kept < len([*site.home.glob("cache/*")])
    site.check()


def test_a_read_only_folder_is_named_as_the_cause_and_is_no_damage(site, logs):
    before = site.records()
    for command in (("append", site.file_of("batch-new")), ("import", logs), ERASE, COUNT, ("verify",)):
        assert_refused(site.run(*command, fault=partial(read_only, site.home)), "folder is read-only")
    assert site.records() == before
    site.check_writable()
    site.check()


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_with_postgresql_a_read_only_folder_stops_only_erasure(site):
    site.cached()
    fault = partial(read_only, site.home)
    site.succeed("append", site.file_of("batch-new"), fault=fault)
    site.acknowledged.add("batch-new")
    assert str(len(site.records())) in site.succeed(*COUNT, fault=fault).stdout
    site.succeed("verify", fault=fault)
    assert_refused(site.run(*ERASE, fault=fault), "Permission denied")
    assert site.private_entries() == PRIVATE_ENTRIES
    site.check()


@pytest.mark.parametrize("mode", [0o500, 0o000], ids=["read-only", "unreadable"])
def test_an_erasure_that_cannot_delete_the_cache_is_refused(site, mode):
    """As after `sudo ledger tasks`."""
    site.cached()
    fault = partial(modes, {site.home / "cache": mode})
    assert_refused(site.run(*ERASE, fault=fault), "cannot delete the cache .* Permission denied")
    assert site.complete_erasure() == "begun, not recorded"
    site.check()
