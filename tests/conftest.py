import gc
import os
import signal
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from ledger import Ledger
from ledger.chain.engine import Engine
from ledger.events import TaskRevised
from ledger.store import Log
from support import folders, forking, in_process, tiers
from support.command import Command
from support.postgres import Postgres, find_programs

SHARED = Path(__file__).parents[2] / "shared"


def pytest_configure():
    if not os.environ.get("FAULTS_IN_FULL"):
        folders.prefer_memory()
    # Most objects are those of the libraries, which a full collection searches in vain.
    gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


def pytest_itemcollected(item):
    url = item.callspec.params.get("url") if hasattr(item, "callspec") else None
    if url == "postgresql" or "postgres" in item.fixturenames:
        item.add_marker("postgresql")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with tiers.enforced(item):
        return (yield)


def pytest_sessionstart():
    # A shell starts a background job with SIGINT ignored, which every command under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_settings(tmp_path_factory):
    """Fixtures that several tests share are made before `private_home`, and must find no settings either."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LEDGER_SYSTEM_CONFIG", "VIBE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("settings")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_engine():
    """All ledgers in this process share an engine, which holds no events between two questions.

    Each new one would plan its statement again, which takes several times as long as a trace.
    """
    with closing(Engine()) as engine, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "ask", staticmethod(engine.ask))
        yield


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Unlike `mktemp`, this does not list all earlier folders to find a name."""
    parent, numbers = tmp_path_factory.mktemp("each"), count()

    def make(name):
        (folder := parent / f"{name}{next(numbers)}").mkdir(mode=0o700)
        return folder

    return make


@pytest.fixture(autouse=True)
def private_home(new_folder, monkeypatch):
    """No test may find the ledger, the logs or the settings of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("LEDGER_", "XDG_", "VIBE_", "CODEX_", "CLAUDE_", "GEMINI_", "OPENCODE_")):
            monkeypatch.delenv(name)
    home = new_folder("user")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LEDGER_SYSTEM_CONFIG", str(home / "etc"))
    return home


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs the recordings and vectors in ../shared"
        )
    return SHARED


@pytest.fixture
def home(new_folder):
    return new_folder("ledger") / "home"


@pytest.fixture(scope="session")
def postgres():
    if not (programs := find_programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL's server programs")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def url(request):
    """Of the log's database. None is SQLite; tests that are marked for both get PostgreSQL too."""
    on_postgres = getattr(request, "param", None) == "postgresql"
    return request.getfixturevalue("postgres").new_database() if on_postgres else None


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "url" in metafunc.fixturenames:
        metafunc.parametrize("url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def ledger(home, url):
    with Ledger.open(home, url=url) as opened:
        yield opened


@pytest.fixture
def cli(request, home, private_home, url):
    """Runs `ledger` on the same ledger as the `ledger` fixture."""
    run = in_process.run if tiers.of(request.node) in tiers.IN_PROCESS else forking.run
    return Command(home, private_home, url, run=run)


@pytest.fixture
def log(home, url):
    with closing(Log(home, url)) as opened:
        yield opened


@pytest.fixture
def grow():
    def append(log, count):
        log.append([TaskRevised(task="a", instructions="Work.") for _ in range(count)], writer="append")

    return append
