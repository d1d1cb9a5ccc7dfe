import json

import pytest

from ledger.sources.claude_code.agent_files import find_agent_file
from ledger.sources.codex.roles import find_role_file
from ledger.sources.vibe.agent_files import own_agent_files
from support.sessions import vibe_session


@pytest.fixture
def define(write):
    def define(path, name="reader", description="Reads.", line_end="\n"):
        text = f"---\nname: {name}\ndescription: {description}\n---\nFrom {path}.\n"
        return write(path, text.replace("\n", line_end))

    return define


@pytest.fixture
def cwd(write):
    """A working directory two folders deep in a repository."""
    write("work/shop/.git/HEAD", "")
    return write("work/shop/api/v1/a.py", "").parent


@pytest.fixture
def config(private_home):
    return private_home / ".claude"


def in_order_of_priority(files, find):
    """Each file is found once those before it are gone."""
    for file in files:
        assert find() == file
        file.unlink()
    assert find() is None


def test_claude_codes_order(define, cwd, config, private_home):
    define("work/.claude/agents/outside-the-repository.md")
    files = [
        define(private_home / "etc/claude-code/.claude/agents/a.md"),
        define("work/shop/api/.claude/agents/team/a.md"),
        define("work/shop/.claude/agents/a.md"),
        define(config / "agents/a.md"),
    ]
    in_order_of_priority(files, lambda: find_agent_file("reader", str(cwd), config))


def test_this_machines_files_are_not_those_of_a_copied_log(define, tmp_path, private_home):
    define(private_home / "etc/claude-code/.claude/agents/a.md")
    define(private_home / ".claude/agents/a.md")
    define("work/.claude/agents/a.md")
    for project in (private_home, tmp_path / "work/absent", r"C:\work"):
        assert find_agent_file("reader", str(project), tmp_path / "copy") is None


def test_a_worktree_without_agents_has_those_of_its_main_checkout(define, write, cwd, config, tmp_path):
    main = define("work/shop/.claude/agents/a.md")
    define(config / "agents/a.md")
    worktree = write("graft/.git", f"gitdir: {tmp_path}/work/shop/.git/worktrees/graft\n").parent
    assert find_agent_file("reader", str(worktree), config) == main


def test_no_file_is_taken_where_claude_code_could_have_taken_another(define, cwd, config):
    users = define(config / "agents/a.md")
    define("work/shop/.claude/agents/a.md")
    rival = define("work/shop/.claude/agents/b.md")
    assert find_agent_file("reader", str(cwd), config) is None
    rival.unlink()
    skipped = define("work/shop/.claude/agents/a.md", description="Use when: asked", line_end="\r\n")
    assert find_agent_file("reader", str(cwd), config) is None
    users.unlink()
    assert find_agent_file("reader", str(cwd), config) == skipped


def test_a_plugins_agent_goes_by_its_full_name(define, write, cwd, config):
    cache, logged = config / "plugins/cache/market", "/home/pat/.claude/plugins/cache/market"
    plugins = {
        "kit@market": [
            {"installPath": f"{logged}/kit/2"},
            {"installPath": f"{logged}/kit/1", "projectPath": "/x"},
        ],
        "box@market": [{"installPath": f"{logged}/box/1", "projectPath": str(cwd)}],
    }
    write(config / "plugins/installed_plugins.json", json.dumps({"version": 2, "plugins": plugins}))
    write(cache / "box/1/.claude-plugin/plugin.json", '{"name": "crate", "agents": ["./own/a.md"]}')
    define(cache / "kit/1/agents/a.md")
    expected = {
        "kit:reader": define(cache / "kit/2/agents/a.md"),
        "kit:review:reader": define(cache / "kit/2/agents/review/a.md"),
        "kit:nameless": write(cache / "kit/2/agents/nameless.md", "---\ndescription: x\n---\n"),
        "crate:reader": define(cache / "box/1/own/a.md"),
        "reader": define(config / "agents/a.md"),
        "gone:reader": None,
    }
    assert {name: find_agent_file(name, str(cwd), config) for name in expected} == expected


def test_codexs_order(write, cwd, tmp_path):
    role = 'developer_instructions = "Read."'
    write("work/.codex/agents/reader.toml", role)
    files = [write(f"{at}/.codex/agents/reader.toml", role) for at in ("work/shop/api", "work/shop", "user")]
    in_order_of_priority(files, lambda: find_role_file("reader", str(cwd), tmp_path / "user/.codex"))


def test_vibes_order_also_for_a_store_that_was_moved(write, cwd, tmp_path, private_home):
    settings = f'agent_paths = ["{tmp_path}/team"]\n[session_logging]\nsave_dir = "{tmp_path}/store"'
    write(private_home / ".vibe/config.toml", settings)
    write("work/shop/.vibe/config.toml", 'agent_paths = ["extra"]')
    folders = (tmp_path / "team", cwd / "extra", cwd / ".vibe/agents", private_home / ".vibe/agents")
    files = [write(folder / "reader.toml", "") for folder in folders]
    session = tmp_path / "store/unified/one"
    assert list(own_agent_files("reader", session, str(cwd))) == files[:1]
    assert list(own_agent_files("reader", tmp_path / "copy/one", None)) == []
    in_order_of_priority(files, lambda: next(own_agent_files("reader", session, str(cwd)), None))


def test_vibes_moved_store_is_a_usual_place_beside_the_default(ledger, write, private_home):
    vibe_session(private_home, "After the move.")
    (private_home / ".vibe/logs/session").rename(private_home / "store")
    vibe_session(private_home, "Before the move.")
    write(private_home / ".vibe/config.toml", "[damaged")
    assert ledger.import_logs().logs == {"vibe": 1}
    write(private_home / ".vibe/config.toml", '[session_logging]\nsave_dir = "~/store"')
    assert ledger.import_logs().logs == {"vibe": 2}
