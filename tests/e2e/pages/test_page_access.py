import re

import pytest

from ledger.server import pages
from support.events import append, event, told
from support.pages import dropped, follow, judge, late_result, press, sign_in, verdict_on

ROUTES = [
    (method, re.sub(r"\{.*\}", "0", route.path))
    for part in pages.PARTS
    for route in part.router.routes
    for method in route.methods
]
GUARDED = [(method, path) for method, path in ROUTES if path not in ("/login", "/logout")]


@pytest.fixture(scope="module")
def tokens(site_cli, site):
    return {right: create(site_cli, f"to-{right}", right) for right in ("read", "write", "review")}


def create(cli, name, right):
    return cli("token", "create", name, right).stdout.strip()


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_every_page_needs_a_token_that_may_read(site, tokens, method, path):
    def status(token):
        return site.request(method, path, token, {"Origin": site.url}).status_code

    assert [status(None), status("ldg_unknown"), status(tokens["write"])] == [401, 401, 403]


@pytest.mark.parametrize(
    "path", ["/review/results/0", "/review/findings/0", "/review/acknowledge", "/bundle/0"]
)
def test_a_read_token_appends_nothing(site, tokens, path):
    response = site.post(path, token=tokens["read"])
    assert (response.status_code, "needs one that may review" in response.text) == (403, True)


@pytest.mark.parametrize("path", [path for method, path in ROUTES if method == "POST"])
def test_a_post_must_come_from_our_own_pages(site, tokens, path):
    foreign = {"Origin": "http://localhost:1"}, {"Origin": "null"}, {}
    for headers in (*foreign, {"Origin": site.url, "Sec-Fetch-Site": "same-site"}):
        response = site.post(path, {"token": tokens["review"]}, headers=headers)
        assert (response.status_code, "pages" in response.json()["error"]) == (403, True)


def test_another_site_cannot_use_a_reviewers_session(site, site_ledger, tokens, page):
    address = f"{site.url}/review/results/{late_result(site_ledger, 'lured')}"
    page.goto(address)
    sign_in(page, tokens["review"])
    form = (
        page.locator("form.decision")
        .evaluate("form => form.outerHTML")
        .replace("/review", f"{site.url}/review")
    )
    page.goto("about:blank")
    page.set_content(form)
    assert judge(page, "Applicable", "Trust me.").status == 403
    assert verdict_on(site_ledger, "lured") is None


def test_what_a_reviewer_records_carries_the_tokens_name(site, site_ledger, tokens, page):
    page.goto(f"{site.url}/review/results/{late_result(site_ledger, 'signed')}")
    assert sign_in(page, tokens["write"]).status == 403
    sign_in(page, tokens["review"])
    judge(page, "Superseded", "Tabs now.")
    append(site_ledger, told("lossy"), event("events.dropped", "lossy", count=3))
    page.goto(f"{site.url}/review?rule=events-dropped")
    page.get_by_role("link", name="events-dropped").click()
    page.get_by_label("Reason").fill("Known.")
    press(page, "Acknowledge")
    positions = verdict_on(site_ledger, "signed").position, int(page.inner_text(".given a")[1:])
    assert {site_ledger.entry(each)["entry"]["writer"] for each in positions} == {"browser@to-review"}


def test_a_reader_sees_no_form_and_signing_out_ends_the_session(site, site_ledger, tokens, page):
    page.goto(f"{site.url}/review/results/{late_result(site_ledger, 'watched')}")
    sign_in(page, tokens["read"])
    assert "only reads" in page.inner_text("#verdict")
    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"]
    assert tokens["read"] not in cookie["value"]
    kept = {cookie["name"]: cookie["value"]}
    assert site.get("/integrity", cookies=kept).status_code == 200
    press(page, "Sign out")
    assert site.get("/integrity", cookies=kept).status_code == 401


def test_a_reader_is_offered_no_button_that_would_refuse_them(site, site_ledger, site_cli, tokens, page):
    position, (still_open, closed) = (
        late_result(site_ledger, "looked-at"),
        dropped(site_ledger, "looked-at", 2),
    )
    site_cli("acknowledge", closed, "--reason", "Known.")
    page.goto(f"{site.url}/login")
    sign_in(page, tokens["read"])
    for path in (
        *("/review", "/review/acknowledge?all=true", f"/review/results/{position}", "/bundle/looked-at"),
        *(f"/review/findings/{still_open}", f"/review/findings/{closed}", "/tasks/looked-at"),
    ):
        assert page.goto(site.url + path).status == 200
        assert (
            page.locator("main form[method=post], main [action*=bundle], main [name=finding]").count() == 0
        ), path


