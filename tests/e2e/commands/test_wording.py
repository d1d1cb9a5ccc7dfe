"""What names a task, and who a revision is said to be from."""

import re

import pytest

from support.events import answered, append, delegation, event, saw, told


def test_tasks_go_by_their_title_or_purpose_and_else_by_their_instructions(ledger, cli):
    append(
        ledger,
        told("lead", "Price it."),
        event("task.described", "lead", title="Swiss prices"),
        event("task.spawned", "lead", child="drafter", purpose="Draft a note"),
        told("drafter", "Write one line."),
        *delegation("lead", "rater"),
    )

    def about(*options):
        return re.findall(
            r"Swiss prices|Price it|Draft a note|Write one line|Be rater", cli("tasks", *options).stdout
        )

    assert about() == ["Swiss prices", "Draft a note", "Be rater"]
    assert about("--full") == ["Swiss prices", "Price it", "Draft a note", "Write one line", "Be rater"]


@pytest.mark.parametrize(
    ("author", "heading", "in_trace", "in_report"),
    [
        ("human", "The human said", "", " from a human"),
        ("agent", "An agent said", " (from an agent)", " from an agent"),
        ("schedule", "A schedule said", " (from a schedule)", " from a schedule"),
        (None, "Said", "", ""),
    ],
)
def test_a_revision_is_put_in_its_authors_mouth(ledger, cli, tmp_path, author, heading, in_trace, in_report):
    change = told("lead", "Use CHF.", author=author)
    append(ledger, told("lead"), *delegation("lead", "kid"), change, answered("kid"), saw("lead"))
    traced = " ".join(cli("trace", "lead").stdout.split())
    assert f"{heading} in between" in traced
    assert f'2 "Use CHF."{in_trace} #3' in traced

    cli("trace", "lead", "--html", tmp_path / "view.html")
    view = (tmp_path / "view.html").read_text()
    assert f">{heading} in between<" in view and in_trace.strip(" ()") in view

    cli("report", "-o", tmp_path / "report.md")
    assert f"revision 2{in_report}, #3" in (tmp_path / "report.md").read_text()
