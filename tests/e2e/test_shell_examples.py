import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
import typer

from ledger_cli.app import app
from support.manual import PAGES, blocks

_NEED_A_SERVER = {"serve", "export", "push", "watch"}


def commands_on(page):
    """The words after each `ledger`, up to a comment or a pipe."""
    text = "".join(blocks(page, "sh"))
    lines = re.findall(r"(?:^|\| |^\w+=\S+ )ledger ([^|\n]*)", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def test_the_readme_works_from_top_to_bottom(cli, shared, private_home, monkeypatch):
    shutil.copytree(shared / "corpus/vibe/c-late-result", private_home / ".vibe/logs/session")
    (private_home / ".vibe/agents").mkdir()
    (private_home / ".vibe/agents/reader.toml").write_text(
        'agent_type = "subagent"\ndescription = "Reads."\nenabled_tools = ["read_file"]\n'
    )
    monkeypatch.chdir(private_home)
    said = {}
    for words in commands_on("README.md"):
        if words[0] not in _NEED_A_SERVER:
            # The recording grows older, and must stay within the period.
            spelled = [re.sub(r"^30d$", "2026-01-01", word.replace("~", str(private_home))) for word in words]
            done = cli(*takewhile(">".__ne__, spelled), status=int(words[0] == "audit"))
            said[words[0]] = done.stdout
            if ">" in words:
                Path(words[-1]).write_text(done.stdout)
    assert said["trace"].startswith('LATE  "Quoted commas break the parser."')
    assert "late-result" in said["audit"]
    assert "are as they were signed" in said["verify"]
    assert "This is a preview" in said["erase"]
    assert Path("report.html").exists()
    assert Path("case.zip").exists()


@pytest.mark.parametrize("page", [page for page in PAGES if commands_on(page)], ids=lambda page: page.name)
def test_each_example_names_a_command_and_its_options(page):
    for words in commands_on(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, words
