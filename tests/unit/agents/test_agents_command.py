import json

import pytest
from typer.testing import CliRunner

from ledger import NotFound
from ledger.sources.checks import check_agents
from ledger_cli.commands.agents import group
from support.manual import blocks

CLEAN = 'agent_type = "subagent"\ndescription = "Reads."\nenabled_tools = ["read_file"]\n'
ANYONES = 'description = "Reads."\n'


def run(*arguments):
    """Alone in its Typer, `check` needs no name."""
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)


def test_a_clean_file_exits_with_0_and_creates_no_ledger(write, private_home):
    done = run(write("x.toml", CLEAN))
    assert done.exit_code == 0
    assert "tools: read_file;" in done.stdout
    assert list(private_home.iterdir()) == []


def test_json_has_the_file_and_each_finding(write):
    path = write("x.toml", CLEAN + 'model = "small"')
    done = run(path, "--json")
    (agent,) = json.loads(done.stdout)
    assert (done.exit_code, agent["path"], agent["authority"]["tools"]) == (1, str(path), ["read_file"])
    assert agent["findings"][0].keys() == {"code", "severity", "message", "remedy", "line"}


def test_text_from_a_file_stays_text_within_80_columns(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("x.toml", CLEAN + f'"\\u001b[2J[red]{"k" * 300}" = 1')
    shown = run("x.toml").stdout
    assert "\\x1b[2J[red]" in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_the_manual_shows_real_output(write, tmp_path, monkeypatch):
    page = "docs/guides/agent-definitions.md"
    (definition,), (output,) = blocks(page, "toml"), blocks(page, "text")
    monkeypatch.chdir(tmp_path)
    write(".vibe/agents/reviewer.toml", definition)
    assert run(".").stdout == output


def test_a_folder_is_searched_for_agents_folders_only(write, tmp_path):
    for name in ("pyproject.toml", ".vibe/config.toml", "agents/README.md", "node_modules/agents/x.md"):
        write(name, "")
    write(".claude/agents/team/a.md", "---\ndescription: x\n---\n")
    write(".codex/agents/b.toml", ANYONES)
    (tmp_path / ".vibe/agents").symlink_to(write("kept/c.toml", ANYONES).parent)
    (tmp_path / "circle").symlink_to(tmp_path)
    found = check_agents([tmp_path, tmp_path / ".codex"], "vibe")
    assert [agent.runtime for agent in found] == ["claude-code", "codex", "vibe"]


def test_the_runtime_of_a_loose_file_is_not_guessed(write):
    path = write("x.toml", ANYONES)
    assert [finding.code for finding in check_agents([path])[0].findings] == ["unknown-runtime"]
    assert check_agents([path], "codex")[0].findings == []


@pytest.mark.parametrize(
    ("name", "damaged"),
    [
        ("a.toml", "a = 1\nb = = 2\nc = 3"),
        ("a.toml", 'a = 1\nb = "open'),
        ("a.toml", b'a = 1\nb = "\xe9"'),
        ("a.md", "---\nname: a: b\n---\n"),
    ],
)
def test_a_damaged_file_is_reported_with_its_line_and_stops_no_other(write, tmp_path, name, damaged):
    write(f"agents/{name}", damaged)
    write("agents/b.toml", CLEAN)
    first, second = check_agents([tmp_path])
    assert [(finding.code, finding.line) for finding in first.findings] == [("unreadable", 2)]
    assert second.authority.tools == ("read_file",)


@pytest.mark.parametrize(
    ("name", "runtime", "cause"),
    [
        ("gone.toml", None, "no such file"),
        ("x.json", None, "ends in .md or .toml"),
        (".", None, "no `agents` folder"),
        (".", "vibes", "choose from"),
    ],
)
def test_bad_input_is_refused_with_its_cause(write, tmp_path, name, runtime, cause):
    write("x.json", "{}")
    with pytest.raises(NotFound, match=cause):
        check_agents([tmp_path / name], runtime)
