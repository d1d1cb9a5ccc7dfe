"""A long session in the browser: from the overview to its turns, calls, entries, impact and cost."""

import pytest
from playwright.sync_api import expect

from support.events import answered, append, delegation, event, saw, told
from support.long_session import CALLS_A_TURN, NEW, TURNS, call, record_long_session
from support.pages import judge, overflows, press
from support.tampering import erase
from support.task_view import dangling_links


@pytest.fixture(scope="module", autouse=True)
def positions(site_ledger):
    started = event("task.started", "notes", project="/code/notes", time="2026-02-20T10:00:00Z")
    append(site_ledger, started, told("notes", "Tidy the\nnotes.", time="2026-02-20T10:00:00Z"))
    return record_long_session(site_ledger)


def listed(page):
    return page.locator(".sessions a.name").all_inner_texts()


def test_the_overview_shows_below_a_session_what_its_children_did(site, page):
    page.goto(site.url)
    assert listed(page)[-2:] == ["Repair the checkout", "Tidy the notes."]
    shop = page.locator(".sessions > li", has_text="Repair the checkout")
    for words in ("/code/shop", "2026-03-01 20:00 to 2026-03-03", "1 late answer without a verdict"):
        expect(shop).to_contain_text(words)
    expect(shop.get_by_role("link", name="call-outside-authority")).to_be_visible()
    page.get_by_label("Show").select_option("attention")
    press(page, "Filter")
    assert {"Repair the checkout", "Tidy the notes."} & set(listed(page)) == {"Repair the checkout"}


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("since=2026-03-03&until=2026-03-03", ["Repair the checkout"]),
        ("q=Do+step+1.&since=2026-03-03&until=2026-03-04", ["Repair the checkout"]),
        ("q=Do+step+1.&since=2026-03-04&until=2026-03-05", []),
        ("q=checkout", ["Repair the checkout"]),
        ("project=/code/notes", ["Tidy the notes."]),
    ],
)
def test_each_filter_is_met_by_any_part_of_a_session(site, page, query, titles):
    page.goto(f"{site.url}/?{query}")
    assert listed(page) == titles


def test_an_answer_that_may_be_late_is_listed_until_it_has_a_verdict(site, site_ledger, page):
    below = *delegation("unsure", "asked"), told("unsure", "Hush-hush."), answered("asked", "maybe")
    append(site_ledger, told("unsure", "Be unsure."), *below, saw("unsure", "maybe"))
    erase(site_ledger, "Hush-hush.")
    page.goto(f"{site.url}/?show=maybe")
    assert listed(page) == ["Be unsure."]
    page.get_by_role("link", name="1 answer may be late").click()
    page.locator("#results a.name").click()
    judge(page, "Applicable", "It holds.")
    page.goto(f"{site.url}/?show=maybe")
    assert listed(page) == []


def test_a_hit_leads_to_its_call_on_a_later_page_of_turns(site, page):
    page.goto(f"{site.url}/?q=p12.19")
    page.locator(".hit a").click()
    expect(page.locator(":target .unfolded")).to_be_in_viewport()
    expect(page.locator(":target .key")).to_have_text(["pattern", "path", "-i"])


def test_findings_come_first_and_the_picture_opens_on_them(site, page):
    page.goto(f"{site.url}/tasks/shop")
    tops = [page.locator(part).bounding_box()["y"] for part in ("#findings", ".picture", "#turns")]
    assert tops == sorted(tops)
    expect(page.locator(".causes-found > li > .finding").first).to_contain_text("in dev, Part 11")
    expect(page.locator(".names li")).to_have_text(["main top task", f"dev {TURNS} times"])
    page.locator(".legend").scroll_into_view_if_needed()
    expect(page.locator(".picture .tag.late")).to_be_in_viewport()
    expect(page.locator(".purpose", has_text="Part 11")).to_be_in_viewport()
    page.wait_for_function("document.getAnimations().length == 0")
    assert page.locator(".scroll").evaluate("it => { it.scrollTo(0, 0); return it.scrollLeft }") == 0


def test_the_call_that_broke_a_limit_is_marked_and_shows_its_edit(site, page):
    page.goto(f"{site.url}/tasks/shop")
    page.locator(".finding", has_text="call-outside-authority").get_by_role("link", name="Show").click()
    marked = page.locator(".call:target")
    expect(marked.locator(".flag.high").first).to_have_text("call-outside-authority")
    lines = marked.locator(".line-of-code").evaluate_all("all => all.map(it => [it.tagName, it.innerText])")
    assert lines == [["SPAN", "func a() {"], ["DEL", "\treturn 1"], ["INS", "\treturn 2"], ["SPAN", "}"]]
    for words in ("file_path", "replace_all", "old_string and new_string", "Saved\ta.go"):
        assert words in marked.inner_text()


