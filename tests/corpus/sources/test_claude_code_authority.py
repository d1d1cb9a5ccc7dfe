"""What a Claude Code child is declared to be allowed, and what it is offered."""

import pytest

from ledger.events import Authority
from ledger.sources.claude_code.agent_files import find_agent_file, read_agent_file
from ledger.sources.records import Unreadable
from support.claude_code import Agent


@pytest.fixture
def main(tmp_path):
    session = Agent(tmp_path / ".claude" / "projects" / "shop")
    session.prompt("Review it.")
    return session


def define(folder, settings="description: Reads.\ntools: Read"):
    path = folder / "agents" / "any-name.md"
    path.parent.mkdir(parents=True)
    path.write_text(f"---\nname: reader\n{settings}\n---\nNever write.\n")
    return path


def test_limits_are_declared_and_offered_tools_are_effective(main, ledger):
    child = main.child(main.call("Agent", subagent_type="Explore"))
    child.user("Look.", toolLimits={"disallowedTools": ["Write"]})
    child.record("attachment", attachment={"type": "deferred_tools_delta", "addedNames": ["WebFetch"]})
    child.request("Read", "Bash")
    ledger.import_logs(main.path)
    authority = ledger.trace(child.agent).authority
    assert authority.declared == Authority(denied_tools=("Write",))
    assert authority.effective == Authority(tools=("Bash", "Read", "WebFetch"), basis="observed")
    assert authority.delegable.basis == "unknown"


def test_an_agent_file_gives_the_definition_and_may_change_later(main, ledger, tmp_path):
    path = define(tmp_path / ".claude")
    child = main.spawn("Look.", "reader")
    ledger.import_logs(main.path)
    path.write_text(path.read_text().replace("Never", "Always"))
    child.answer("Done.")
    assert ledger.import_logs(main.path).changed == 0
    assert ledger.trace(child.agent).definition.instructions == "Never write."


def test_the_projects_file_comes_before_the_users(tmp_path):
    users, projects = define(tmp_path / "config"), define(tmp_path / "shop" / ".claude")
    assert find_agent_file("reader", str(tmp_path / "shop"), tmp_path / "config") == projects
    assert find_agent_file("reader", None, tmp_path / "config") == users
    assert find_agent_file("any-name", None, tmp_path / "config") is None


def test_imported_files_that_disagree_are_not_used(main, ledger, tmp_path):
    define(tmp_path / "one")
    define(tmp_path / "other", "tools: Write")
    child = main.spawn("Look.", "reader")
    [caveat] = ledger.import_logs(tmp_path).caveats
    assert "neither was used" in caveat.message
    assert ledger.trace(child.agent).definition is None


@pytest.mark.parametrize(
    "tools", ["Read, Bash(git diff, git log)", "[Read, 'Bash(git:*)']", "\n  - Read\n  - Bash"]
)
def test_front_matter_is_read_as_people_write_it(tmp_path, tools):
    settings = f"description: Use when: asked\nmodel: inherit\ndisallowedTools: Write\ntools: {tools}"
    definition, authority = read_agent_file(define(tmp_path, settings))
    assert (definition.description, definition.model) == ("Use when: asked", None)
    assert authority == Authority(tools=("Read", "Bash"), denied_tools=("Write",))


def test_damaged_front_matter_is_reported_with_its_line(tmp_path):
    with pytest.raises(Unreadable, match="not YAML") as error:
        read_agent_file(define(tmp_path, "tools: Read: Write"))
    assert error.value.problem.line == 3


def test_each_change_of_the_permission_mode_is_recorded(main, ledger):
    for mode in ("default", "default", "bypassPermissions", "default"):
        main.user("Go on.", permissionMode=mode)
    ledger.import_logs(main.path)
    modes = ledger.connect().sql(
        "SELECT permission_mode FROM timeline WHERE permission_mode NOTNULL ORDER BY step"
    )
    assert modes.fetchall() == [("default",), ("bypassPermissions",), ("default",)]
    assert [(each.rule, each.detail) for each in ledger.audit().findings] == [
        ("permission-checks-off", 'It ran in the mode "bypassPermissions", which skips permission checks.')
    ]
