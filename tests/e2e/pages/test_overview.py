from collections import Counter

import pytest

from support.events import append, told
from support.pages import judge, overflows, press


@pytest.fixture(scope="module", autouse=True)
def imported(shared, site_cli, site):
    site_cli("import", *(shared / "corpus" / name for name in ("codex", "vibe")))


def listed(page):
    links = page.locator(".sessions a.name").evaluate_all("links => links.map(link => link.pathname)")
    return [link.removeprefix("/tasks/") for link in links]


def top_of(ledger, task):
    return [task, *ledger.trace(task).revisions_above][-1]


def test_the_overview_counts_what_the_audit_finds(site, page):
    findings, tasks = (site.get(f"/api/v1/{name}").json() for name in ("findings", "tasks"))
    found = Counter(finding["severity"] for finding in findings["findings"])
    page.goto(site.url)
    counts = [int(text) for text in page.locator(".severities b").all_inner_texts()]
    assert counts == [found[severity] for severity in ("high", "medium", "low", "info")]
    assert int(page.inner_text("#late h2 span")) == sum(task["unreconciled"] for task in tasks) > 3
    delegations = page.locator("#activity .value").all_text_contents()
    assert sum(map(int, delegations)) == sum(task["parent"] is not None for task in tasks)


def test_the_pages_of_the_list_hold_every_session_once(site, site_ledger, page):
    append(site_ledger, *(told(f"idle{number}") for number in range(25)))
    page.goto(site.url)
    seen = listed(page)
    while (following := page.get_by_role("link", name="Next", exact=True)).count():
        following.click()
        seen += listed(page)
    assert "page=2" in page.url
    assert sorted(seen) == sorted(task.task for task in site_ledger.tasks() if not task.parent)


def test_the_queue_leads_through_the_late_results_to_the_findings(site, page):
    page.goto(f"{site.url}/review")
    queued = page.locator("a.name").evaluate_all("links => links.map(link => link.pathname)")
    results = [path for path in queued if path.startswith("/review/results/")]
    steps = [f"/review/next?after={path.rpartition('/')[2]}" for path in results]
    reached = [site.get(step, allow_redirects=False).headers["location"] for step in ("/review/next", *steps)]
    assert reached == queued[: len(results) + 1]


def test_filters_combine_and_stay_in_the_address(site, site_ledger, page):
    page.goto(site.url)
    page.get_by_label("Runtime").select_option("vibe")
    page.get_by_label("Show").select_option("late")
    press(page, "Filter")
    page.reload()
    late = site_ledger.tasks(runtime="vibe", late=True)
    assert set(listed(page)) == {top_of(site_ledger, task.task) for task in late} != set()


def test_a_search_finds_words_that_were_said_later(site, site_cli, site_ledger, page):
    page.goto(f"{site.url}/?q=semicolon")
    hits = site_cli.json("search", "semicolon")["hits"]
    assert set(listed(page)) == {top_of(site_ledger, hit["task"]) for hit in hits}
    assert "Change: the input is semicolon-separated." in page.inner_text(".sessions")


def test_an_imported_entry_leads_to_its_original(site, site_cli, page):
    position = site_cli.json("search", "Change: the input")["hits"][0]["position"]
    page.goto(f"{site.url}/entries/{position}")
    page.get_by_role("link", name="Original").click()
    assert page.inner_text(".original") == site_cli.json("show", position, "--original")["text"]


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("until=2001-01-01", "No session matches."),
        ("q=%22", "No session matches."),
        ("since=2002-01-01&until=2001-01-01", "ends before it begins"),
    ],
)
def test_an_empty_list_says_why(site, query, says):
    assert says in site.get(f"/?{query}").text


def test_an_imported_late_result_gets_its_verdict_on_a_phone(site, site_ledger, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(site.url)
    waiting = int(page.inner_text("#late h2 span"))
    assert not overflows(page)
    page.locator("#late a.name").first.click()
    assert not overflows(page)
    judge(page, "Needs revision", "It assumes commas.")
    page.get_by_role("status").get_by_role("link").click()
    assert page.inner_text("h1") == "result.reconciled"
    assert not overflows(page)
    assert sum(task.unreconciled for task in site_ledger.tasks()) == waiting - 1


def test_the_pages_follow_the_dark_scheme_but_not_on_paper(site, page):
    def ink(**media):
        page.emulate_media(**media)
        return page.evaluate("getComputedStyle(document.body).color")

    page.goto(f"{site.url}/integrity")
    assert ink(color_scheme="light") != ink(color_scheme="dark")
    assert ink(color_scheme="dark", media="print") == ink(color_scheme="light", media="screen")
