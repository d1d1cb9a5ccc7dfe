import pytest

from ledger_cli.demo_story import play
from support.events import append, event, told
from support.pages import judge, late_result, press, verdict_on


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if text in page.evaluate("document.activeElement.innerText || document.activeElement.value"):
            return
    pytest.fail(f"the keyboard does not reach {text!r}")


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_the_keyboard_leads_from_the_demos_overview_to_a_verdict(site, site_ledger, page):
    _, (_, tester) = play(site_ledger, lambda *_: None)
    page.goto(site.url)
    tab_to(page, "tester #")
    enter(page)
    assert "Change: the input is semicolon-separated." in page.inner_text(".missed")
    assert "Quoted commas break the parser" in page.inner_text("#answer")

    tab_to(page, "applicable")
    for key in ("ArrowDown", "ArrowDown", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("The separator changed.")
    tab_to(page, "Record verdict")
    enter(page)

    given = site_ledger.trace(tester).results[0].reconciliation
    assert (given.verdict, given.reason, given.revision) == ("superseded", "The separator changed.", 2)
    assert (given.author, given.person) == ("human", None)
    assert f"#{given.position}" in page.get_by_role("status").inner_text()

    enter(page)  # The link to the next in the queue has the focus.
    assert page.inner_text("h1") in ("A late answer from reviewer", "late-result")


def test_a_schedules_revision_is_not_called_an_agents(site, site_ledger, page):
    position = late_result(site_ledger, "scheduled")
    append(site_ledger, told("scheduled", "Check the prices.", author="schedule"))
    page.goto(f"{site.url}/review/results/{position}")
    assert "by a schedule" in page.inner_text("main")


def test_a_verdict_covers_only_the_revision_that_was_on_the_page(site, site_ledger, page):
    page.goto(f"{site.url}/review/results/{late_result(site_ledger, 'moving')}")
    append(site_ledger, told("moving", "Use pipes."))
    judge(page, "Applicable", "Tabs are handled too.")

    assert verdict_on(site_ledger, "moving").revision == 2
    assert "Newer instructions came" in page.get_by_role("alert").inner_text()
    assert "Use pipes." in page.locator("li", has_text="not covered by the verdict").inner_text()

    judge(page, "Superseded", "Pipes are not.")
    assert verdict_on(site_ledger, "moving").revision == 3
    assert page.get_by_role("alert").count() == 0


def test_a_verdict_does_not_replace_one_that_its_author_never_saw(site, site_ledger, page):
    position = late_result(site_ledger, "contested")
    site_ledger.reconcile(position, "applicable", reason="At first sight.")
    page.goto(f"{site.url}/review/results/{position}")
    site_ledger.reconcile(position, "applicable", reason="I ran it.")
    page.get_by_text("Give a new verdict").click()

    assert judge(page, "Needs revision", "\nOne <line>,\nand\tanother.").status == 409
    assert verdict_on(site_ledger, "contested").reason == "I ran it."
    assert "I ran it." in page.inner_text("#verdict")
    assert page.get_by_label("Reason").input_value() == "\nOne <line>,\nand\tanother."

    press(page, "Record verdict")
    assert verdict_on(site_ledger, "contested").verdict == "needs_revision"


@pytest.mark.parametrize(
    ("name", "fields", "status", "cause"),
    [
        ("blank", {"reason": " "}, 400, "give a reason"),
        ("undecided", {"verdict": ""}, 400, "choose a verdict"),
        ("odd", {"verdict": "fine"}, 400, "choose a verdict: applicable, needs revision or superseded"),
        ("wordy", {"reason": "x" * 10_001}, 400, "up to 10,000 characters, and this one has 10,001"),
        ("blind", {"seen": "other"}, 409, "instructions that your page did not show"),
    ],
)
def test_a_bad_verdict_is_refused_with_its_cause(site, site_ledger, name, fields, status, cause):
    position = late_result(site_ledger, name)
    seen = [f"{name}-2", site_ledger.trace(f"{name}-child").revisions[0].id]
    form = {"verdict": "applicable", "reason": "Checked.", "person": "second-user", "seen": seen} | fields
    response = site.post(f"/review/results/{position}", form, headers={"Origin": site.url})
    assert response.status_code == status
    assert cause in response.text
    assert 'value="second-user"' in response.text
    assert verdict_on(site_ledger, name) is None


def test_a_finding_is_acknowledged_with_a_reason(site, site_ledger, page):
    append(site_ledger, told("lossy"), event("events.dropped", "lossy", count=3))
    page.goto(f"{site.url}/review?rule=events-dropped")
    page.get_by_role("link", name="events-dropped").click()
    page.get_by_label("Reason").fill(" ")
    page.get_by_label("Your name").fill("first-user")
    assert press(page, "Acknowledge").status == 400

    page.get_by_label("Reason").fill("The disk was full.")
    press(page, "Acknowledge")
    closed = site_ledger.entry(int(page.inner_text(".given a")[1:]))
    assert (closed["entry"]["kind"], closed["entry"]["rule"]) == ("finding.acknowledged", "events-dropped")
    assert closed["payload"] == {"person": "first-user", "reason": "The disk was full."}

    again = site.post(page.url.removeprefix(site.url), {"reason": "Again."}, headers={"Origin": site.url})
    assert (again.status_code, "Again." in again.text) == (409, True)
    page.goto(f"{site.url}/review?state=acknowledged")
    assert "The disk was full." in page.inner_text("#findings")
