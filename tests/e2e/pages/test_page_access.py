import re

import pytest

from ledger.server import pages
from support.events import append, event, told
from support.pages import judge, late_result, press, verdict_on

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


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    return press(page, "Sign in")


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_every_page_needs_a_token_that_may_read(site, tokens, method, path):
    def status(token):
        return site.request(method, path, token, {"Origin": site.url}).status_code

    assert [status(None), status("ldg_unknown"), status(tokens["write"])] == [401, 401, 403]


@pytest.mark.parametrize("path", ["/review/results/0", "/review/findings/0", "/bundle/0"])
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


def test_revoking_ends_a_session_and_leaves_what_was_typed(site, site_ledger, site_cli, page):
    token = create(site_cli, "brief", "review")
    page.goto(f"{site.url}/review/results/{late_result(site_ledger, 'revoked')}")
    sign_in(page, token)
    site_cli("token", "revoke", "brief")
    assert judge(page, "Applicable", "A long argument.").status == 401
    assert page.get_by_label("What you wrote").input_value() == "A long argument."
    assert verdict_on(site_ledger, "revoked") is None


@pytest.mark.parametrize("back", ["//localhost:1", "/\\localhost:1", "http://localhost:1", "/\t/localhost:1"])
def test_signing_in_never_leads_to_another_site(site, tokens, back):
    form = {"token": tokens["read"], "back": back}
    response = site.post("/login", form, headers={"Origin": site.url}, allow_redirects=False)
    assert response.headers["location"] == "/"
