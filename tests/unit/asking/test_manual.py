import re
import shlex

from ledger.analytics.named_queries import named_queries
from support.events import answered, append, delegation, told
from support.manual import blocks, text_of

PAGE = "docs/reference/queries.md"
MANUAL = text_of(PAGE)


def test_the_documented_columns_exist(ledger):
    table = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", MANUAL.partition("## Views")[2], re.MULTILINE)
    assert len(table) == 8
    with ledger.connect() as views:
        for view, columns in table:
            assert set(re.findall(r"`(\w+)`", columns)) <= set(views.sql(f"FROM {view}").columns)


def test_the_examples_run(ledger, run):
    append(ledger, told("lead"), *delegation("lead", "reviewer"), told("lead"), answered("reviewer"))
    assert all(run(*shlex.split(line)[1:]) for line in "".join(blocks(PAGE, "sh")).splitlines())
    exec("".join(blocks(PAGE, "python")), names := {})
    assert names["late"] == [("reviewer", "Done.")]
    assert "late-result" in run("query", "SELECT rule FROM findings")


def test_every_named_query_and_parameter_is_documented():
    for each in named_queries():
        row = re.search(rf"^\| `{each.name}` .*", MANUAL, re.MULTILINE)[0]
        assert dict(re.findall(r"`(\w+)=(\w+)`", row)) == each.defaults
