import asyncio
import io
import re
import runpy

import pytest
import typer

from ledger import sources
from ledger.config.settings import Settings
from ledger.events import Event
from ledger.events.fields import Mixed, Structure
from ledger.events.parsing import KINDS
from ledger_cli.app import app
from support.manual import PAGES, ROOT, blocks


@pytest.mark.parametrize(("page", "late"), [("README.md", 1), ("docs/guides/recorder.md", 0)])
def test_the_python_examples_run(page, late, ledger, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    exec("\n".join(blocks(page, "python")), {})
    assert any(task.results for task in ledger.tasks())
    assert len(ledger.tasks(late=True)) == late


def test_the_service_example_runs(ledger, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    exec(blocks("docs/guides/services.md", "python")[0], service := {})
    with service["ledger"]:
        asyncio.run(service["handle"]("Where is my invoice?"))
    assert [task.status for task in ledger.tasks()] == ["completed"] * 2


def test_the_json_lines_example_gives_a_late_result(ledger):
    ledger.append(io.BytesIO(blocks("docs/reference/events.md", "jsonl")[0].encode()))
    assert ledger.trace("review-1").results[0].late is True


def test_every_command_and_kind_is_documented():
    commands, events = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "events.md"))
    names = typer.main.get_command(app).commands
    assert [name for name in names if f"`ledger {name}" not in commands] == []
    assert [kind for kind in KINDS if f"`{kind}`" not in events] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    links = re.findall(r"\]\(([\w./-]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_lead_to_one(page):
    def sections(name):
        titles = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
    assert [(name, section) for name, section in links if section not in sections(name)] == []


def test_the_example_reader_is_all_that_a_new_runtime_needs(ledger, tmp_path, private_home, monkeypatch):
    (tmp_path / "chat").mkdir()
    (tmp_path / "chat/__init__.py").write_text(blocks("docs/internals/readers.md", "python")[0])
    monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])
    line = re.search(r"`(\{.*\})`", (ROOT / "docs/internals/readers.md").read_text())[1]
    (private_home / ".chat").mkdir()
    reply = line.replace("m1", "m2").replace("user", "assistant")
    (private_home / ".chat/s1.chat").write_text(f"{line}\n{reply}\n")
    assert ledger.import_logs().logs == {"chat": 1}
    traced = ledger.trace("s1")
    assert traced.revisions[0].instructions == "Hello."
    assert (traced.status, [answer.late for answer in traced.results]) == ("completed", [False])


def test_the_example_settings_load(home):
    home.mkdir()
    (home / "settings.toml").write_text(blocks("docs/reference/importing.md", "toml")[0])
    assert not Settings.load(home).projects.admits("/srv/secret-plan")


def test_the_rules_page_is_up_to_date(capsys):
    runpy.run_path(str(ROOT / "scripts/write-rules-page"), run_name="__main__")
    assert (ROOT / "docs/reference/rules.md").read_text() == capsys.readouterr().out


def test_the_example_policy_works(ledger):
    with ledger.task("lead", "Ship it.").tool("bash", {"command": "npm publish"}, effect="execute"):
        pass
    (ledger.home / "policy.toml").write_text(blocks("docs/reference/audit.md", "toml")[0])
    assert ledger.connect().sql("SELECT rule, severity FROM findings").fetchall() == [("published", "high")]


def test_the_format_page_lists_what_each_kind_hashes():
    page = (ROOT / "docs/reference/format.md").read_text()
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
