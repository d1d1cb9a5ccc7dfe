import json

import pytest

from support.events import append, at, delegation, event, told


@pytest.fixture
def project(ledger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    append(ledger, event("task.started", "lead", project=str(tmp_path)), told("lead", "Fix the parser."))
    return tmp_path


def call(name, outcome="ok", task="lead", effect="write", targets=("a.py",), **arguments):
    return [
        event("tool.called", task, id=name, tool=name, effect=effect, targets=targets, arguments=arguments),
        event("tool.returned", task, call=name, outcome=outcome),
    ]


def shell(name, command, outcome="ok"):
    return call(name, outcome, effect="execute", targets=None, command=command)


def why(run, place):
    return json.loads(run("why", place, "--json"))


def tools(found):
    return [[each["tool"] for each in found[part]] for part in ("writes", "possible", "not_written")]


def test_only_a_write_that_succeeded_is_a_write(ledger, project, run):
    append(
        ledger,
        *call("first"),
        *call("second", targets=["./lib/../a.py"]),
        *call("refused", "denied"),
        *call("failed", "error"),
        *call("unsure", None),
        *call("read", effect="read"),
        *call("elsewhere", targets=["data.py"], content="See a.py."),
        *call("nowhere", targets=None),
        *shell("sed", "cd .\nsed -i s/x/y/ a.py; false", "error"),
        *shell("near-miss", "cat data.py a.pyc a.py.bak"),
    )
    found = why(run, "a.py")
    assert tools(found) == [["second", "first"], ["sed", "unsure"], ["failed", "refused"]]
    assert found["unplaced_writes"] == 1


def test_the_chain_goes_to_the_top_and_back_past_a_mere_ok(ledger, project, run):
    append(
        ledger,
        *(told("lead", "Use semicolons."), told("lead", "ok"), *delegation("lead", "coder")),
        told("lead", "Too late to matter."),
        *call("write", task="coder", targets=[str(project / "a.py")], content="x\x1b[2J"),
    )
    chain = why(run, "a.py")["writes"][0]["chain"]
    assert [each["instructions"] for each in chain] == ["Be coder.", "ok", "Use semicolons."]
    text = run("why", "a.py")
    assert r"+ x\x1b[2J" in text
    assert f"#{chain[-1]['position']}" in text


def test_a_line_belongs_to_the_edit_that_brought_it_in(ledger, project, run):
    (project / "a.py").write_text("one\n  two\nby_hand\n")
    append(
        ledger,
        *call("create", content="one\n"),
        *call("extend", old_string="one", new_string="one\ntwo"),
        *call("rewrite", content="one\ntwo\nthree\n"),
    )
    assert tools(why(run, "a.py:1")) == [["create"], [], []]
    assert tools(why(run, "a.py:2")) == [["extend"], [], []]
    assert "3 other writes of the file did not add this text" in run("why", "a.py:3")


def test_a_rewrite_that_brings_a_removed_line_back_wrote_it(ledger, project, run):
    (project / "a.py").write_text("one\none\n")
    removal = call("remove", old_string="one", new_string="")
    append(ledger, *call("create", content="one"), *removal, *call("restore", content="one"))
    found = why(run, "a.py:1")
    assert tools(found)[0] == ["restore", "create"]
    assert found["line"]["occurrences"] == 2


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "no such file"), ("x\n", "1 to 1"), ("x\n\n", "blank")]
)
def test_a_line_that_cannot_be_matched_is_said_to_be_unknown(ledger, project, run, content, reason):
    if content:
        (project / "a.py").write_text(content)
    append(ledger, *call("create", content="x\n"))
    found = why(run, "a.py:2")
    assert reason in found["line"]["unknown_because"]
    assert found["writes"][0]["line_match"] is None


def test_the_end_of_a_path_counts_only_if_the_file_here_is_unknown(ledger, project, run):
    append(ledger, *call("far", targets=["/srv/app/a.py"]), *call("near-miss", targets=["/srv/data.py"]))
    assert "/srv/app/a.py (matched by the end of its path)" in run("why", "a.py")
    assert why(run, project / "a.py")["files"] == []
    append(ledger, *call("here"))
    found = why(run, "a.py")
    assert (tools(found)[0], found["other_files"]) == (["here"], ["/srv/app/a.py"])


@pytest.mark.parametrize("place", ["lib/cart.py", r"lib\Cart.py", r"c:\work\shop\lib\cart.py"])
def test_all_spellings_of_a_windows_path_are_one_file(ledger, project, run, place):
    append(
        ledger,
        event("task.started", "desk", project=r"C:\work\shop"),
        *call("first", task="desk", targets=[r"lib\cart.py"]),
        *call("second", task="desk", targets=["c:/Work/shop/lib/Cart.py"]),
        *call("other", task="desk", targets=[r"mylib\cart.py"]),
        *call("shell", task="desk", effect="execute", targets=None, command=r"del lib\CART.PY"),
    )
    found = why(run, place)
    assert tools(found) == [["second", "first"], ["shell"], []]
    assert (found["files"], found["exact"]) == (["C:/work/shop/lib/cart.py"], place.startswith("c:"))


def session(task, second, *words, continues=None):
    started = event("task.started", task, forked_from=continues, time=at(second))
    return [started, *(told(task, each, time=at(second + 1)) for each in words)]


def instructions(run):
    return [each["instructions"] for each in why(run, "a.py")["writes"][0]["chain"]]


@pytest.mark.parametrize(
    ("said", "chain"),
    [
        (["continue"], ["continue", "go on", "Plant pears."]),
        ([], [None, "go on", "Plant pears."]),
        (["Plant figs.", "ok"], ["ok", "Plant figs."]),
    ],
)
def test_a_mere_continue_leads_into_the_session_that_it_continues(ledger, run, said, chain):
    append(
        ledger,
        *session("first", 0, "Look around.", "Plant pears."),
        *session("second", 10, "go on", continues="first"),
        *session("third", 20, *said, continues="second"),
        told("first", "Said after the fork.", time=at(30)),
        *call("write", task="third"),
    )
    assert instructions(run) == chain


def test_the_originals_revision_is_unknown_if_it_may_have_come_after_the_fork(ledger, run):
    append(
        ledger,
        *session("first", 0, "Plant pears."),
        told("first", "Plant figs.", time=None),
        event("task.ended", "first", status="completed", time=at(30)),
        *session("second", 10, "continue", continues="first"),
        *call("write", task="second"),
    )
    assert instructions(run) == ["continue", None]


def test_sessions_that_claim_to_continue_each_other_are_followed_once(ledger, run):
    append(ledger, *session("one", 0, "ok", continues="two"), *session("two", 10, "ok", continues="one"))
    append(ledger, *call("write", task="two"))
    assert instructions(run) == ["ok", "ok"]
