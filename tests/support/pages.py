"""What the tests of the pages do again and again."""

from support.events import answered, append, delegation, saw, told


def late_result(ledger, lead):
    """Returns its position."""
    child, result = f"{lead}-child", f"{lead}-result"
    first, change = told(lead, "Use commas.", id=f"{lead}-1"), told(lead, "Use tabs.", id=f"{lead}-2")
    events = first, *delegation(lead, child), change, answered(child, result), saw(lead, result)
    return append(ledger, *events)[-2].position


def verdict_on(ledger, lead):
    return ledger.trace(f"{lead}-child").results[0].reconciliation


def press(page, name):
    with page.expect_navigation() as navigation:
        page.get_by_role("button", name=name).click()
    return navigation.value


def judge(page, verdict, reason):
    page.get_by_label(verdict).check()
    page.get_by_label("Reason").fill(reason)
    return press(page, "Record verdict")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
