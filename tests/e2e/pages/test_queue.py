"""The queue: its lists, and the way through it."""

from support.events import answered, append, delegation, event, saw, told
from support.pages import dropped, follow, judge, late_result, press, status


def acknowledge(page, reason="Known."):
    page.get_by_label("Reason").fill(reason)
    press(page, "Acknowledge")


def go_on(page):
    follow(page, "Next in the queue")
    return page.url.partition("?")[0].rpartition("/")[2]


def test_next_keeps_the_filter_and_the_name_and_comes_back_to_what_was_skipped(site, site_ledger, page):
    late_result(site_ledger, "walked")
    dropped(site_ledger, "elsewhere")
    first, second, third = dropped(site_ledger, "walked", 3)
    page.goto(f"{site.url}/review?task=walked&rule=events-dropped")
    follow(page, "Start reviewing")
    assert first in page.url
    assert go_on(page) == second
    page.get_by_label("Your name").fill("Zoë; a=b")
    acknowledge(page)
    assert go_on(page) == third
    acknowledge(page)

    assert go_on(page) == first
    assert "end of the queue" in status(page)
    acknowledge(page)
    assert go_on(page) == "review"
    assert "Nothing is left to review under this filter" in status(page)
    assert [each.acknowledged_by for each in site_ledger.audit("walked").acknowledged] == ["Zoë; a=b"] * 3


def test_next_leads_through_the_results_of_a_task_and_on_to_its_findings(site, site_ledger, page):
    late_result(site_ledger, "other")
    first = late_result(site_ledger, "pair")
    second = append(site_ledger, answered("pair-child", "again"), saw("pair", "again"))[0].position
    page.goto(f"{site.url}/review?task=pair")
    assert page.locator("#results li").count() == 2
    follow(page, "Start reviewing")
    assert f"/results/{first}?task=pair" in page.url
    page.get_by_label("Your name").fill("Ada")
    judge(page, "Applicable", "Fine.")
    assert go_on(page) == str(second)
    assert page.get_by_label("Your name").input_value() == "Ada"
    go_on(page)
    assert (page.inner_text("h1"), page.url.endswith("?task=pair")) == ("late-result", True)


def test_a_verdict_given_from_a_finding_goes_on_from_that_finding(site, site_ledger, page):
    late_result(site_ledger, "detour")
    append(site_ledger, *(each for id in "xy" for each in (answered("detour-child", id), saw("detour", id))))
    _, second, third = (each for each in site_ledger.audit("detour").findings if each.rule == "late-result")
    page.goto(f"{site.url}/review/findings/{second.finding}?task=detour&rule=late-result")
    follow(page, "Judge #")
    judge(page, "Applicable", "Fine.")
    assert go_on(page) == third.finding


def test_results_that_may_be_late_are_listed_until_they_have_a_verdict(site, site_ledger, page):
    lost = event("events.dropped", "unsure", count=1, revisions=1)
    append(site_ledger, told("unsure"), *delegation("unsure", "helper"), lost)
    append(site_ledger, answered("helper", "perhaps", text="Perhaps."), saw("unsure", "perhaps"))
    page.goto(site.url)
    follow(page, "1 other result")
    assert page.url == f"{site.url}/review?results=maybe"
    (row,) = page.locator("#results li").all_inner_texts()
    assert "may be late" in row and "Perhaps." in row
    follow(page, "Start reviewing")
    judge(page, "Applicable", "Nothing changed.")
    go_on(page)
    assert "Nothing is left" in status(page)


def test_rows_name_their_session_by_its_title_or_first_instructions(site, site_ledger, page):
    late_result(site_ledger, "named")
    for words in ("Use commas.", "The CSV parser"):
        page.goto(f"{site.url}/review?task=named-child")
        assert {*page.locator(".rows .session").all_inner_texts()} == {f"Session “{words}”"}
        append(site_ledger, event("task.described", "named", title="The CSV parser"))


def test_an_acknowledgement_stays_listed_after_a_verdict(site, site_ledger, page):
    position = late_result(site_ledger, "settled")
    page.goto(f"{site.url}/review?task=settled&rule=late-result")
    follow(page, "late-result")
    acknowledge(page, "Only a draft.")
    site_ledger.reconcile(position, "superseded", reason="Tabs now.")

    page.goto(f"{site.url}/review?task=settled&state=acknowledged")
    assert "Only a draft." in page.inner_text("#findings")
    follow(page, "late-result")
    assert "Only a draft." in page.inner_text("#acknowledgement")
    assert f"result #{position} has a verdict: superseded" in page.inner_text("#gone")
