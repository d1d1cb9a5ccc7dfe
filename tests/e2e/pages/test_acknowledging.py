"""Acknowledging many findings at once, changing an acknowledgement, and forms that are sent twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.events import answered, append
from support.pages import dropped, follow, late_result, press, status
from support.server import serving

SECRET = "ghp_" + "a1B2" * 9


def closed(ledger, task):
    return {each.finding: each.acknowledged_because for each in ledger.audit(task).acknowledged}


def confirm(page, reason="Known."):
    page.get_by_label("Reason").fill(reason)
    return press(page, "Acknowledge")


def change(page, action, reason):
    page.get_by_text("Correct or reopen").click()
    page.get_by_role("radio", name=action).check()
    page.get_by_label("Reason", exact=True).fill(reason)
    return press(page, "Record change")


def form_of(page):
    """The address and the fields that the page's form would send."""
    return page.locator("form.decision").evaluate(
        "form => [form.getAttribute('action'), [...new FormData(form)]]"
    )


def test_the_selected_findings_are_acknowledged_and_no_others(site, site_ledger, page):
    first, _, third = dropped(site_ledger, "ticked", 3)
    page.goto(f"{site.url}/review?task=ticked")
    press(page, "Acknowledge selected")
    assert page.inner_text("h1") == "Nothing to acknowledge"
    follow(page, "Back to the queue")
    for finding in (first, third):
        page.get_by_label(f"Select finding {finding}").check()
    press(page, "Acknowledge selected")
    confirm(page)
    assert "Your acknowledgement of 2 findings is recorded" in status(page)
    assert "task=ticked" in page.url
    assert closed(site_ledger, "ticked").keys() == {first, third}


def test_findings_with_one_cause_are_acknowledged_together(site, site_ledger, page):
    late_result(site_ledger, "caused")
    append(site_ledger, answered("caused", "built-on-it"))
    dropped(site_ledger, "caused")
    page.goto(f"{site.url}/review?task=caused&rule=late-result")
    follow(page, "Acknowledge the 2 findings with this cause")
    assert "1 late result without a verdict" in page.inner_text("#acknowledgement")
    confirm(page)
    rules = [each.rule for each in site_ledger.audit("caused").acknowledged]
    assert rules == ["late-result", "built-on-late-result"]


def test_all_of_a_rule_means_every_page_and_nothing_that_came_since(site, site_ledger, page):
    late_result(site_ledger, "many")
    counted = dropped(site_ledger, "many", 30)
    page.goto(f"{site.url}/review?task=many&rule=events-dropped")
    follow(page, "Acknowledge all 30")
    dropped(site_ledger, "many")
    confirm(page)
    assert closed(site_ledger, "many").keys() == set(counted)
    assert page.locator("#findings li").count() == 1


def test_somebody_elses_acknowledgement_stops_the_rest_until_it_is_sent_again(
    site, site_ledger, site_cli, page
):
    theirs, *ours = dropped(site_ledger, "shared", 3)
    page.goto(f"{site.url}/review/acknowledge?task=shared&rule=events-dropped&all=true")
    site_cli("acknowledge", theirs, "--reason", "Theirs.")
    dropped(site_ledger, "shared")
    assert confirm(page, "Ours.").status == 409
    assert "1 of the 3 findings changed" in page.get_by_role("alert").inner_text()
    assert closed(site_ledger, "shared") == {theirs: "Theirs."}
    press(page, "Acknowledge 2 findings")
    assert closed(site_ledger, "shared") == {theirs: "Theirs."} | dict.fromkeys(ours, "Ours.")


