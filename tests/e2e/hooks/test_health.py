"""What `hooks install` and `status` say of hooks that are switched off or out of date."""

import json

import pytest

from ledger.ingest.hooks.health import hook_health
from ledger.ingest.hooks.installing import plan
from ledger.sources import readers
from support.sessions import claude_session

HOOKS = {reader.runtime: reader.hooks for reader in readers() if reader.hooks}
MANAGED = "etc/claude-code/managed-settings"
NO_HOOKS = '{"disableAllHooks": true}'
MANAGED_ONLY = '{"allowManagedHooksOnly": true}'


@pytest.fixture
def write(private_home):
    def write(name, text):
        (private_home / name).parent.mkdir(parents=True, exist_ok=True)
        (private_home / name).write_text(text)

    return write


def install(home, runtime):
    (edit,) = plan(home, [runtime], install=True)
    edit.apply()
    return edit


def health(home, runtime):
    return hook_health(home, runtime, HOOKS[runtime])


@pytest.mark.parametrize(
    ("runtime", "files", "key"),
    [
        ("claude-code", {".claude/settings.json": NO_HOOKS}, "disableAllHooks"),
        ("claude-code", {f"{MANAGED}.d/a.json": NO_HOOKS, f"{MANAGED}.json": "["}, "disableAllHooks"),
        (
            "claude-code",
            {".claude/settings.json": NO_HOOKS, f"{MANAGED}.json": '{"disableAllHooks": false}'},
            None,
        ),
        ("claude-code", {f"{MANAGED}.json": MANAGED_ONLY}, "allowManagedHooksOnly"),
        ("claude-code", {".claude/settings.json": MANAGED_ONLY}, None),
        ("codex", {".codex/config.toml": "features.hooks = false"}, "features.hooks"),
        ("codex", {".codex/config.toml": "features.codex_hooks = false"}, "features.codex_hooks"),
        (
            "codex",
            {"etc/codex/requirements.toml": "allow_managed_hooks_only = true"},
            "allow_managed_hooks_only",
        ),
        (
            "codex",
            {
                ".codex/config.toml": "features.hooks = true",
                "etc/codex/config.toml": "features.hooks = false",
            },
            None,
        ),
    ],
)
def test_a_setting_that_switches_hooks_off_is_named(home, write, runtime, files, key):
    for name, text in files.items():
        write(name, text)
    obstacles = install(home, runtime).obstacles
    assert [each.split("`")[1] for each in obstacles if "`" in each] == ([key] if key else [])
    assert health(home, runtime).obstacles == obstacles


def test_install_and_status_print_it(cli, write, ledger):
    ledger.task("someone", "Makes the ledger.")
    write(".claude/settings.json", NO_HOOKS)
    for command in (
        ["hooks", "install", "--dry-run"],
        ["hooks", "install"],
        ["hooks", "install"],
        ["status"],
    ):
        assert "witched off: `disableAllHooks` is set in" in " ".join(cli(*command).stdout.split())


def test_codexs_trust_is_read_from_its_hashes(write, private_home):
    # The hashes are those that Codex 0.177.3 gave for this command.
    trusted = {
        "stop": "32c94b946eb34eea9d6c8c396ba68c7c2282e392adc5fd04853b8f89ecd30702",
        "session_end": "b84af245febde65ee643ae6796e1e2ec64f1cf22a7bb87291911f7b4e0eddf8e",
        "post_tool_use": "0" * 64,
    }
    key = f'[hooks.state."{private_home}/.codex/hooks.json:{{}}:0:0"]\n'
    states = [key.format(event) + f'trusted_hash = "sha256:{digest}"\n' for event, digest in trusted.items()]
    write(".codex/config.toml", "".join(states) + key.format("interrupt") + "enabled = false")
    events = ("Stop", "SessionEnd", "PostToolUse", "Interrupt", "SubagentStop")
    text = json.dumps(
        {"hooks": {each: [{"hooks": [{"type": "command", "command": "echo é"}]}] for each in events}}
    )
    obstacles = HOOKS["codex"].obstacles(
        private_home, {"LEDGER_SYSTEM_CONFIG": str(private_home)}, text, bool
    )
    assert [each.partition(":")[0] for each in obstacles] == [
        "1 of 5 modified since you trusted them",
        "1 of 5 disabled",
        "1 of 5 untrusted",
    ]


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_an_earlier_versions_hooks_are_outdated_and_stay_in_place(home, cli, ledger, runtime):
    ledger.task("someone", "Makes the ledger.")
    path = install(home, runtime).path
    events = json.loads(path.read_text())["hooks"]
    earlier = {event: groups for event, groups in events.items() if event not in ("Interrupt", "StopFailure")}
    earlier["Stop"].append({"hooks": [{"type": "command", "command": "say done"}]})
    path.write_text(json.dumps({"hooks": earlier}))
    assert (health(home, runtime).state, health(home, runtime).outdated) == ("installed", True)
    printed = " ".join(cli("status").stdout.split())
    assert "`ledger hooks install` again" in printed and "broken" not in printed

    install(home, runtime)
    assert json.loads(path.read_text())["hooks"] == events | earlier
    assert not health(home, runtime).outdated

    del events["Stop"]
    path.write_text(json.dumps({"hooks": events}))
    assert health(home, runtime).state == "broken"


@pytest.mark.parametrize(("version", "added"), [("2.1.100", False), ("2.1.101", True)])
def test_an_old_claude_code_gets_no_event_that_would_void_its_settings(home, private_home, version, added):
    with claude_session(private_home).path.open("a") as log:
        log.write(json.dumps({"type": "system", "version": version}) + '\n{"type": "last-prompt"}\n')
    assert ("StopFailure" in install(home, "claude-code").after) is added
    assert not health(home, "claude-code").outdated
