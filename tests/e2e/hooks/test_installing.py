import json
import sys
import tomllib

import pytest

from ledger import InvalidSettings, NotFound
from ledger.ingest.hooks.health import hook_health
from ledger.ingest.hooks.installing import plan
from ledger.sources.vibe import READER

THEIR_JSON = {
    "model": "é",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []},
}
THEIR_TOML = (
    '# Keep this.\n[[hooks]]\nname = "mine"\ntype = "post_agent"  # And this.\ncommand = "say done"\n'
)
FILES = (".claude/settings.json", ".codex/hooks.json", ".vibe/hooks.toml")


@pytest.fixture
def settings(private_home):
    paths = [private_home / name for name in FILES]
    for path in paths:
        path.parent.mkdir()
        path.write_text(THEIR_TOML if path.suffix == ".toml" else json.dumps(THEIR_JSON))
    return paths


def edit(home, *runtimes, install=True):
    return [each.apply() for each in plan(home, runtimes, install=install)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def parsed(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())


def test_install_merges_keeps_a_backup_and_is_idempotent(cli, settings, private_home):
    before = contents(private_home)
    assert "type /hooks" in cli("hooks", "install").stdout
    for path in settings:
        assert "say done" in path.read_text() and "ledger_cli.hook" in path.read_text()
        assert [backup.read_bytes() for backup in path.parent.glob("*.ledger-backup-*")] == [before[path]]
    assert settings[2].read_text().startswith(THEIR_TOML)

    installed = contents(private_home)
    again = cli("hooks", "install").stdout
    assert again.count("already installed") == 5
    assert again.endswith(f"The hooks record into {cli.environment['LEDGER_HOME']}\n")
    assert contents(private_home) == installed


def test_uninstall_leaves_what_was_there_before(home, settings):
    before = list(map(parsed, settings))
    edit(home)
    edit(home, install=False)
    assert list(map(parsed, settings)) == before
    assert settings[2].read_text().strip() == THEIR_TOML.strip()


def test_a_dry_run_shows_the_change_and_makes_none(cli, settings, private_home):
    before = contents(private_home)
    assert '+name = "ledger-note"' in cli("hooks", "install", "--dry-run").stdout
    assert contents(private_home) == before


def test_missing_files_are_created_by_install_only(home, private_home):
    edit(home, install=False)
    assert contents(private_home) == {}
    assert edit(home, "vibe", "codex") == [None, None]
    assert set(contents(private_home)) == {private_home / name for name in FILES[1:]}
    with pytest.raises(NotFound, match="choose from claude-code, codex, gemini-cli, opencode, vibe"):
        edit(home, "emacs")


def test_installing_for_another_ledger_replaces_the_hooks(home, tmp_path, settings):
    edit(tmp_path)
    assert hook_health(home, "vibe", READER.hooks).cause == "the hooks there write to another ledger"
    edit(home)
    assert not any(str(tmp_path) in path.read_text() for path in settings)
    assert hook_health(home, "vibe", READER.hooks).state == "installed"


def test_hooks_whose_python_is_gone_show_as_broken(home, settings):
    edit(home)
    settings[2].write_text(settings[2].read_text().replace(sys.executable, "/gone/python"))
    assert "/gone/python is gone" in hook_health(home, "vibe", READER.hooks).cause


def test_a_link_stays_a_link_and_the_mode_stays(home, settings, tmp_path):
    kept = settings[0].rename(tmp_path / "dotfile")
    kept.chmod(0o640)
    settings[0].symlink_to(kept)
    edit(home)
    assert (
        settings[0].is_symlink() and "ledger_cli" in kept.read_text() and kept.stat().st_mode & 0o777 == 0o640
    )


@pytest.mark.parametrize(
    "toml", ["\ufeff" + THEIR_TOML.replace("\n", "\r\n"), "", "hooks = []", THEIR_TOML.strip()]
)
def test_ordinary_variations_of_the_files_are_merged(home, settings, toml):
    settings[0].write_text("\ufeff{\r\n}\r\n")
    settings[1].write_text("\n")
    settings[2].write_bytes(toml.encode())
    edit(home)
    assert "Stop" in parsed(settings[0])["hooks"] and "Stop" in parsed(settings[1])["hooks"]
    assert parsed(settings[2])["hooks"][-1]["name"] == "ledger-answered"


@pytest.mark.parametrize(
    ("index", "text"), [(1, '{"hooks": {},}'), (1, "[]"), (1, '{"hooks": []}'), (2, "[[hooks")]
)
def test_a_file_that_cannot_be_read_stops_every_change(home, settings, private_home, index, text):
    settings[index].write_text(text)
    before = contents(private_home)
    with pytest.raises(InvalidSettings, match=f"{settings[index]}.*Nothing was changed"):
        edit(home)
    assert contents(private_home) == before
