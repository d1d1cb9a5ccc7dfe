import shutil
import sys

import pytest
import typer

from ledger_cli.commands.report import Format, run


@pytest.mark.parametrize(("name", "start"), [("r.HTML", "<!doctype"), ("r.md", "# Audit"), ("r.json", "{")])
def test_the_ending_gives_the_format_and_only_the_owner_can_read_it(cli, tmp_path, name, start):
    file = tmp_path / name
    file.write_text("older")
    file.chmod(0o644)
    assert cli("report", "-o", file).stdout == ""
    assert file.read_text().startswith(start)
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "missing/r.html"], "No such file or directory"),
        (["-o", "r.pdf"], "end the file's name"),
        (["-o", "r.html", "--json"], "html and json"),
        (["--framework", "pci"], "eu-ai-act"),
    ],
)
def test_bad_options_are_explained(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("report", *arguments, status=2).stderr


def test_a_report_cannot_replace_the_log(late_answer, cli, home):
    assert "ledger's own files" in cli("report", "--json", "-o", home / "ledger.db", status=2).stderr
    assert len(cli.json("tasks")) == 2


def test_a_terminal_gets_markdown_and_never_html(home, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(typer.BadParameter, match="not for a terminal"):
        run(asked_format=Format.HTML, home=home)
    run(home=home)
    assert capsys.readouterr().out.startswith("# Audit")


def test_deleting_the_cache_changes_nothing(late_answer, cli, home):
    before = cli.json("report", "lead", "--framework", "soc2", "--framework", "soc2")
    shutil.rmtree(home / "cache")
    after = cli.json("report", "lead", "--framework", "soc2")
    assert before | {"made_at": None} == after | {"made_at": None}
    assert after["rules"]["late-result"]["open"] == 1
