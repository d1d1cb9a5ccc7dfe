import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from ledger import Ledger
from support.command import Command
from support.server import serving

_NO_BACKGROUND_TRAFFIC = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: while Playwright runs its event loop, `asyncio.run` fails in other tests."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_NO_BACKGROUND_TRAFFIC)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A tab with cookies of its own. The test fails if a page breaks its own content security policy."""
    messages = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("console", lambda message: messages.append(message.text))
        yield tab
    assert not [message for message in messages if "Content Security Policy" in message]


@pytest.fixture(scope="module")
def site_cli(tmp_path_factory):
    return Command(tmp_path_factory.mktemp("site") / "home", tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def site(site_cli):
    """One server for all of a module's tests."""
    with serving(site_cli) as running:
        yield running


@pytest.fixture(scope="module")
def site_ledger(site):
    with Ledger.open(site.home) as opened:
        yield opened
