"""A team's set-up: PostgreSQL, tokens, and a proxy with TLS in front."""

import shlex
import zipfile

import pytest

from support.command import Command
from support.events import answered, append, delegation, saw, told
from support.pages import dropped, follow, judge, press, sign_in, status
from support.server import serving
from support.tls_proxy import tls_proxy


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def test_a_reviewer_signs_in_reviews_and_hands_on_a_bundle(cli, ledger, browser, tmp_path, private_home):
    first, change = (
        told("lead", time="2026-01-01T23:50:00Z"),
        told("lead", "Tabs.", time="2026-01-02T00:10:00Z"),
    )
    append(ledger, first, *delegation("lead", "child"), change, answered("child"), saw("lead"))
    findings, token = dropped(ledger, "lead", 2), cli("token", "create", "audit", "review").stdout.strip()
    with (
        serving(cli) as server,
        tls_proxy(server.url, tmp_path) as address,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        page = context.new_page()
        page.goto(f"{address}/review?task=lead")
        sign_in(page, token)
        assert page.url == f"{address}/review?task=lead"
        follow(page, "Start reviewing")
        page.get_by_label("Your name").fill("Ada")
        judge(page, "Superseded", "Tabs now.")
        assert "Your verdict is recorded" in status(page)
        assert [(each["secure"], each["httpOnly"]) for each in context.cookies()] == [(True, True)] * 2

        page.goto(f"{address}/review?rule=events-dropped")
        follow(page, "Acknowledge all 2")
        page.get_by_label("Reason").fill("The disk was full.")
        press(page, "Acknowledge 2 findings")
        assert page.url.startswith(f"{address}/review?rule=events-dropped")

        page.goto(f"{address}/tasks/lead")
        press(page, "Make a bundle")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download bundle").click()
        download.value.save_as(file := tmp_path / download.value.suggested_filename)
        commands = [shlex.split(line) for line in page.locator("#verify pre").all_inner_texts()]

    assert {each.finding: each.acknowledged_by for each in ledger.audit().acknowledged} == dict.fromkeys(
        findings, "Ada"
    )
    recipient = Command(tmp_path / "no-ledger", private_home)
    verify, trace = ([file if word == file.name else word for word in words[1:]] for words in commands)
    assert recipient.json(*verify).items() >= {"verified": True, "signer_verified": True}.items()
    assert "Tabs now." in recipient(*trace).stdout
    with zipfile.ZipFile(file) as bundle:
        assert b"ledger verify FILE.zip --key KEY" in bundle.read("readme.txt")
