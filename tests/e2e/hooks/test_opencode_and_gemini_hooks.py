"""Gemini CLI's hooks and opencode's plugin."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ledger.ingest.hooks.health import failures
from ledger.sources.records import read_commented_json
from support.gemini_cli import Chat, hint, now
from support.opencode import Database, Session, report, synthetic
from support.traces import answers, said
from support.waiting import eventually

EUR, CHF = "Draft a note in EUR.", "Use CHF."


def states(cli):
    return {each["runtime"]: (each["state"], each["obstacles"]) for each in cli.json("status")["hooks"]}


@pytest.mark.parametrize(
    "text",
    [
        '// Mine\n{\n  "ui": {"hooks": "https://x"} /* Too */\n}\n',
        '{"hooks": {"enabled": true, "AfterAgent": [{"hooks": [{"command": "say"}]}]}, // Mine\n"ui": 1}',
        "// Mine\n{}",
        '{"hooks": {"AfterAgent": [\r\n// Mine\r\n{"hooks": [{"command": "open https://x"}]},]}}',
        '{"hooks": { // Mine\n}}',
    ],
)
def test_geminis_settings_keep_their_comments(cli, private_home, text):
    (path := private_home / ".gemini/settings.json").parent.mkdir()
    path.write_text(text)
    before = read_commented_json(path)
    cli("hooks", "install", "gemini-cli")
    assert states(cli)["gemini-cli"] == ("installed", [])
    cli("hooks", "uninstall", "gemini-cli")
    assert "// Mine" in path.read_text() and read_commented_json(path) == {"hooks": {}} | before


def test_geminis_switch_is_reported(cli, private_home):
    (path := private_home / "etc/gemini-cli/settings.json").parent.mkdir(parents=True)
    path.write_text('{"hooksConfig": {"enabled": false}}')
    assert (
        f"Switched off: `hooksConfig.enabled` is false in {path}"
        in cli("hooks", "install", "gemini-cli").stdout
    )


def test_somebody_elses_plugin_of_that_name_stays(cli, private_home):
    (path := private_home / ".config/opencode/plugins/ledger.js").parent.mkdir(parents=True)
    path.write_text("export const Bookkeeping = {}")
    assert "is not the ledger's" in cli("hooks", "install", "opencode", status=2).stderr
    cli("hooks", "uninstall", "opencode")
    assert path.read_text() == "export const Bookkeeping = {}"


def test_the_plugin_is_installed_once_and_removed_whole(cli, private_home):
    cli("hooks", "install", "opencode")
    assert "already installed" in cli("hooks", "install", "opencode").stdout
    assert states(cli)["opencode"] == ("installed", [])
    cli("hooks", "uninstall", "opencode")
    assert not (private_home / ".config/opencode/plugins/ledger.js").exists()
    assert states(cli)["opencode"] == ("not installed", [])


@pytest.fixture
def chat(private_home):
    (chat := Chat(private_home)).user(EUR)
    return chat


@pytest.fixture
def gemini(fire, chat):
    def note(event, call=None, **fields):
        fields |= {"tool_name": call["name"], "tool_input": call["args"]} if call else {}
        payload = {"session_id": chat.session, "transcript_path": str(chat.path), "timestamp": now()}
        printed = fire("gemini-cli", event, payload | fields)
        return printed and printed["hookSpecificOutput"]["additionalContext"]

    return note


def test_gemini_gets_the_note_with_the_answer_if_the_child_heard_the_human(gemini, chat):
    call, child = chat.spawn("Write it.")
    (read,) = child.schedule(("read_file", {}))
    child.user(hint(CHF), child.finish(read, {"output": ""}))
    child.complete("119 EUR")
    note = gemini("AfterTool", call)
    assert all(text in note for text in (EUR, CHF, child.id[:8]))


def test_otherwise_the_note_comes_once_with_the_next_hook_of_the_parents_own(gemini, chat, home):
    call, child = chat.spawn("Write it.")
    child.complete("119 EUR")
    assert gemini("AfterTool", call) is None
    chat.user(
        f"User steering update:\n<user_input>\n{CHF}\n</user_input>", chat.report(call, child, "119 EUR")
    )
    call, other = chat.spawn("Check it.")
    assert gemini("AfterTool", other.schedule(("read_file", {}))[0]) is None
    chat.user(chat.report(call, other, "", "TIMEOUT"))
    assert CHF in gemini("BeforeAgent", prompt="Go on.")
    assert (gemini("AfterTool", call), failures(home)) == (None, [])


def test_geminis_hooks_record_the_last_reply_and_the_definition(gemini, chat, ledger, private_home):
    (path := private_home / ".gemini/agents/drafter.md").parent.mkdir()
    path.write_text("---\nname: drafter\n---\nDraft.")
    (call,) = chat.schedule(("invoke_agent", {"agent_name": "drafter", "prompt": "Write it."}))
    gemini("BeforeTool", call)
    path.unlink()
    (child := chat.child("Write it.")).complete("119 EUR")
    chat.user(chat.report(call, child, "119 EUR"))
    chat.message("gemini", "Done.", timestamp=datetime.now(UTC).isoformat())
    gemini("AfterAgent")
    eventually(lambda: len(ledger.tasks()) == 2 and ledger.trace(chat.id).results)
    assert eventually(lambda: ledger.trace(child.id).definition).instructions == "Draft."


@pytest.fixture
def plugin(cli, private_home, tmp_path):
    """Calls one of the installed plugin's hooks in Node, and returns its second argument as it was left."""
    if not (node := shutil.which("node")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Node")
    cli("hooks", "install", "opencode")
    module = shutil.copy(private_home / ".config/opencode/plugins/ledger.js", tmp_path / "ledger.mjs")
    program = """
        const [module, hook, ...given] = process.argv.slice(1), values = given.map((each) => JSON.parse(each))
        await (await (await import(module)).Ledger({ directory: "/shop" }))[hook](...values)
        console.log(JSON.stringify(values.at(-1)))
    """

    def call(hook, *values):
        command = [node, "--input-type=module", "-e", program, module, hook, *map(json.dumps, values)]
        return json.loads(subprocess.check_output(command, env=cli.environment))

    return call


@pytest.mark.parametrize("in_background", [False, True])
def test_the_plugin_appends_a_note_that_is_not_read_back(plugin, ledger, private_home, home, in_background):
    with closing(Database(private_home)) as database:
        (main := Session(database)).user(EUR)
        call, child = main.spawn("Write it.")
        main.user(CHF)
        child.answer("119 EUR")
        text, session = report(child, "119 EUR"), {"sessionID": main.name}
        if in_background:
            text = plugin("chat.message", session, {"parts": [synthetic(text)]})["parts"][0]["text"]
            main.user(synthetic(text))
        else:
            text = plugin("tool.execute.after", session | {"tool": "task"}, {"output": text})["output"]
            main.finish(call, output=text)
        assert "[ledger]" in text and CHF in text
        main.answer("That is in EUR.")
        plugin("event", {"event": {"type": "session.idle", "properties": session}})
        eventually(lambda: ledger.trace(main.id).results)
    assert said(ledger.trace(main.id)) == [("human", EUR), ("human", CHF)]
    assert (answers(ledger.trace(child.id)), failures(home)) == ([("119 EUR", True, True)], [])


def test_the_last_of_parallel_answers_brings_the_notes_for_all(fire, private_home):
    def finish(call, child):
        child.answer("119 EUR")
        payload = {"session_id": main.name, "transcript_path": main.name, "child": child.name}
        printed = fire("opencode", "tool.execute.after", payload)
        main.update(call, status="completed", output=report(child, "119 EUR"))
        return printed

    with closing(Database(private_home)) as database:
        (main := Session(database)).user(EUR)
        reply = main.begin()
        first, second = (main.spawn(brief, reply=reply) for brief in ("Write it.", "Check it."))
        assert finish(*first) is None
        main.user(CHF)
        assert finish(*second)["append"].count("[ledger]") == 2