def test_an_acknowledgement_is_corrected_reopened_and_given_again(site, site_ledger, page):
    (finding,) = dropped(site_ledger, "wavering")
    page.goto(f"{site.url}/review/findings/{finding}")
    confirm(page, "The dsik.")
    change(page, "Correct", "The disk.")
    assert "Your correction is recorded" in status(page)
    assert closed(site_ledger, "wavering") == {finding: "The disk."}
    change(page, "Reopen", "It was not.")
    assert closed(site_ledger, "wavering") == {}
    confirm(page, "The dsik.")
    assert closed(site_ledger, "wavering") == {finding: "The dsik."}
    steps = [
        " ".join(row.split()).partition(" By ")[0] for row in page.locator("#history li").all_inner_texts()
    ]
    assert steps == [
        *("Acknowledged The dsik.", "Reopened It was not.", "Corrected The disk.", "Acknowledged The dsik.")
    ]


def test_a_reopening_that_the_page_did_not_show_is_not_overruled(site, site_ledger, site_cli, page):
    (finding,) = dropped(site_ledger, "disputed")
    page.goto(f"{site.url}/review/findings/{finding}")
    site_cli("acknowledge", finding, "--reason", "Known.")
    site_cli("acknowledge", finding, "--reopen", "--reason", "Not harmless.")
    assert confirm(page, "Harmless.").status == 409
    assert "Not harmless." in page.inner_text("#acknowledgement")
    assert closed(site_ledger, "disputed") == {}
    press(page, "Acknowledge")
    assert closed(site_ledger, "disputed") == {finding: "Harmless."}


@pytest.mark.parametrize(("what", "entries"), [("verdict", 1), ("finding", 1), ("reopening", 1), ("bulk", 2)])
def test_a_form_sent_twice_is_recorded_once_and_says_so(site, site_ledger, site_cli, page, what, entries):
    task = f"twice-{what}"
    position, (finding, _) = late_result(site_ledger, task), dropped(site_ledger, task, 2)
    paths = {
        "verdict": f"results/{position}",
        "bulk": f"acknowledge?task={task}&rule=events-dropped&all=true",
    }
    if what == "reopening":
        site_cli("acknowledge", finding, "--reason", "Known.")
    page.goto(f"{site.url}/review/{paths.get(what, f'findings/{finding}')}")
    if what == "reopening":
        page.get_by_text("Correct or reopen").click()
    if what in ("verdict", "reopening"):
        page.get_by_role("radio").last.check()
    page.get_by_label("Reason", exact=True).fill(f"It is redacted when stored: {SECRET}")
    address, fields = form_of(page)
    before = site_ledger.checkpoint().size

    assert site.post(address, fields, headers={"Origin": site.url}).status_code == 200
    with page.expect_navigation():
        page.locator("form.decision button").click()
    assert "is recorded in #" in status(page) and "recorded once" in status(page)
    other = site.post(address, [*fields, ("person", "Somebody else")], headers={"Origin": site.url})
    assert other.status_code == 409
    assert site_ledger.checkpoint().size == before + entries


def test_two_servers_record_a_double_click_once(site, site_ledger, site_cli, page):
    dropped(site_ledger, "raced", 20)
    page.goto(f"{site.url}/review/acknowledge?task=raced&rule=events-dropped&all=true")
    page.get_by_label("Reason").fill("Known.")
    (address, fields), before = form_of(page), site_ledger.checkpoint().size
    with serving(site_cli) as second, ThreadPoolExecutor() as pool:
        sent = pool.map(lambda to: to.post(address, fields, headers={"Origin": to.url}), [site, second] * 2)
        assert sorted("recorded once" in each.text for each in sent) == [False, True, True, True]
    assert site_ledger.checkpoint().size == before + 20


def test_a_name_that_is_too_long_is_refused_with_all_that_was_typed(site, site_ledger, page):
    dropped(site_ledger, "long-named")
    page.goto(f"{site.url}/review/acknowledge?task=long-named&all=true")
    page.get_by_label("Your name").fill("n" * 257)
    assert confirm(page, "A long argument.").status == 400
    assert (
        "a name may have up to 256 characters, and this one has 257" in page.get_by_role("alert").inner_text()
    )
    assert page.get_by_label("Reason").input_value() == "A long argument."
    assert closed(site_ledger, "long-named") == {}
