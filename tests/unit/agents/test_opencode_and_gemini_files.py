"""The agent files of opencode and Gemini CLI: as checked, and as found for a child."""

import json
from contextlib import closing

import pytest

from ledger.sources.checks import check_agents
from support.gemini_cli import Chat
from support.opencode import Database, Session


def markdown(settings, body="Review."):
    return f"---\n{settings}\n---\n{body}\n"


def codes(checked):
    return [finding.code for finding in checked.findings]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("permission: {edit: deny}", ["restriction-not-enforced"]),  # The shell can write.
        ("permission: {edit: deny, bash: deny}", []),
        ("permission: {edit: deny, bash: {'*': deny, 'ls *': allow}}", []),
        ("permission: {'*': deny, read: allow}", []),
        ("permission: deny", []),
        ("permission: {bash: deny, '*': allow}", ["restriction-not-enforced"]),
        ("tools: {write: false, bash: false}", []),
        ("permission: {write: deny, bash: deny}", ["ignored-key", "restriction-not-enforced"]),
        ("permissions: {edit: deny, bash: deny}", ["ignored-key", "restriction-not-enforced"]),
        ("permission: {edit: deny, bash: deny, read: never}", ["invalid-permission"]),
        ("tools: Read, Grep", ["rejected"]),
        ("permission: [edit]", ["unreadable"]),
    ],
)
def test_opencode_findings(check, settings, expected):
    checked = check(".opencode/agent/reviewer.md", markdown(f"description: Read-only reviewer\n{settings}"))
    assert (checked.runtime, codes(checked)) == ("opencode", expected)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("tools: [read_file, mcp_docs_*]", []),
        ("tools: [read_file, run_shell_command]", ["restriction-not-enforced"]),
        ("model: inherit", ["restriction-not-enforced"]),
        ("tools: [Read]", ["rejected"]),
        ("tools: read_file", ["rejected"]),
        ("tool: [read_file]", ["rejected"]),
        ("display_name: Reviews: code", ["unreadable"]),
        ("kind: remote", []),
    ],
)
def test_gemini_findings(check, settings, expected):
    checked = check(
        ".gemini/agents/a.md", markdown(f"name: reviewer\ndescription: Read-only reviewer\n{settings}")
    )
    assert (checked.runtime, codes(checked)) == ("gemini-cli", expected)


@pytest.mark.parametrize(
    ("key", "named", "runtime"),
    [
        ("model: x", None, "claude-code"),
        ("mode: subagent", None, "opencode"),
        ("max_turns: 3", None, "gemini-cli"),
        ("model: x", "gemini-cli", "gemini-cli"),
    ],
)
def test_a_loose_file_goes_by_the_option_and_then_by_its_keys(write, key, named, runtime):
    path = write("a.md", markdown(f"name: a\ndescription: Helps.\n{key}"))
    assert check_agents([path], named)[0].runtime == runtime


def test_an_opencode_child_is_defined_by_all_its_files_together(write, ledger, tmp_path):
    rules = {"agent": {"reviewer": {"description": "Reviews.", "permission": {"bash": "deny"}}}}
    write("home/.config/opencode/opencode.jsonc", f"// Mine\n{json.dumps(rules)}")
    path = write("shop/.opencode/agents/reviewer.md", markdown("permission: {edit: deny}"))
    with closing(Database(tmp_path / "home")) as database:
        (main := Session(database, directory=str(tmp_path / "shop"))).user("Go.")
        child = main.delegate("Review.", "Fine.", role="reviewer")
    ledger.import_logs(tmp_path / "home")
    found = ledger.trace(child.id)
    assert (found.definition.description, found.definition.instructions) == ("Reviews.", "Review.")
    assert (found.definition.path, found.definition_after_the_fact) == (str(path), True)
    assert {"edit", "write", "apply_patch", "bash"} <= set(found.authority.declared.denied_tools)
    assert "read" not in found.authority.declared.denied_tools


def test_a_gemini_child_is_defined_by_the_name_inside_a_file_of_its_own_runtime(write, ledger, tmp_path):
    write(".gemini/agents/any.md", markdown("name: drafter\ndescription: Drafts.\ntools: [read_file]"))
    write(".claude/agents/checker.md", markdown("name: checker\ndescription: Checks."))
    (main := Chat(tmp_path)).user("Go.")
    call, drafter = main.spawn("Write it.")
    drafter.use("write_file", {"file_path": "a", "content": "b"})
    drafter.complete("Written.")
    main.user(main.report(call, drafter, "Written."))
    checker = main.delegate("Check it.", "Fine.", role="checker")
    ledger.import_logs(tmp_path)
    assert ledger.trace(drafter.id).authority.declared.tools == ("read_file",)
    assert ledger.trace(checker.id).definition is None
    # `complete_task` is in no file's list.
    (breach,) = (each for each in ledger.audit().findings if each.severity == "high")
    assert "write_file" in breach.detail
