import pytest

from ledger import InvalidSettings
from ledger.server.pages.dashboard import dashboard
from ledger_cli.session import log
from support.events import append, event, told
from support.pages import late_result, press
from support.server import serving
from support.tampering import erase, rewriting, tamper


def test_the_first_page_tells_the_truth_from_empty_to_damaged(cli, ledger, page):
    with serving(cli) as server:
        page.goto(server.url)
        assert page.inner_text("h1") == "This ledger is empty"
        assert page.inner_text("#ledger") == str(ledger.home)
        assert f"ledger import --home {ledger.home}\n" in page.inner_text("main")
        assert f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}\n" in page.inner_text("main")

        append(ledger, told("lead"), told("lead"))
        page.reload()
        assert "Not verified" in page.inner_text("#integrity")
        press(page, "Verify now")
        assert "not checked" in page.locator("li", has_text="Kept checkpoints").inner_text()
        append(ledger, told("lead"))
        page.reload()
        assert "with 2 entries. Not checked: the 1 appended since." in page.inner_text("main")

        tamper(ledger.home, rewriting(1, "recorded", "recordex"))
        press(page, "Verify again")
        assert page.inner_text(".state").startswith("Damaged")


def test_damage_that_a_request_met_outweighs_an_earlier_verification(cli, ledger, page):
    append(ledger, told("lead"), told("other"))
    with serving(cli) as server:
        page.goto(f"{server.url}/integrity")
        press(page, "Verify now")
        tamper(ledger.home, "UPDATE entry SET canonical = CAST('{}' AS BLOB) WHERE position = 1")
        server.get("/entries/1")
        page.reload()
        assert "entry 1 is damaged" in page.inner_text("#damage")
        assert page.inner_text(".state") == "Not verified"
        page.goto(f"{server.url}/entries/0")
        assert "The ledger is damaged" in page.inner_text("#damage")


def test_the_dashboard_follows_the_log_the_policy_and_its_rules(ledger, home):
    late_result(ledger, "lead")
    with log(home) as opened:
        assert dashboard(opened, ledger._engine).waiting[0].text == "Done."

        erase(ledger, "Done.")
        assert dashboard(opened, ledger._engine).waiting[0].text is None

        (home / "policy.toml").write_text('[rules.own]\nfile = "own.sql"')
        (home / "own.sql").write_text("SELECT task, [0] AS entries FROM tasks")
        assert dashboard(opened, ledger._engine).rules["own"].open == 2

        (home / "own.sql").write_text("-- severity: grave")
        with pytest.raises(InvalidSettings, match="grave"):
            dashboard(opened, ledger._engine)


def test_an_entry_says_that_it_was_erased_or_retracted(site, site_ledger):
    retraction = event("event.retracted", "gone", event="mistake", reason="Wrong task.")
    secret, mistake, retraction = append(
        site_ledger, told("gone", "A secret."), told("gone", id="mistake"), retraction
    )
    assert "A secret." in site.get(f"/entries/{secret.position}").text
    erase(site_ledger, "A secret.")
    assert "The payload was erased." in site.get(f"/entries/{secret.position}").text
    assert f'Retracted</b> in <a href="/entries/{retraction.position}">' in (
        site.get(f"/entries/{mistake.position}").text
    )


def test_what_is_too_long_to_show_is_counted(site, site_ledger):
    (long,) = append(site_ledger, told("long", "word " * 40_002))
    assert "Not shown: 10 more characters" in site.get(f"/entries/{long.position}").text
    kept = site_ledger.task("lead", "Work.").evidence("line\n" * 5_003)
    assert "Not shown: 15 more characters" in site.get(f"/evidence/{kept.digest}").text


@pytest.mark.parametrize("content", [b"<svg onload='x()'/>", b"\xff\xfe<html>"])
def test_evidence_is_downloaded_unchanged_and_inert(site, site_ledger, content):
    kept = site_ledger.task("lead", "Work.").evidence(content)
    assert content not in site.get(f"/evidence/{kept.digest}").content
    saved = site.get(f"/evidence/{kept.digest}?download=true")
    assert saved.content == content
    assert saved.headers["content-type"] == "application/octet-stream"
    assert saved.headers["content-disposition"].startswith("attachment;")
    assert saved.headers["x-content-type-options"] == "nosniff"


def test_the_bundle_verifies_and_the_report_is_a_file(site, site_ledger, site_cli, page, tmp_path):
    late_result(site_ledger, "a/b#c")
    bundle = site.post("/bundle/a%2Fb%23c", headers={"Origin": site.url})
    assert bundle.headers["content-disposition"] == 'attachment; filename="bundle-a_b_c.zip"'
    (tmp_path / "bundle.zip").write_bytes(bundle.content)
    assert site_cli.json("verify", tmp_path / "bundle.zip")["verified"]

    page.goto(f"{site.url}/report")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download HTML").click()
    assert "Use tabs." in download.value.path().read_text()
