"""What the tests of the pages do again and again."""

from ledger.ids import new_task_id
from support.events import answered, append, delegation, event, saw, told


def late_result(ledger, lead):
    """Returns its position."""
    child, result = f"{lead}-child", f"{lead}-result"
    first, change = told(lead, "Use commas.", id=f"{lead}-1"), told(lead, "Use tabs.", id=f"{lead}-2")
    events = first, *delegation(lead, child), change, answered(child, result), saw(lead, result)
    return append(ledger, *events)[-2].position


def dropped(ledger, lead, number=1):
    """Gives a task children with an `events-dropped` finding each. Returns the ids of all its open ones."""
    children = [new_task_id() for _ in range(number)]
    events = ((*delegation(lead, child), event("events.dropped", child, count=3)) for child in children)
    append(ledger, *(each for group in events for each in group))
    found = sorted(ledger.audit(lead).findings, key=lambda each: each.entries)
    return [each.finding for each in found if each.rule == "events-dropped"]


def verdict_on(ledger, lead):
    return ledger.trace(f"{lead}-child").results[0].reconciliation


def press(page, name):
    with page.expect_navigation() as navigation:
        page.get_by_role("button", name=name).click()
    return navigation.value


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    return press(page, "Sign in")


def status(page):
    return page.get_by_role("status").inner_text()


def judge(page, verdict, reason):
    page.get_by_label(verdict).check()
    page.get_by_label("Reason").fill(reason)
    return press(page, "Record verdict")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
