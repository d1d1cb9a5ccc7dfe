import csv
import io
import json
import re
from decimal import Decimal

import pytest

from ledger.errors import InvalidQuery
from support.events import append, told


def test_every_type_prints_in_every_format(run):
    sql = "SELECT *, [now()] AS nested FROM test_all_types()"
    rows = json.loads(run("query", sql, "--json"), parse_constant=pytest.fail)
    header, *lines = csv.reader(io.StringIO(run("query", sql, "--csv")))
    assert (len(rows), len(lines), list(rows[0])) == (3, 3, header)
    assert max(map(len, run("query", sql).splitlines())) <= 80


def test_json_keeps_digits_text_and_repeated_columns(run):
    sql = """SELECT 1 AS a, 2 AS a, 3 AS a_2, 1234567890123456789.01 AS d, ['nan'::DOUBLE] AS n,
        'NaN é' || chr(155) AS t, TIMESTAMPTZ '2026-01-01 01:00:00+01' AS z; -- The end."""
    text = run("query", "-", "--json", stdin=sql)
    assert text.isascii()
    assert json.loads(text, parse_float=Decimal) == [
        {"a": 1, "a_3": 2, "a_2": 3, "d": Decimal("1234567890123456789.01"), "n": ["NaN"]}
        | {"t": "NaN é\x9b", "z": "2026-01-01T00:00:00Z"}
    ]


def test_no_formula_runs_however_a_spreadsheet_splits(ledger, run):
    for text in ("=1+1", "  @a", "\t=1", "\r=1", "a;=1", 'a;"+1', "a\n-1", "\xa0=1", "\x1b[2J"):
        append(ledger, told("a", text))
    text = run("query", 'SELECT instructions AS "=head", -1.5 AS n FROM revisions', "--csv")
    assert "\x1b" not in text
    assert [row[1] for row in csv.reader(io.StringIO(text))] == ["n", *["-1.5"] * 9]
    assert not re.search(r'(^|[;\n])[\s"]*[-+=@]', text)


def test_a_table_fits_and_says_what_it_cut(run):
    sql = "SELECT range AS n, chr(27) || repeat('é', 100) || 'end' AS t FROM range(201)"
    text = run("query", sql)
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert "is cut" in text
    assert "Only the first 200 rows" in text
    assert run("query", sql, "--full").count("end") == 201


def test_a_result_larger_than_one_fetch_is_whole(run, tmp_path):
    (tmp_path / "q.sql").write_text("FROM range($n::BIGINT)")
    assert run("query", "--file", tmp_path / "q.sql", "--param", "n=5000", "--csv").count("\n") == 5001


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM events",
        "SELECT 1; DROP TABLE tasks",
        "SELECT 1) AS a; DROP TABLE tasks; FROM (SELECT 1",
        "SET enable_external_access = true",
        "COPY tasks TO '{folder}/new.csv'",
        "ATTACH '{folder}/new.db'",
        "FROM read_text('{folder}/private.csv')",
        "FROM '{folder}/private.csv'",
        "FROM glob('{folder}/*')",
    ],
)
def test_sql_cannot_change_the_log_or_touch_a_file(ledger, run, tmp_path, sql):
    append(ledger, told("a"))
    (tmp_path / "private.csv").write_text("a\n1\n")
    with pytest.raises(InvalidQuery):
        run("query", sql.format(folder=tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["private.csv"]
    assert ledger.trace("a").revisions[0].instructions == "Work."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["laterate"], "Did you mean late-rate"),
        (["fan-out", "--param", "min=1"], "it has min_children"),
        (["PIVOT tasks ON runtime USING count(*)"], "PIVOT must list its values"),
        (["SELECT $a"], "needs --param a="),
        (["FROM tasks", "--agent", "a"], "JOIN scope"),
        (["SELECT if(range < 500000, 1, error('far in')) FROM range(500001)", "--csv"], "far in"),
    ],
)
def test_a_wrong_question_is_refused_with_the_reason(run, arguments, message):
    with pytest.raises(InvalidQuery, match=message):
        run("query", *arguments)


def test_a_pivot_that_lists_its_values_runs(run):
    assert json.loads(run("query", "PIVOT (SELECT 'a' AS x) ON x IN ('a')", "--json")) == [{"a": 1}]


def test_an_error_in_sql_exits_with_2(cli):
    done = cli("query", "SELECT nope FROM tasks", "--csv", status=2)
    assert (done.stdout, '"nope" not found' in done.stderr) == ("", True)
