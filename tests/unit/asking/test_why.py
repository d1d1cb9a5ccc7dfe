import json

import pytest

from support.events import answered, append, at, delegation, event, told


@pytest.fixture(autouse=True)
def outside_any_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(ledger, tmp_path):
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
        *shell("near-miss", "black data.py a.pyc a.py.bak"),
        *shell("looks", "cat a.py | wc -l > count; git add a.py"),
        *shell("formats", "cat a.py && black ."),
    )
    found = why(run, "a.py")
    assert tools(found) == [["second", "first"], ["formats", "sed", "unsure"], ["failed", "refused"]]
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


def test_a_command_that_redirects_or_edits_in_place_is_an_inferred_write(ledger, project, run):
    (project / "a.py").write_text("one\ntwo\n")
    append(ledger, *shell("echo", "echo one > a.py"), *shell("sed", "sed -i s/x/two/ a.py"))
    found = why(run, "a.py")
    assert [(each["tool"], each["basis"]) for each in found["writes"]] == [
        ("sed", "inferred"),
        ("echo", "inferred"),
    ]
    assert tools(why(run, "a.py:1")) == [["echo"], ["sed"], []]


def test_a_recorded_move_is_followed(ledger, project, run):
    append(
        ledger,
        *call("create", targets=["draft.py"]),
        *shell("first", "mv draft.py old.py"),
        *shell("second", "mv old.py a.py"),
    )
    append(
        ledger,
        event(
            "tool.called",
            "lead",
            tool="later",
            effect="write",
            targets=["old.py"],
            time="2999-01-01T00:00:00Z",
        ),
    )
    assert tools(why(run, "a.py")) == [["second", "first", "create"], [], []]


@pytest.mark.parametrize("worktree", [".claude/worktrees/graft", ".worktrees/team/graft"])
def test_a_worktree_inside_the_project_counts_where_its_text_arrived(ledger, project, run, worktree):
    (project / "a.py").write_text("pears = 17\n")
    append(
        ledger,
        event("task.started", "side", project=f"{project}/{worktree}"),
        *call("merged", task="side", old_string="", new_string="pears = 17"),
        *call("dropped", task="side", old_string="", new_string="figs = 3"),
    )
    assert tools(why(run, project / "a.py")) == [["merged"], [], []]


@pytest.fixture
def three_lines(ledger, project, private_home):
    (project / "lib").mkdir()
    (project / "lib/a.py").write_text("one\ntwo\nthree\n")
    (private_home / "link").symlink_to(project)
    for word in ("one", "two", "three"):
        append(ledger, *call(word, targets=["lib/a.py"], old_string="", new_string=word))
    append(
        ledger, *call("outside", targets=["library.py"]), event("task.started", "idle", project=str(project))
    )


@pytest.mark.parametrize(
    ("place", "written"),
    [
        *(
            (f"lib/a.py{suffix}", ["two"])
            for suffix in (":2", ":2:5", ":2:", ":2:    two = 2", "#L2", "#L2C4", ":2 ")
        ),
        *(
            (f"lib/a.py{suffix}", ["three", "two"])
            for suffix in (":2-3", "#L2-L3", ":3-2", ":2,3", ":2-999999999")
        ),
        ("~/link/lib/a.py:1", ["one"]),
        (r".\lib\a.py:1", ["one"]),
        *((folder, ["three", "two", "one"]) for folder in ("lib", "lib/", "./lib", "lib\\")),
        (".", ["outside", "three", "two", "one"]),
    ],
)
def test_a_place_may_be_typed_in_any_usual_way(three_lines, run, place, written):
    assert tools(why(run, place)) == [written, [], []]


def test_a_range_says_which_lines_each_call_wrote_and_a_folder_which_files(three_lines, run):
    assert [each["lines"] for each in why(run, "lib/a.py:1-2")["writes"]] == [[2], [1]]
    assert "lib/a.py: 3 writes" in run("why", ".")


def test_a_file_whose_name_looks_like_a_line_is_that_file(ledger, project, run):
    (project / "a.py:2").touch()
    append(ledger, *call("odd", targets=["a.py:2"]))
    assert tools(why(run, "a.py:2"))[0] == ["odd"]


def test_another_machines_folder_is_matched_by_its_end(ledger, project, run):
    append(
        ledger, *call("far", targets=["/srv/app/lib/a.py"]), *call("near-miss", targets=["/srv/glib/a.py"])
    )
    assert tools(why(run, "lib"))[0] == ["far"]


@pytest.mark.parametrize(
    ("answer", "reply", "is_shown"),
    [
        ("I would use CHF.", "yes please", True),
        ("CHF or euros?", "the first", True),
        ("Done.", "Now the docs.", False),
    ],
)
def test_a_short_reply_comes_with_what_it_answered(ledger, project, run, answer, reply, is_shown):
    append(ledger, answered("lead", text=answer), told("lead", reply), *call("write"))
    proposal = why(run, "a.py")["writes"][0]["chain"][0]["in_reply_to"]
    assert proposal == ({"position": 2, "text": answer} if is_shown else None)
    assert (f'in reply to "{answer}"' in run("why", "a.py")) == is_shown


def test_a_yes_that_opens_a_continued_session_answers_the_original(ledger, run):
    append(
        ledger,
        *session("first", 0, "Plant something."),
        answered("first", text="Pears?", time=at(2)),
        *session("second", 10, "yes", continues="first"),
        *call("write", task="second"),
    )
    assert why(run, "a.py")["writes"][0]["chain"][0]["in_reply_to"]["text"] == "Pears?"


def test_earlier_instructions_are_listed_and_a_withdrawn_one_is_never_cut(ledger, project, run):
    words = ["Use CHF.", "ok", "One.", "Two.", "Three.", "Four.", "Write it."]
    append(
        ledger, *(told("lead", each, id=f"r{number}") for number, each in enumerate(words)), *call("write")
    )
    append(
        ledger, told("lead", "Later."), event("revision.withdrawn", "lead", revision="r0", reason="Euros.")
    )
    earlier = why(run, "a.py")["earlier_instructions"]
    assert [each["instructions"] for each in earlier] == ["Fix the parser.", "Use CHF.", *words[2:-1]]
    assert [each["withdrawn"] and each["withdrawn"]["reason"] for each in earlier[:3]] == [
        None,
        "Euros.",
        None,
    ]
    text = run("why", "a.py")
    assert ('because "Euros."' in text, "One." in text, "2 more instructions" in text) == (
        True,
        False,
        True,
    )


def test_a_fork_lists_what_the_original_had_been_told(ledger, run):
    append(
        ledger,
        event("task.started", "first", time=at(0)),
        told("first", "Plant pears.", id="pears", time=at(1)),
        *session("second", 10, "Water them.", continues="first"),
        told("first", "Said after the fork.", time=at(30)),
        event("revision.withdrawn", "first", revision="pears", reason="Figs."),
        *call("write", task="second"),
    )
    assert [each["instructions"] for each in why(run, "a.py")["earlier_instructions"]] == ["Plant pears."]
    assert "WITHDRAWN" in run("why", "a.py")


def test_a_patch_given_to_a_shell_is_an_inferred_write(ledger, project, run):
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: a.py\n+one\n*** End Patch\nEND"
    append(ledger, *shell("patch", patch))
    assert tools(why(run, "a.py")) == [["patch"], [], []]
