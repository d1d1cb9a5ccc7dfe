"""The task view in Chromium, as a file and as a served page."""

import pytest
from playwright.sync_api import expect

from ledger import Context, Envelope, Ledger
from ledger_cli.demo_story import play
from support.command import Command
from support.events import answered, append, delegation, event, saw, told
from support.server import serving
from support.tampering import erase
from support.task_view import dangling_links, drawn

MARKUP = "</title></style>\"'><img src=x onerror=alert(1)><script>alert(1)</script>"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The command for a ledger that holds the demo, and the ids of its lead and its tester."""
    folder = tmp_path_factory.mktemp("demo")
    with Ledger.open(folder / "home") as ledger:
        lead, (_, tester) = play(ledger, lambda who, what: None)
        append(ledger, told("a/b#1"), *delegation("a/b#1", "c/d#2"))
    return Command(folder / "home", folder), lead.id, tester.id


@pytest.fixture(scope="module")
def server(demo):
    with serving(demo[0]) as running:
        yield running


@pytest.fixture
def show(page, ledger, tmp_path):
    def show(task):
        (tmp_path / "task.html").write_text(drawn(ledger, task))
        page.goto((tmp_path / "task.html").as_uri())

    return show


def test_the_keyboard_selects_a_late_answer_at_an_address_that_lasts(page, demo, server):
    page.goto(f"{server.url}/tasks/{demo[1]}")
    tester = page.locator(".result", has_text="Quoted commas").locator(".opened")
    expect(tester).to_be_hidden()
    page.locator(".scroll").focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(tester).to_be_visible()
    page.reload()
    expect(page.locator(".opened:visible")).to_have_count(1)
    expect(tester.locator(".since")).to_contain_text("Change: the input is semicolon-separated.")
    expect(tester.locator(".chain")).to_contain_text("Test the edge cases")
    position = page.url.rpartition("#result-")[2]
    expect(tester.get_by_text("Give a verdict")).to_have_attribute("href", f"/review/results/{position}")
    assert "FAILED" in server.get(tester.locator("a[href^='/evidence/']").get_attribute("href")).text


def test_any_id_has_an_address_and_an_unknown_one_is_not_found(page, server):
    page.goto(f"{server.url}/tasks/c%2Fd%232")
    page.locator(".title .label a").click()
    expect(page.locator(".title code")).to_have_text("a/b#1")
    page.get_by_role("link", name="Cost").click()
    expect(page.locator("h1")).to_have_text("The cost is unknown")
    assert server.get("/tasks/nobody").status_code == 404


def test_the_file_stands_alone_and_fits_a_phone(page, demo, tmp_path):
    cli, lead, _ = demo
    cli("trace", lead, "--html", file := tmp_path / "task.html")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(file.as_uri())
    expect(page.locator(".tag")).to_have_text(["Late asked under 1, arrived under 2"] * 2)
    expect(page.locator("#findings .finding").first).to_contain_text("late-result in")
    assert (dangling_links(page), page.locator("a[href]:not([href^='#'])").count()) == ([], 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (requested, page.locator("form, script, [style]").count()) == ([file.as_uri()], 0)
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_file_drawn_from_a_bundle_says_so_and_never_replaces_it(demo, cli, tmp_path):
    maker, _, tester = demo
    maker("bundle", tester, "-o", bundle := tmp_path / "task.zip")
    cli("trace", tester, "--bundle", bundle, "--html", file := tmp_path / "task.html")
    for words in (
        "Drawn from a bundle",
        "signer was not verified",
        "findings are unknown",
        "arrived under 2",
    ):
        assert words in file.read_text()
    assert "replace the bundle" in cli("trace", tester, "--bundle", bundle, "--html", bundle, status=2).stderr


def test_unknown_authority_and_isolation_read_differently_from_none(page, ledger, show):
    lead = ledger.task("lead", "Work.")
    spawned = event("task.spawned", lead.id, child="child", authority={"tools": []})
    append(ledger, spawned | {"context": {"choice": "fresh", "files_shared": False}})
    show("child")
    expect(page.locator("thead th")).to_contain_text(["Parent's", "Declared", "Effective", "Used"])
    expect(page.locator("tr", has_text="Tools").locator("td")).to_have_text(
        ["unknown", "∅ none", "unknown", "unknown"]
    )
    expect(page.locator(".isolation dd")).to_contain_text(["fresh", "unknown", "no", "unknown"])


def test_markup_in_any_recorded_field_stays_text(page, ledger, show):
    lead = ledger.task(MARKUP, MARKUP, project=MARKUP)
    child = lead.spawn(
        MARKUP,
        MARKUP,
        context=Context(choice="fresh", documents=(MARKUP,)),
        purpose=MARKUP,
        acceptance=MARKUP,
    )
    with child.tool(MARKUP, {MARKUP: MARKUP}) as call:
        call.output = MARKUP
    with child.tool("Edit", {"old_string": "a", "new_string": MARKUP}, effect="write", targets=[MARKUP]):
        pass
    lead.revise(MARKUP + "!")
    cited = child.evidence(MARKUP, name=MARKUP, locator=MARKUP)
    result = child.finish(Envelope(assessment=MARKUP, findings=[MARKUP], evidence=[cited]))
    lead.receive(result)
    lead.reconcile(result, "superseded", reason=MARKUP)
    append(ledger, event("tool.called", child.id, tool="cat", targets=[MARKUP]))
    show(lead.id)
    assert page.locator("img, script, [onerror]").count() == 0
    expect(page.locator("ins.line-of-code")).to_have_text(MARKUP)
    assert page.title().startswith(MARKUP[:40])
    assert page.locator(".caption").first.get_attribute("title") == MARKUP
    expect(page.locator("dt:text-is('Verdict') + dd").first).to_contain_text(MARKUP)


def test_200_children_are_all_drawn_and_what_is_shortened_says_so(page, ledger, show):
    children = [each for number in range(200) for each in delegation("top", f"c{number}")]
    late = [told("top", "Stop."), answered("c199", text="x" * 10_500), saw("top")]
    append(ledger, told("top"), *children, *late)
    show("top")
    expect(page.locator(".purpose")).to_have_text([f"Be c{number}." for number in range(200)])
    page.get_by_text("1 waits for a verdict").click()
    expect(page.locator(".opened:visible")).to_contain_text("500 more characters; --full shows all")
    whole = drawn(ledger, "top", full=True)
    assert "x" * 10_500 in whole and "--full shows all" not in whole


def test_a_file_has_the_work_of_grandchildren_and_marks_a_withdrawal(page, ledger, cli, show):
    call = event("tool.called", "deep", tool="cat", arguments="notes.txt")
    below = *delegation("top", "child"), *delegation("child", "deep"), call, answered("deep"), saw("child")
    first, *_ = append(ledger, told("top"), *below)
    cli("withdraw", first.position, "--reason", "Wrong branch.")
    show("top")
    expect(page.locator(".instruction .withdrawn")).to_contain_text("because “Wrong branch.”")
    page.locator(".child").get_by_role("link", name="deep").click()
    expect(page.locator(".task[open]")).to_contain_text("notes.txt")
    assert dangling_links(page) == []


def test_a_broken_rule_leaves_the_findings_unknown_and_the_rest_readable(page, ledger, show):
    append(ledger, told("top"))
    (ledger.home / "policy.toml").write_text('[rules.own]\nsql = "SELECT nothing"')
    show("top")
    expect(page.locator(".headline")).to_contain_text("Its findings are unknown. The audit failed")
    expect(page.locator(".turn")).to_contain_text("Work.")


def test_a_failure_far_below_or_an_erased_call_keeps_the_page_from_looking_clean(page, ledger, show):
    below = *delegation("top", "child"), *delegation("child", "deep"), answered("deep"), saw("child")
    append(ledger, told("top"), *below, event("task.ended", "deep", status="failed", reason="Out of memory."))
    show("top")
    expect(page.locator(".headline.doubtful")).to_contain_text("1 task failed.")
    expect(page.locator(".failures")).to_contain_text("deep failed: Out of memory.")
    expect(page.locator(".picture .failed-end")).to_have_count(1)

    append(
        ledger,
        told("quiet"),
        event("tool.called", "quiet", tool="sh", arguments="rm -rf ~"),
        answered("quiet", "q"),
    )
    erase(ledger, "rm -rf ~")
    show("quiet")
    expect(page.locator(".headline.doubtful")).to_contain_text("1 instruction or call was erased")


def test_a_child_has_its_work_below_each_instruction(page, ledger, show):
    first = *delegation("top", "child"), answered("child", "one", text="First."), saw("top", "one")
    again = told("child", "More.", author="human"), *delegation("child", "deep")
    append(ledger, told("top"), *first, *again, answered("child", "two", text="Second."), saw("top", "two"))
    show("top")
    expect(page.locator(".child > .steps > li")).to_contain_text(
        ["Be child.", "First.", "More. from a human", "It delegated to deep", "Second."]
    )
