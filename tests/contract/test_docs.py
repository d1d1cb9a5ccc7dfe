import asyncio
import io
import re
import runpy
import shlex
from typing import get_args

import pytest
import typer
from pydantic import BaseModel

from ledger import sources
from ledger.config.policy import Policy
from ledger.config.settings import Settings
from ledger.events import Event
from ledger.events.fields import Mixed, Structure
from ledger.events.parsing import KINDS
from ledger_cli.app import app
from support.manual import PAGES, ROOT, blocks, text_of


def test_the_recorders_examples_run(ledger, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    whole, *steps = blocks("docs/guides/recorder.md", "python")
    exec(whole, {})
    exec("\n".join(steps), {})
    assert [task.agent for task in ledger.tasks(late=True)] == ["reviewer"]
    assert [task.agent for task in ledger.tasks() if task.results] == ["reviewer", "lead", "tester", "worker"]
    assert not ledger.audit().fails_at("high")


def test_the_service_example_runs(ledger, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    exec(blocks("docs/guides/services.md", "python")[0], service := {})
    with service["ledger"]:
        asyncio.run(service["handle"]("Where is my invoice?"))
    assert [task.status for task in ledger.tasks()] == ["completed"] * 2


def test_the_json_lines_example_gives_a_late_result(ledger):
    ledger.append(io.BytesIO(blocks("docs/reference/events.md", "jsonl")[0].encode()))
    assert ledger.trace("review-1").results[0].late is True


def test_every_kind_of_event_is_documented():
    assert [kind for kind in KINDS if f"`{kind}`" not in text_of("docs/reference/events.md")] == []


@pytest.mark.parametrize("name", ["commands", "rules"])
def test_a_generated_page_is_up_to_date(name, capsys):
    runpy.run_path(str(ROOT / f"scripts/write-{name}-page"), run_name="__main__")
    assert text_of(f"docs/reference/{name}.md") == capsys.readouterr().out, "run `make docs`"


def _sections(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    titles = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_to_a_section_in_it(page):
    def leads_somewhere(name, section):
        target = (ROOT / page).parent / name if name else ROOT / page
        return target.exists() and (not section or section in _sections(target))

    links = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page))
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_index_lists_every_page():
    listed = {f"docs/{name}" for name in re.findall(r"\]\(([\w/-]+\.md)", text_of("docs/README.md"))}
    assert listed == {page for page in PAGES if page.startswith("docs/")} - {"docs/README.md"}


def test_the_pages_that_the_code_cites_exist():
    files = [path for folder in ("src", "queries") for path in (ROOT / folder).rglob("*.*[ly]")]
    cited = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert cited and cited - set(PAGES) == set()


def _commands_on(page):
    """The words after each `ledger` in the page's shell examples, up to a comment or a pipe."""
    lines = re.findall(r"(?:^|\| |^\w+=\S+ )ledger ([^|\n]*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", list(filter(_commands_on, PAGES)))
def test_each_shell_example_names_a_command_and_its_options(page):
    for words in _commands_on(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, words


def _keys(annotation):
    """The names of the settings in a model, and in the models that it holds."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {key for each in get_args(annotation) for key in _keys(each)}
    return {
        key for name, field in annotation.model_fields.items() for key in _keys(field.annotation) or [name]
    }


def test_every_setting_and_variable_is_on_the_settings_page():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    variables = set(re.findall(r'environ\w*\.get\("([A-Z_]+)"', source))
    assert "LEDGER_HOME" in variables
    documented = set(re.findall(r"`(\w+)`", text_of("docs/reference/settings.md")))
    assert (_keys(Settings) | _keys(Policy) | variables) - documented == set()


def test_the_example_reader_is_all_that_a_new_runtime_needs(ledger, tmp_path, private_home, monkeypatch):
    (tmp_path / "chat").mkdir()
    (tmp_path / "chat/__init__.py").write_text(blocks("docs/internals/readers.md", "python")[0])
    monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])
    line = re.search(r"`(\{.*\})`", text_of("docs/internals/readers.md"))[1]
    (private_home / ".chat").mkdir()
    reply = line.replace("m1", "m2").replace("user", "assistant")
    (private_home / ".chat/s1.chat").write_text(f"{line}\n{reply}\n")
    assert ledger.import_logs().logs == {"chat": 1}
    traced = ledger.trace("s1")
    assert traced.revisions[0].instructions == "Hello."
    assert (traced.status, [answer.late for answer in traced.results]) == ("completed", [False])


@pytest.mark.parametrize("page", ["docs/reference/settings.md", "docs/guides/coding-agents.md"])
def test_the_example_settings_load(page, home):
    home.mkdir()
    (home / "settings.toml").write_text(blocks(page, "toml")[0])
    assert not Settings.load(home).projects.admits("/srv/secret-plan")


def test_the_example_policy_works(ledger):
    with ledger.task("lead", "Ship it.").tool("bash", {"command": "npm publish"}, effect="execute"):
        pass
    (ledger.home / "policy.toml").write_text(blocks("docs/reference/settings.md", "toml")[1])
    assert ledger.connect().sql("SELECT rule, severity FROM findings").fetchall() == [("published", "high")]


def test_the_format_page_lists_what_each_kind_hashes():
    page = text_of("docs/reference/format.md")
    common = Event.model_fields.keys()
    for kind, model in KINDS.items():
        hashed = [
            name
            for name, field in model.model_fields.items()
            if Structure in field.metadata or Mixed in field.metadata
        ]
        assert (
            f"| `{kind}` | {', '.join(f'`{name}`' for name in hashed if name not in common) or 'None'} |"
            in page
        )
