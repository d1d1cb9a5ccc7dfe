import io
import re
from pathlib import Path

import pytest

from ledger.events.lines import KINDS
from ledger_cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(("page", "late"), [("README.md", 1), ("docs/recorder.md", 0)])
def test_the_python_examples_run(page, late, ledger, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    exec("\n".join(blocks(page, "python")), {})
    assert any(task.results for task in ledger.tasks())
    assert len(ledger.tasks(late=True)) == late


def test_the_json_lines_example_gives_a_late_result(ledger):
    ledger.append(io.BytesIO(blocks("docs/events.md", "jsonl")[0].encode()))
    assert ledger.trace("review-1").results[0].late is True


def test_every_command_and_kind_is_documented():
    commands, events = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "events.md"))
    names = [
        each.name for each in (*app.registered_commands, *app.registered_groups) if each.hidden is not True
    ]
    assert [name for name in names if f"`ledger {name}" not in commands] == []
    assert [kind for kind in KINDS if f"`{kind}`" not in events] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    links = re.findall(r"\]\(([\w./-]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
