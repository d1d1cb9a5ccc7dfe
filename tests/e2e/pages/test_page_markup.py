from urllib.parse import quote

from support.events import answered, append, event, saw, told
from support.pages import judge, overflows

MARKUP = "\"'></textarea></option></title><x-mark a=b><script>x()</script>{{7*7}}&amp;" + "w" * 80
LEAD = "lead/#@" + "w" * 80


def record_markup_everywhere(ledger):
    """Returns the addresses of the pages that show it."""
    lead, child, result = LEAD, LEAD.replace("lead", "child"), LEAD.replace("lead", "result")
    kept = ledger.task(MARKUP, MARKUP).evidence(MARKUP, name=MARKUP, locator=MARKUP)
    names = dict.fromkeys(("agent", "role", "runtime", "model", "project", "person", "host"), MARKUP)
    envelope = {
        **dict.fromkeys(("assessment", "artifact_revision", "revision"), MARKUP),
        **{name: [MARKUP] for name in ("findings", "checks", "open_questions")},
        "evidence": [kept.model_dump() | {"uri": "javascript:x()"}],
    }
    appended = append(
        ledger,
        event("task.started", lead, **names),
        told(lead, MARKUP, label=MARKUP),
        event("task.spawned", lead, child=child, agent=MARKUP, purpose=MARKUP),
        told(child, MARKUP + "\u202e\ud800"),
        event("tool.called", child, id="call", tool=MARKUP, arguments={MARKUP: MARKUP}, targets=[MARKUP]),
        event("tool.returned", child, call="call", outcome="denied", error=MARKUP),
        told(lead, MARKUP),
        answered(child, result, text=MARKUP, envelope=envelope),
        saw(lead, result),
    )
    entries = [f"/entries/{each.position}" for each in appended[:-1]]
    return [*entries, f"/evidence/{kept.digest}", f"/review/results/{appended[-2].position}"]


def assert_only_text(page):
    assert page.locator("x-mark, script, [style], [a], [href^=javascript]").count() == 0, page.url
    assert "<x-mark a=b>" in page.text_content("main"), page.url
    assert not overflows(page), page.url


def test_markup_in_any_field_stays_text_and_fits_a_phone(site, site_ledger, page):
    page.set_viewport_size({"width": 360, "height": 640})
    recorded, typed = record_markup_everywhere(site_ledger), quote(MARKUP, safe="")
    page.goto(f"{site.url}/review")
    findings = page.locator("#findings a.name").evaluate_all("links => links.map(link => link.pathname)")
    assert len(findings) >= 2
    asked = [f"/?q={typed}&runtime={typed}", f"/review?rule={typed}", f"/review/findings/{typed}"]
    asked += ["/review/acknowledge?all=true", f"/review?severity={typed}", f"/bundle/{quote(LEAD, safe='')}"]
    for path in ("/", "/review", *findings, *asked, *recorded):
        page.goto(site.url + path)
        assert_only_text(page)

    page.get_by_label("Your name").fill(MARKUP)
    judge(page, "Applicable", MARKUP)
    assert page.inner_text(".given").count(MARKUP) == 2
    assert_only_text(page)


def test_the_browser_would_obey_no_markup_that_slipped_through(site, browser):
    with browser.new_context() as context:
        page = context.new_page()
        policy = page.goto(f"{site.url}/integrity").headers["content-security-policy"]
        page.evaluate("""() => document.body.append(document.createRange().createContextualFragment(
            "<script>document.title = 'ran'</script><style>h1 { display: none }</style>"
        ))""")
        assert page.title() == "Integrity · ledger"
        assert page.is_visible("h1")
    directives = set(policy.split("; "))
    assert {"default-src 'none'", "form-action 'self'", "frame-ancestors 'none'"} <= directives
