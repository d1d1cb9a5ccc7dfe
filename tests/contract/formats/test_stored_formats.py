"""What an earlier version stored opens, verifies and traces. The samples in these folders never change."""

import json
import shutil
from pathlib import Path

import pytest

from ledger.store.format import FORMAT
from support.postgres import execute


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request):
    return Path(__file__).with_name(str(request.param))


def as_far_as(said_then, said_now):
    """A later version may say more."""
    if isinstance(said_then, dict) and isinstance(said_now, dict):
        return {
            name: as_far_as(said_then[name], said_now[name]) for name in said_then.keys() & said_now.keys()
        }
    if isinstance(said_then, list) and isinstance(said_now, list) and len(said_then) == len(said_now):
        return list(map(as_far_as, said_then, said_now))
    return said_now


def trusted(sample):
    return "--key", (sample / "key").read_text().strip()


@pytest.mark.both_databases
def test_a_stored_ledger_opens_whole_and_goes_on(sample, cli, home, url):
    if url:
        execute(url, (sample / "postgresql.sql").read_text())
    else:
        home.mkdir()
        shutil.copy(sample / "ledger.db", home)
    for task, then in json.loads((sample / "traces.json").read_text()).items():
        assert as_far_as(then, cli.json("trace", task)) == then
    cli("reconcile", "reviewer", "superseded", "--reason", "Years later.")
    signed = int((sample / "checkpoint").read_text().splitlines()[1])
    assert cli.json("verify", "--checkpoint", sample / "checkpoint", *trusted(sample))["size"] == signed + 1


def test_a_stored_backup_and_bundle_verify(sample, cli):
    cli("restore", sample / "backup.zip", "--checkpoint", sample / "checkpoint", *trusted(sample))
    bundled = cli.json("trace", "reviewer", "--bundle", sample / "bundle.zip", *trusted(sample))
    assert bundled["results"][0]["late"] is True
