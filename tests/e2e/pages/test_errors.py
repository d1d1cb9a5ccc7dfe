"""What a page says when it cannot do what was asked."""

from typing import Annotated, Literal

import pytest
from fastapi import Query
from fastapi.testclient import TestClient

from ledger.server.app import create_app
from support.events import append, told
from support.pages import follow, press
from support.server import serving
from support.tampering import tamper

AS_BROWSER = {"Accept": "text/html"}


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/nowhere", 404, "There is nothing at “/nowhere”."),
        ("/entries/-1", 404, "There is no entry -1"),
        (f"/entries/{10**30}", 404, "There is no entry 1000"),
        ("/entries/abc", 400, "In the address, “position” must be a whole number, not “abc”."),
        ("/evidence/sha256:%00", 404, "The evidence store has nothing"),
        ("/evidence/x?download=please", 400, "“download” must be true or false, not “please”."),
        ("/review/results/0", 404, "not a result"),
        ("/review/results/-1", 404, "There is no entry -1"),
        ("/review/findings/none", 404, "There is no finding"),
        ("/review?task=nobody", 404, "id begins with"),
        ("/review?severity=x", 400, "“severity” must be info, low, medium or high, not “x”."),
        ("/review?results_page=0", 400, "“results_page” must be 1 or more, not “0”."),
        ("/review/next?after=x", 400, "“after” must be a place in the queue, not “x”."),
        ("/?page=0", 400, "“page” must be 1 or more, not “0”."),
        ("/?since=yesterday", 400, "“since” must be a date, such as 2026-01-31, not “yesterday”."),
        ("/bundle/nobody", 404, "id begins with"),
        ("/logout", 405, "“/logout” only takes what a form or a program sends"),
    ],
)
def test_a_bad_address_gets_a_page_with_the_cause(site, site_ledger, path, status, cause):
    append(site_ledger, told("any", id="any", time=None))
    response = site.get(path, headers=AS_BROWSER)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert cause in response.text


def test_a_program_gets_the_same_words(site):
    assert site.get("/api/v1/tasks?limit=0&since=2026-01-01").json()["error"] == (
        "In the address, “since” must be a time with its zone, such as 2026-01-31T09:00:00Z,"
        " not “2026-01-01”. In the address, “limit” must be 1 or more, not “0”."
    )
    refused = site.request("DELETE", "/api/v1/tasks")
    assert (refused.status_code, refused.headers["allow"]) == (405, "GET")
    assert refused.json()["error"] == "“/api/v1/tasks” does not take a DELETE request"


def test_a_new_route_gets_plain_words_for_its_parameters_and_its_bugs():
    app = create_app(None, None)

    @app.get("/new")
    def new(kind: Literal["a", "b"] | Literal[""], name: Annotated[str, Query(max_length=3)] = ""):
        raise KeyError("an inner detail")

    client = TestClient(app, raise_server_exceptions=False, headers=AS_BROWSER)
    assert "“kind” is missing." in client.get("/new").text
    assert "“kind” must be a or b, not “c”." in client.get("/new?kind=c").text
    assert "“name” must be at most 3 characters long" in client.get("/new?kind=a&name=long").text
    failed = client.get("/new?kind=a")
    assert (failed.status_code, "a fault in ledger itself" in failed.text) == (500, True)
    assert "inner detail" not in failed.text


def test_damage_is_called_damage_on_a_page_and_programs_still_retry(cli, ledger, page):
    append(ledger, told("lead"), told("lead"))
    tamper(ledger.home, "UPDATE entry SET canonical = CAST('{}' AS BLOB) WHERE position = 1")
    with serving(cli) as server:
        for path in ("/", "/review", "/tasks/lead", "/entries/1"):
            response = page.goto(server.url + path)
            assert (response.status, page.inner_text("h1")) == (500, "The ledger is damaged"), path
            assert "Entry 1 is damaged" in page.get_by_role("alert").inner_text()
            assert "retry-after" not in response.headers
        follow(page, "Verify the ledger")
        press(page, "Verify now")
        assert "ledger restore" in page.inner_text("main")

        asked = server.get("/api/v1/findings")
        tamper(ledger.home, "UPDATE head SET frontier = x''")
        span = {"traceId": "1" * 32, "spanId": "2" * 16, "name": "invoke_agent lead"}
        span["attributes"] = [{"key": "gen_ai.operation.name", "value": {"stringValue": "invoke_agent"}}]
        exported = server.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
        assert {(each.status_code, each.headers["retry-after"]) for each in (asked, exported)} == {(503, "1")}


def test_a_faulty_policy_is_not_called_damage(cli, ledger, page):
    append(ledger, told("lead"))
    with serving(cli) as server:
        (ledger.home / "policy.toml").write_text("[limits")
        page.goto(f"{server.url}/review")
        assert page.inner_text("h1") == "The ledger's settings have a mistake"
        assert "policy.toml" in page.get_by_role("alert").inner_text()
