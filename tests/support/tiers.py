"""The folders of tests/ are tiers. The tests of the first three may start no process and no server."""

import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import urllib3  # noqa: F401 - As it loads, it binds a socket to learn whether there is IPv6.

IN_PROCESS = {"unit", "contract", "corpus"}

_TESTS = Path(__file__).parents[1]
_STARTS = {"os.fork", "os.posix_spawn", "os.system", "socket.bind", "subprocess.Popen"}
_enforcing = False


def of(item):
    return item.path.relative_to(_TESTS).parts[0]


def sampled(seeds, quick):
    """Parameters of which `make test-quick` takes the first few, and `make test` all."""
    more = pytest.mark.more_seeds
    return [pytest.param(seed, marks=[more] if place >= quick else []) for place, seed in enumerate(seeds)]


@contextmanager
def enforced(item):
    global _enforcing
    _enforcing = of(item) in IN_PROCESS and not item.get_closest_marker("postgresql")
    try:
        yield
    finally:
        _enforcing = False


def _refuse_to_start(event, _):
    if _enforcing and event in _STARTS:
        pytest.fail(f"a test that needs {event} belongs in tests/e2e")


sys.addaudithook(_refuse_to_start)
