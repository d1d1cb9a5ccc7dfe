"""Runs the installed command lines through a shell, as the runtimes do."""

import fcntl
import json
import subprocess
import sys

import pytest

from ledger.config.policy import Policy
from ledger.ingest.hooks.health import failures
from support.hooks import notification, of_claude
from support.sessions import claude_session, codex_session, vibe_session
from support.vibe import write_agent
from support.waiting import eventually


def of_codex(thread, **fields):
    return {"session_id": thread.id, "transcript_path": str(thread.path), **fields}


def of_vibe(session, **fields):
    return {"session_id": session.id, "transcript_path": str(session.folder), **fields}


def test_the_end_of_a_turn_imports_each_runtime_without_making_it_wait(fire, ledger, private_home, home):
    claude, codex, vibe = (
        claude_session(private_home),
        codex_session(private_home),
        vibe_session(private_home),
    )
    codex.spawn("kid", "Draft it.")
    vibe.spawn("kid", "Draft it.").save()
    vibe.save()
    ledger.task("someone", "Holds the write lock below.")
    with (home / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert fire("claude-code", "Stop", of_claude(claude)) is None
        assert fire("codex", "Stop", of_codex(codex)) is None
        assert fire("vibe", "post_agent", of_vibe(vibe)) is None
    eventually(lambda: sum(task.instructions in ("Use EUR.", "Draft it.") for task in ledger.tasks()) == 5)
    assert failures(home) == []


@pytest.mark.parametrize(
    ("runtime", "event"),
    [("claude-code", "Interrupt"), ("claude-code", "StopFailure"), ("codex", "Interrupt")],
)
def test_a_turn_that_was_cut_short_is_imported(fire, ledger, private_home, runtime, event):
    claude, codex = of_claude(claude_session(private_home)), of_codex(codex_session(private_home))
    fire(runtime, event, codex if runtime == "codex" else claude)
    eventually(lambda: [task.runtime for task in ledger.tasks()] == [runtime])


def test_a_session_is_found_by_its_id_if_the_path_is_wrong(fire, ledger, private_home, home):
    session, thread = claude_session(private_home), codex_session(private_home)
    child = session.spawn("Draft it.")
    session.prompt("Use CHF.")
    child.answer("119 EUR")
    wrong = str(private_home / ".claude/projects/shop-worktree" / session.path.name)
    payload = of_claude(session, transcript_path=wrong, prompt=notification(child.agent))
    assert (
        "is late"
        in fire("claude-code", "UserPromptSubmit", payload)["hookSpecificOutput"]["additionalContext"]
    )

    (private_home / ".codex/archived_sessions").mkdir()
    thread.path.rename(private_home / ".codex/archived_sessions" / thread.path.name)
    fire("codex", "Stop", of_codex(thread))
    eventually(lambda: "codex" in {task.runtime for task in ledger.tasks()})
    assert failures(home) == []


def test_claude_codes_late_answer_arrives_with_a_note(fire, ledger, private_home):
    session = claude_session(private_home)
    session.prompt("Go ahead!")
    child = session.spawn("Draft it.", "drafter")
    session.prompt("Use CHF.")
    session.prompt("ok")
    child.answer("119 EUR")
    reply = fire("claude-code", "UserPromptSubmit", of_claude(session, prompt=notification(child.agent)))
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    first, *rest = reply["hookSpecificOutput"]["additionalContext"].split("\n")
    assert first.startswith("[ledger] The answer of subagent drafter") and first.endswith("is late.")
    assert rest == [
        'It was produced under this instruction from the human: "Use EUR."',
        "The human has said since:",
        '- "Use CHF."',
        "Reconcile it before you use it: say whether it is applicable, needs revision or is superseded.",
        'If you have the ledger\'s MCP tool "reconcile", record your verdict with it, for result'
        f' "#{ledger.trace(child.agent).results[0].position}".',
    ]


def test_there_is_no_note_if_the_human_only_said_ok_though_the_answer_is_late(
    fire, ledger, private_home, home
):
    session = claude_session(private_home)
    child = session.spawn("Draft it.")
    session.prompt("OK, continue.")
    child.answer("119 EUR")
    assert (
        fire("claude-code", "UserPromptSubmit", of_claude(session, prompt=notification(child.agent))) is None
    )
    assert (ledger.trace(child.agent).results[0].late, failures(home)) == (True, [])


@pytest.mark.parametrize(
    ("said", "substantive"),
    [
        ("ok", False),
        (" Yes, please go on! ", False),
        ("ok?", True),
        ("ok, but in CHF", True),
        ("no", True),
        (None, True),
    ],
)
def test_what_counts_as_a_mere_continuation(said, substantive):
    assert Policy().is_substantive(said) is substantive


def test_codex_gets_the_note_with_the_prompt_that_makes_a_waiting_answer_late(fire, private_home):
    thread = codex_session(private_home)
    child = thread.spawn("kid", "Draft it.")
    thread.finish("Started.")
    child.finish("119 EUR")
    fire("codex", "SubagentStop", of_codex(thread, agent_id=child.id))
    assert fire("codex", "UserPromptSubmit", of_codex(thread, prompt="ok")) is None
    reply = fire("codex", "UserPromptSubmit", of_codex(thread, prompt="Use CHF."))
    assert '- "Use CHF."' in reply["hookSpecificOutput"]["additionalContext"]
    assert fire("codex", "PostToolUse", of_codex(thread, tool_name="wait_agent")) is None


def test_vibe_gets_the_note_with_the_output_of_wait(fire, private_home):
    session = vibe_session(private_home)
    child = session.spawn("kid", "Draft it.")
    session.hear("Use CHF.")
    child.answer("119 EUR")
    child.save()
    session.save()
    reply = fire("vibe", "post_tool", of_vibe(session, tool_name="self.wait"), "note")
    assert '- "Use CHF."' in reply["hook_specific_output"]["additional_context"]


def spawn_in_claude_code(home):
    path = home / ".claude/agents/reader.md"
    path.parent.mkdir(parents=True)
    path.write_text("---\nname: reader\ndescription: For tests.\n---\nRead.\n")
    session = claude_session(home)
    child = session.spawn("Look.", "reader")
    return (
        path,
        child.agent,
        ("claude-code", "SubagentStart", of_claude(session, agent_id=child.agent, agent_type="reader")),
    )


def spawn_in_codex(home):
    path = home / ".codex/agents/reader.toml"
    path.parent.mkdir(parents=True)
    path.write_text('description = "For tests."\ndeveloper_instructions = "Read."\n')
    child = codex_session(home).spawn("kid", "Look.", role="reader")
    return path, child.id, ("codex", "SubagentStart", of_codex(child, agent_id=child.id, agent_type="reader"))


def spawn_in_vibe(home):
    session = vibe_session(home)
    child = session.spawn("kid", "Look.", "reader")
    child.save()
    session.save()
    payload = of_vibe(session, tool_status="success", tool_input={"name": "kid", "config_name": "reader"})
    return write_agent(home / ".vibe", "reader", ""), child.id, ("vibe", "post_tool", payload, "capture")


@pytest.mark.parametrize("spawn", [spawn_in_claude_code, spawn_in_codex, spawn_in_vibe])
def test_the_definition_is_kept_as_it_was_at_the_spawn(fire, ledger, private_home, spawn):
    path, child, firing = spawn(private_home)
    fire(*firing)
    path.write_text(path.read_text().replace("For tests.", "Edited."))
    ledger.import_logs()
    eventually(lambda: ledger.trace(child).definition.description == "For tests.")
    traced = ledger.trace(child)
    assert (traced.authority.declared_after_the_fact, traced.definition_after_the_fact) == (False, False)


def test_an_excluded_project_gets_no_import_and_no_note(fire, private_home, home):
    session = claude_session(private_home)
    child = session.spawn("Draft it.")
    session.prompt("Use CHF.")
    child.answer("119 EUR")
    home.mkdir()
    (home / "settings.toml").write_text('[projects]\nexclude = ["/shop"]')
    assert (
        fire("claude-code", "UserPromptSubmit", of_claude(session, prompt=notification(child.agent))) is None
    )
    assert (failures(home), (home / "ledger.db").exists()) == ([], False)


def test_a_failure_exits_0_and_shows_in_status(fire, cli, private_home, home):
    assert fire("claude-code", "Stop", "not JSON") is None
    (home / "ledger.db").write_bytes(b"junk" * 99)
    assert fire("codex", "PostToolUse", of_codex(codex_session(private_home), tool_name="wait_agent")) is None
    (home / "ledger.db").unlink()
    printed = " ".join(cli("status").stdout.split())
    assert "Hook failures: 2" in printed and "JSONDecodeError" in printed and "not a database" in printed


def test_a_hook_gives_up_rather_than_block_the_agent(ledger, private_home, home, cli):
    ledger.task("someone", "Holds the write lock below.")
    payload = json.dumps(of_codex(codex_session(private_home), tool_name="wait_agent"))
    program = "import ledger_cli.hook as hook; hook._TIMEOUT_SECONDS = 2; hook.main()"
    with (home / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        arguments = [sys.executable, "-c", program, home, "codex", "note", "wait_agent"]
        subprocess.run(arguments, input=payload, text=True, env=cli.environment, check=True, timeout=60)
    assert "gave up after 2 seconds" in failures(home)[0].cause


def test_a_hook_with_nothing_to_do_loads_no_library(cli, home, private_home):
    payload = json.dumps(of_claude(claude_session(private_home), prompt="Hello."))
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "ledger_cli.hook",
        home,
        "claude-code",
        "note",
        "cue",
    ]
    loaded = subprocess.run(
        arguments, input=payload, text=True, env=cli.environment, capture_output=True
    ).stderr
    assert "ledger.config.hook_files" in loaded
    assert [name for name in ("pydantic", "typer", "sqlite3", "ledger.events") if name in loaded] == []
    assert failures(home) == []