def test_the_link_to_sign_in_as_a_reviewer_leads_back_with_the_filter(site, site_ledger, tokens, page):
    (finding,) = dropped(site_ledger, "upgraded")
    page.goto(address := f"{site.url}/review/findings/{finding}?rule=events-dropped&task=upgraded")
    sign_in(page, tokens["read"])
    follow(page, "sign in with a review token")
    sign_in(page, tokens["review"])
    assert page.url == address
    assert page.get_by_role("button", name="Acknowledge").is_visible()


def test_what_was_typed_outlasts_a_wrong_token_and_one_that_only_reads(site, site_ledger, tokens, page):
    findings = dropped(site_ledger, "patient", 2)
    page.goto(f"{site.url}/review/acknowledge?task=patient&rule=events-dropped&all=true")
    sign_in(page, tokens["review"])
    page.get_by_label("Reason").fill(reason := '\nTwo "lines",\n<b>&amp; more')
    page.context.clear_cookies()
    press(page, "Acknowledge 2 findings")
    sign_in(page, "ldg_wrong")
    sign_in(page, tokens["read"])
    assert page.get_by_label("What you wrote").input_value() == reason
    follow(page, "sign in with a review token")
    sign_in(page, tokens["review"])
    assert page.get_by_label("Reason").input_value() == reason
    assert site_ledger.audit("patient").acknowledged == []

    press(page, "Acknowledge 2 findings")
    assert [each.finding for each in site_ledger.audit("patient").acknowledged] == findings
    dropped(site_ledger, "patient")
    page.goto(f"{site.url}/review/acknowledge?task=patient&rule=events-dropped&all=true")
    assert page.get_by_label("Reason").input_value() == ""


def test_a_write_token_neither_reopens_a_finding_nor_closes_it_again(site, site_ledger, site_cli, tokens):
    (finding,) = dropped(site_ledger, "guarded")
    reopening = event("finding.reopened", "guarded", finding=finding, rule="events-dropped", reason="Mine.")
    assert site.post("/api/v1/events", json=[reopening], token=tokens["write"]).status_code == 403
    for options in ((), ("--reopen",)):
        site_cli("acknowledge", finding, *options, "--reason", "Looked.")
        before = site_ledger.audit("guarded")
        last = site_ledger.entry(site_cli.json("acknowledge", finding, "--history")[-1]["position"])["entry"]
        retraction = event("event.retracted", "guarded", event=last["id"], reason="Mine.")
        refused = site.post("/api/v1/events", json=[retraction], token=tokens["write"])
        assert (refused.status_code, f"cannot retract a {last['kind']}" in refused.text) == (400, True)
        assert site_ledger.audit("guarded") == before


def test_signing_in_after_a_revoked_token_returns_to_the_filled_form(
    site, site_ledger, site_cli, tokens, page
):
    token = create(site_cli, "brief", "review")
    page.goto(f"{site.url}/review/results/{late_result(site_ledger, 'revoked')}")
    sign_in(page, token)
    site_cli("token", "revoke", "brief")
    assert judge(page, "Applicable", "A long argument.").status == 401
    assert page.get_by_label("What you wrote").input_value() == "A long argument."

    sign_in(page, tokens["review"])
    assert page.get_by_label("Reason").input_value() == "A long argument."
    assert page.get_by_label("Applicable").is_checked()
    assert "not recorded yet" in page.inner_text("#verdict")
    assert verdict_on(site_ledger, "revoked") is None
    press(page, "Record verdict")
    assert verdict_on(site_ledger, "revoked").reason == "A long argument."


@pytest.mark.parametrize("back", ["//localhost:1", "/\\localhost:1", "http://localhost:1", "/\t/localhost:1"])
def test_signing_in_never_leads_to_another_site(site, tokens, back):
    form = {"token": tokens["read"], "back": back}
    response = site.post("/login", form, headers={"Origin": site.url}, allow_redirects=False)
    assert response.headers["location"] == "/"
