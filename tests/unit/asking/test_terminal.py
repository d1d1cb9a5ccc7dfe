import time

from ledger_cli.terminal import Page, one_line


def test_wrapping_drops_no_character(capsys):
    text = " ".join(f"\u200d\xa0\ufe0f \u200de\u0301{'x' * length}" for length in range(50, 90))
    with Page() as page:
        page.row("", text)
    assert "".join(capsys.readouterr().out.split()) == "".join(text.split())


def test_a_table_pads_by_cells_and_shows_markup_and_controls_as_text(capsys):
    with Page() as page:
        page.table(["name", "n", "note"], [["日本", "1", "[bold]\x1b"], ["a", "20", ""]], [4, 2], {1})
    assert capsys.readouterr().out == "name   n  note\n日本   1  [bold]\\x1b\na     20\n"


def test_a_long_run_of_spaces_takes_linear_time(capsys):
    text, began = f"a{' ' * 100_000}b", time.process_time()
    with Page() as page:
        page.row("", one_line(text))
    assert capsys.readouterr().out.split() == ["a", "b"]
    assert time.process_time() - began < 5
