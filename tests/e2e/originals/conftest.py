import pytest

from support.claude_code import Agent


@pytest.fixture
def logs(tmp_path):
    return tmp_path.resolve() / "claude/projects"


@pytest.fixture
def session(logs):
    """A parent that has delegated once. Its thinking is in no event."""
    lead = Agent(logs / "-shop")
    lead.prompt("Review the parser, please.")
    lead.reply({"type": "thinking", "thinking": 'Only the log knows of Müller\'s "plan".'})
    lead.reviewer = lead.spawn("Check the zebra commas.", background=False)
    lead.reviewer.answer("The giraffe commas are fine.")
    lead.hand_back(lead.reviewer, "The giraffe commas are fine.")
    lead.answer("All is well.")
    return lead


@pytest.fixture
def settings(home):
    home.mkdir(exist_ok=True)
    return (home / "settings.toml").write_text
