import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_NO_BACKGROUND_TRAFFIC = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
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