def test_the_pages_of_turns_hold_every_call_and_answer_once_and_fit_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{site.url}/tasks/shop")
    calls, answers = [], []
    for last in (False, True):
        calls += page.locator(".turn > .steps > .call .subject").all_inner_texts()
        answers += page.locator(".child .answer .recorded").all_inner_texts()
        assert (dangling_links(page), overflows(page)) == ([], False)
        if not last:
            with page.expect_navigation():
                page.locator("[rel=next]").first.click()
    turns = range(1, TURNS + 1)
    assert calls == [f"p{turn}.{index}" for turn in turns for index in range(CALLS_A_TURN)]
    assert answers == [f"Part {turn} is fine." for turn in turns]


def test_a_turn_too_long_for_a_page_continues_and_a_busy_child_has_its_own(site, site_ledger, page):
    def counting(task):
        return (event("tool.called", task, tool="count", arguments=number) for number in range(200))

    spawn = event("task.spawned", "long", child="busy")
    append(site_ledger, told("long"), *counting("long"), spawn, told("busy"), *counting("busy"))
    page.goto(f"{site.url}/tasks/long?page=9")
    expect(page.locator(".turn h3")).to_contain_text("Turn 1, continued")
    expect(page.locator(".call .subject")).to_have_text([str(number) for number in range(149, 200)])
    page.get_by_role("link", name="200 tool calls, on its own page").click()
    expect(page.locator(".call")).to_have_count(149)


def test_a_picture_in_parts_opens_on_the_part_with_the_late_answer(site, site_ledger, page):
    children = (each for number in range(30) for each in delegation("wide", f"w{number}"))
    append(site_ledger, told("wide"), *children, told("wide", "Stop."), answered("w15"), saw("wide"))
    page.goto(f"{site.url}/tasks/wide")
    parts = page.get_by_label("Parts of the picture")
    expect(parts.locator("[aria-current]")).to_contain_text("1 late")
    parts.get_by_role("link").last.click()
    expect(page.locator(".purpose").last).to_have_text("Be w29.")
    page.get_by_role("link", name="Find it in the picture").click()
    expect(page.locator(".picture .tag.late")).to_be_in_viewport()


def test_arguments_that_are_not_shown_say_why(site, site_ledger, page):
    secret, long = call("gaps", "secret", "cat", "a secret"), call("gaps", "large", "cat", "y" * 4_100)
    append(site_ledger, told("gaps"), *secret, *long, event("tool.called", "gaps", tool="cat"))
    erase(site_ledger, "a secret")
    page.goto(f"{site.url}/tasks/gaps")
    expect(page.locator(".call .unfolded")).to_contain_text(
        ["(erased)", "100 more characters", "(not captured)"]
    )
    page.locator(".call > details > summary").nth(1).click()
    page.get_by_role("link", name="show all").click()
    expect(page.locator(".call:target [open] .code").first).to_contain_text("y" * 4_100)


def test_an_entry_names_its_tool_and_agent_and_leads_on_in_its_task(site, page, positions):
    page.goto(f"{site.url}/entries/{positions['edit']}")
    assert NEW in page.inner_text("#payload")
    page.get_by_role("link", name="Next of its task").click()
    expect(page.locator(".heading")).to_contain_text(["tool.returned Edit Of dev dev11 “Part 11”"])
    page.get_by_role("link", name="Next of its task").click()
    assert page.url.endswith(f"/entries/{positions['answer11']}")


def test_impact_and_cost_are_a_click_away(site, page, positions):
    page.goto(f"{site.url}/tasks/shop?at={positions['edit']}")
    page.locator(".turn", has_text="Do step 11.").get_by_role("link", name="Impact").click()
    expect(page.locator("#under .reached").first).to_contain_text("a.go")
    page.get_by_role("link", name="Back to the turn").click()
    page.get_by_role("link", name="Cost").click()
    expect(page.locator("h1")).to_have_text(f"At least {TURNS}.00 US dollars")
    expect(page.locator("main")).to_contain_text("1.00 dollars went into answers that are late")
    expect(page.locator("main")).to_contain_text("Not priced: 1 task whose tokens are not recorded.")
