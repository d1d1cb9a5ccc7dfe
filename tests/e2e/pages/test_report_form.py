"""The report's form, on sessions that span days."""

from urllib.parse import quote

import pytest

from ledger import Ledger
from support.events import answered, append, delegation, event, saw, told
from support.pages import overflows, press
from support.server import serving
from support.tampering import rewriting, tamper


def record_sessions(ledger):
    """One session from the 2nd of March into the 3rd, with a late answer, and another on the 5th."""
    evening = (
        event("task.started", "night", runtime="codex", project="/work/shop"),
        told("night", "Use commas."),
        *delegation("night", "helper"),
        told("night", "Use tabs."),
        answered("helper"),
        saw("night"),
    )
    append(
        ledger,
        *(each | {"time": "2026-03-02T23:50:00Z"} for each in evening),
        event("tool.called", "night", tool="read", effect="read", time="2026-03-03T23:59:59.5Z"),
        event("task.started", "other", runtime="vibe", project="/work/shop-old", time="2026-03-05T00:00:00Z"),
        event("hold.placed", "night", reason="A dispute."),
    )


@pytest.fixture(scope="module")
def address(site):
    return f"{site.url}/report"


@pytest.fixture(scope="module", autouse=True)
def sessions(site_ledger):
    record_sessions(site_ledger)


def fact(page, name):
    return page.locator(f"dt:text-is('{name}') + dd").first.inner_text()


def test_plain_dates_give_whole_days_with_the_last_included(address, page):
    page.goto(address)
    assert "from 2026-03-02 to 2026-03-05" in page.inner_text("main")
    page.get_by_label("First day").fill("2026-03-03")
    page.get_by_label("Last day").fill("2026-03-03")
    press(page, "Open the report")
    assert fact(page, "Period") == "2026-03-03, the whole day in UTC"
    assert (fact(page, "Tasks"), fact(page, "Tool calls")) == ("1", "1")


def test_an_empty_form_gives_all_the_work_and_fits_a_phone(address, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(address)
    assert not overflows(page)
    press(page, "Open the report")
    assert fact(page, "Work on record") == "2026-03-02 23:50 to 2026-03-05 00:00 UTC"
    assert fact(page, "Integrity").startswith("Not verified.")
    assert not overflows(page)


def test_project_runtime_and_frameworks_are_chosen(address, page):
    page.goto(address)
    page.get_by_label("Project").select_option(label="/work/shop")
    page.get_by_label("Runtime").select_option("codex")
    page.get_by_label("SOC 2").check()
    page.get_by_label("EU AI Act").check()
    press(page, "Open the report")
    assert fact(page, "Tasks") == "2"
    assert page.inner_text("#summary .headline") == "1 open finding, of high severity."
    assert "CC8.1" in page.inner_text("#soc2") and page.is_visible("#eu-ai-act")


def test_a_reversed_period_keeps_what_was_typed(address, page):
    page.goto(address)
    page.get_by_label("First day").fill("2026-03-04")
    page.get_by_label("Last day").fill("2026-03-03")
    page.get_by_label("Project").select_option(label="/work/shop")
    page.get_by_label("SOC 2").check()
    assert press(page, "Download HTML").status == 400
    assert page.get_by_role("alert").inner_text().startswith("The period ends before it begins.")
    kept = [page.get_by_label(name).input_value() for name in ("First day", "Last day", "Project")]
    assert kept == ["2026-03-04", "2026-03-03", "/work/shop/"]
    assert page.get_by_label("SOC 2").is_checked()


@pytest.mark.parametrize("typed", ["2026-02-30", "2026", "2026-03-03T09:30", '"><b>soon'])
def test_a_bad_date_gets_a_plain_sentence(address, page, typed):
    assert page.goto(f"{address}?until={quote(typed)}&person=pat&project=sho").status == 400
    sentence = f"The last day, “{typed}”, is not a date. Write it like 2026-12-24."
    assert page.get_by_role("alert").inner_text() == sentence
    kept = [page.get_by_label(name).input_value() for name in ("Last day", "Person", "Project")]
    assert kept == [typed, "pat", "sho"]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("framework=pci", 404, "There is no framework"),
        ("task=nobody", 404, "nobody"),
        ("format=pdf", 400, "There is no format “pdf”."),
        ("full=very", 400, "true or false"),
    ],
)
def test_any_other_mistake_leads_back_to_the_form(address, page, query, status, words):
    assert page.goto(f"{address}?{query}").status == status
    assert words in page.get_by_role("alert").inner_text()


def test_an_address_with_the_apis_filters_downloads_the_document(site):
    saved = site.get("/report?since=2026-03-02T12:00:00Z&until=9999-12-31&task=helper&full=true")
    assert saved.headers["content-disposition"].endswith('.html"')
    assert "From 2026-03-02 12:00 UTC" in saved.text and "Use tabs." in saved.text


def test_the_report_follows_the_last_verification(cli, home, page):
    with Ledger.open(home) as ledger:
        record_sessions(ledger)
    with serving(cli) as server:

        def verify():
            server.post("/integrity", headers={"Origin": server.url})

        verify()
        page.goto(f"{server.url}/integrity")
        shown = page.inner_text("main")
        page.goto(f"{server.url}/report?format=page")
        assert fact(page, "Integrity").startswith("Agreed with itself.")
        assert fact(page, "Merkle root").split()[0] in shown

        tamper(home, rewriting(0, "codex", "codey"))
        verify()
        page.goto(f"{server.url}/report")
        assert "The ledger is damaged." in page.inner_text("main")
        press(page, "Open the report")
        for media in ("screen", "print"):
            page.emulate_media(media=media)
            assert page.get_by_role("alert").bounding_box()["y"] < 200
        assert "The ledger is damaged." in server.get("/report?format=markdown").text[:100]
        assert server.get("/report?format=json").json()["integrity"]["state"] == "damaged"
