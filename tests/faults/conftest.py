import os
from collections import Counter
from random import Random

import pytest

from faults.disks import may_mount, size_limit, small_disk
from faults.processes import SEGMENT_ENTRIES
from faults.sites import Site
from ledger.chain import segments
from support.claude_code import Agent

SEED = os.environ.get("FAULTS_SEED") or "1"
IN_FULL = bool(os.environ.get("FAULTS_IN_FULL"))
FULL_DISKS = [small_disk, size_limit] if may_mount() else [size_limit]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ENTRIES", SEGMENT_ENTRIES)


@pytest.fixture
def random(request):
    return Random(f"{SEED} {request.node.name}")


@pytest.fixture
def times():
    """How often to repeat a fault: `make faults` takes the second number."""
    return lambda quick, in_full: in_full if IN_FULL else quick


@pytest.fixture(params=FULL_DISKS if IN_FULL else FULL_DISKS[:1])
def disk(request):
    return request.param


@pytest.fixture(scope="session")
def database(postgres):
    """One for all sites, which take it over in turn."""
    os.chown(postgres.folder, -1, os.getegid())  # Root without its privileges must still reach the socket.
    postgres.folder.chmod(0o710)
    return postgres.new_database()


@pytest.fixture
def url(request):
    return request.getfixturevalue("database") if getattr(request, "param", None) == "postgresql" else None


@pytest.fixture
def new_site(url, request, tmp_path_factory):
    postgres = request.getfixturevalue("postgres") if url else None
    return lambda: Site(tmp_path_factory.mktemp("site"), url, postgres)


@pytest.fixture
def site(new_site):
    return new_site().fill()


@pytest.fixture
def tally(capsys):
    """Counts what the faults met, for `make faults` to print."""
    yield (counts := Counter())
    if IN_FULL:
        with capsys.disabled():
            print("\n   ", "; ".join(f"{what}: {counts[what]}" for what in sorted(counts)))


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    """Of sessions that delegate."""
    folder = tmp_path_factory.mktemp("logs") / ".claude/projects/shop"
    for number in range(5):
        session = Agent(folder)
        session.prompt(f"Mend part {number}.")
        child = session.spawn("Find the cause.")
        for step in range(15):
            child.result(child.call("Read", file_path=f"{step}.py"), Random(step).randbytes(500).hex())
        child.answer("Found it.")
        session.notify(child, "Found it.")
        session.answer("Mended.")
    return folder
