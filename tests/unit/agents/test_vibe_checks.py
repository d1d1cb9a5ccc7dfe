import pytest

from ledger.sources.vibe.authority import declared_authority

SUBAGENT = 'agent_type = "subagent"\ndescription = "Reviews code."\n'
MODE = 'agent_type = "agent"\n'
SAFE = 'safety = "safe"\n'
NEVER_BASH = '[tools.bash]\npermission = "never"\n'


def codes(agent):
    return [finding.code for finding in agent.findings]


@pytest.mark.parametrize(
    ("code", "wrong", "remedy", "right"),
    [
        ("ignored-key", 'system_prompt = "x"', "`instructions`", 'system_prompt_id = "cli"'),
        ("ignored-key", 'model = "small"', "`active_model`", 'active_model = "small"'),
        ("ignored-key", "auto_approve = true", "Remove", '[tools.bash]\npermission = "always"'),
        ("ignored-key", "bypass_tool_permissions = true", "Remove", ""),
        ("ignored-key", 'enable_tools = ["edit"]', "`enabled_tools`", 'enabled_tools = ["edit"]'),
        ("ignored-key", '[tools.bash]\npermision = "never"', "`permission`", NEVER_BASH),
        ("ignored-key", '[tools]\nbash = "never"', "bash.permission", NEVER_BASH),
        ("unknown-key", 'colour = "red"', "Remove", 'theme = "red"'),
        ("unknown-key", NEVER_BASH + 'enabled_tools = ["edit"]', "Remove", NEVER_BASH + "denylist = []"),
        ("unknown-tool", 'enabled_tools = ["edit_file"]', "`edit`", 'enabled_tools = ["Edit"]'),
        ("unknown-tool", 'enabled_tools = ["list_dir"]', "`bash`", 'disabled_tools = ["list_dir"]'),
        ("unknown-tool", 'enabled_tools = ["grep"]', "`bash`", 'enabled_tools = ["git_bash"]'),
        ("unknown-tool", 'enabled_tools = ["re:("]', "read_file", 'enabled_tools = ["re:.*_file"]'),
        ("unknown-tool", 'disabled_tools = ["edit_file"]', "`edit`", 'disabled_tools = ["edit"]'),
        ("unknown-tool", '[tools.Bash]\npermission = "never"', "`bash`", NEVER_BASH),
        ("unavailable-tool", 'enabled_tools = ["web_fetch"]', "Remove", 'disabled_tools = ["web_fetch"]'),
        ("subagent-cannot-ask", 'enabled_tools = ["ask_user_question"]', "Remove", 'enabled_tools = ["*"]'),
        ("invalid-permission", '[tools.bash]\npermission = "NEVER"', '"never"', NEVER_BASH),
        ("rejected", 'safety = "read-only"', "neutral", 'safety = "neutral"'),
        ("rejected", 'enabled_tools = "read_file"', "[", 'enabled_tools = ["read_file"]'),
        ("rejected", "disabled_tools = [1]", "[", "disabled_tools = []"),
        ("rejected", 'tools = ["read_file"]', "`enabled_tools`", "[tools]"),
        ("restriction-not-enforced", SAFE, "enabled_tools", SAFE + 'enabled_tools = ["read_file"]'),
        (
            "restriction-not-enforced",
            SAFE + 'enabled_tools = ["bash"]\n[tools.bash]\npermission = "ask"',
            "enabled_tools",
            SAFE + 'enabled_tools = ["bash"]\n' + NEVER_BASH,
        ),
    ],
)
def test_a_mistake_is_found_and_its_near_miss_is_not(check, code, wrong, remedy, right):
    (finding,) = check("x.toml", SUBAGENT + wrong).findings
    assert finding.code == code
    assert remedy in finding.remedy
    assert codes(check("x.toml", SUBAGENT + right)) == []


@pytest.mark.parametrize(
    ("settings", "tools"),
    [
        ("enabled_tools = []", "read_file write_file edit bash skill"),
        ('enabled_tools = [""]', ""),
        ('enabled_tools = ["read_file", "edit_file", "grep", "ask_user_question"]', "read_file"),
        ('enabled_tools = ["*_FILE"]\ndisabled_tools = ["re:write.*"]', "read_file"),
        ('base_disabled = ["edit"]\n' + NEVER_BASH + 'allowlist = ["ls"]', "read_file write_file skill"),
        ('enabled_tools = ["bash"]\n[tools.bash]\npermission = "deny"', "bash"),
    ],
)
def test_the_authority_is_what_vibe_lets_through(check, settings, tools):
    assert check("x.toml", SUBAGENT + settings).authority.tools == tuple(tools.split())


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("x.toml", 'agent_type = "subagent"\ndescription = " "', "missing-description"),
        ("x.toml", "\ufeff" + SUBAGENT, "rejected"),
        ("Main.toml", SUBAGENT, "rejected"),
    ],
)
def test_a_file_that_vibe_refuses_gets_no_authority(check, name, text, code):
    agent = check(name, text)
    assert (codes(agent), agent.authority) == ([code], None)


def test_read_only_in_the_name_or_description_is_a_claim(check):
    assert codes(check("read_only.toml", SUBAGENT)) == ["restriction-not-enforced"]
    assert codes(check("x.toml", SUBAGENT.replace("Reviews", "Read-only for"))) == [
        "restriction-not-enforced"
    ]
    assert codes(check("x.toml", SUBAGENT.replace("Reviews", "Not read-only: edits"))) == []
    assert codes(check("thread-only.toml", SUBAGENT)) == []


def test_a_mode_may_ask_the_user_and_use_mcp_tools(check):
    assert codes(check("x.toml", MODE + 'enabled_tools = ["ask_user_question", "jira_*"]')) == []
    assert codes(check("x.toml", 'enabled_tools = ["read_file"]')) == ["not-a-subagent"]


def test_bypassing_permissions_undoes_the_never_of_a_mode(check):
    mode = MODE + SAFE + 'enabled_tools = ["bash"]\n'
    assert codes(check("x.toml", mode + NEVER_BASH)) == []
    bypassing = check("x.toml", mode + "bypass_tool_permissions = true\n" + NEVER_BASH)
    assert codes(bypassing) == ["restriction-not-enforced"]


def test_imports_honour_the_older_name_of_disabled_tools():
    assert declared_authority({"base_disabled": ["edit"]}).denied_tools == ("edit",)
