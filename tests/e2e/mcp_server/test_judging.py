"""The tool `reconcile`, through a real client and a real process."""

import pytest

from ledger.sources.claude_code.layout import task_of
from support.claude_code import Agent
from support.events import answered, append, delegation, event, saw, told
from support.server import serving
from support.sessions import claude_session, codex_session, vibe_session

VERDICT = {"verdict": "applicable", "reason": "It has no separator."}


@pytest.fixture
def late(ledger, shop):
    """The result is entry 5."""
    started = event("task.started", "lead", project=str(shop), person="pat")
    asked = told("lead", "Use commas."), *delegation("lead", "kid")
    append(ledger, started, *asked, told("lead", "Use tabs."), answered("kid"), saw("lead"))


def test_the_verdict_is_recorded_and_shown_as_an_agents(ask, cli, ledger, late, tmp_path):
    assert ask("reconcile", result="#5", **VERDICT)["verdict"] == {
        "verdict": "applicable",
        "author": "agent",
        "authenticated": False,
        "against_turn": 2,
        "outdated": False,
        "position": 7,
        "recorded": {"reason": "It has no separator."},
    }
    stored = ledger.entry(7)
    assert (stored["entry"]["task"], stored["entry"]["writer"]) == ("lead", "mcp")
    assert stored["payload"] == {"reason": "It has no separator."}
    cli("trace", "lead", "--html", page := tmp_path / "task.html")
    for shown in (cli("trace", "kid").stdout, cli("turns", "lead").stdout, page.read_text()):
        assert "applicable, by the agent against revision 2" in " ".join(shown.split())
    report = ledger.report()
    for document in (report.as_markdown(), report.as_html()):
        assert "An agent, not a person, gave 1 of the verdicts on late answers." in document
    assert report.figures["human_verdicts"].value == 0


def test_the_policy_can_require_a_person(ask, ledger, late):
    (ledger.home / "policy.toml").write_text("require_human_verdict = true")
    assert "policy requires a person's verdict" in ask.refusal("reconcile", result="#5", **VERDICT)
    assert "positions run from 0 to 6" in ask.refusal("show", position=7)


def test_an_agent_replaces_a_persons_verdict_only_once_that_is_outdated(ask, ledger, shop):
    started = event("task.started", "lead", project=str(shop))
    append(ledger, started, told("lead"), *delegation("lead", "kid"), told("lead", "Tabs."), answered("kid"))
    ledger.reconcile("kid", "superseded", reason="No.", person="pat")
    assert ask.refusal("reconcile", result="kid", **VERDICT) == (
        "a person has judged this answer as superseded (entry 6), and an agent cannot replace that"
    )
    append(ledger, told("lead", "Commas after all."))
    assert ask("reconcile", result="kid", **VERDICT)["needs_verdict"] is False


def test_what_cannot_be_judged_is_refused(ask, ledger, late):
    append(ledger, answered("lead", "own"))
    assert "only a person can judge" in ask.refusal("reconcile", result="own", **VERDICT)
    assert ask.refusal("reconcile", result="#1", **VERDICT) == "entry 1 is a task.revised, not a result"
    assert "give a reason" in ask.refusal("reconcile", result="#5", verdict="applicable", reason=" ")
    assert "needs_revision" in ask.text("reconcile", result="#5", verdict="fine", reason="x", fails=True)
    assert ledger.trace("kid").results[0].verdict is None


def in_claude_code(home):
    session = claude_session(home)
    child = session.spawn("Draft it.")
    child.answer("119 EUR")
    return child.agent, lambda: session.prompt("Use CHF.")


def in_a_forked_skill(home):
    """The log joins it to its parent only with the call's result."""
    session = claude_session(home)
    call, child = session.call("Skill", skill="note"), Agent(session.folder, session.session, "a1")
    child.path.with_suffix(".meta.json").write_text('{"agentType": "general-purpose"}')
    child.user("Draft it.", isMeta=True)
    child.answer("119 EUR")

    def go_on():
        forked = {"status": "forked", "commandName": "note", "agentId": "a1", "result": "119 EUR"}
        session.result(call, toolUseResult=forked)
        session.queued("Use CHF.")
        session.call("mcp__ledger__reconcile")

    return task_of(session.session, "a1"), go_on


def in_codex(home):
    thread = codex_session(home)
    child = thread.spawn("kid", "Draft it.")
    thread.finish("Started.")
    child.finish("119 EUR")
    return child.id, lambda: thread.begin("Use CHF.")


def in_vibe(home):
    session = vibe_session(home)
    child = session.spawn("kid", "Draft it.")
    child.answer("119 EUR")
    child.save()
    session.save()
    return child.id, lambda: (session.hear("Use CHF."), session.save())


@pytest.mark.parametrize("begin", [in_claude_code, in_a_forked_skill, in_codex, in_vibe])
def test_a_verdict_covers_the_message_that_no_hook_has_imported_yet(ask, ledger, private_home, begin):
    child, go_on = begin(private_home)
    ledger.import_logs()
    go_on()
    judged = ask("reconcile", result=child, all_projects=True, **VERDICT)
    assert (judged["late"], judged["needs_verdict"], judged["verdict"]["against_turn"]) == (True, False, 2)


def test_a_log_that_an_event_merely_names_is_not_imported(ask, ledger, private_home, late):
    append(ledger, told("lead", "More.", source={"path": str(claude_session(private_home).path), "line": 1}))
    ask("reconcile", result="#5", **VERDICT)
    assert sorted(task.task for task in ledger.tasks()) == ["kid", "lead"]


def test_the_pages_show_whose_verdict_it_is_and_whether_it_counts(ask, cli, ledger, late):
    ask("reconcile", result="#5", **VERDICT)
    with serving(cli) as site:
        assert "By <bdi>the agent</bdi>" in site.get("/review/results/5").text
        assert "No late result is waiting" in site.get("/review").text
        (ledger.home / "policy.toml").write_text("require_human_verdict = true")
        for path in ("/review/results/5", "/tasks/lead"):
            assert "none that counts, as the policy requires a person" in site.get(path).text
        assert "/review/results/5" in site.get("/review").text
