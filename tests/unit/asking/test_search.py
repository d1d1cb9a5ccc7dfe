import json
import sqlite3
from contextlib import closing

import pytest

from ledger import InvalidQuery
from ledger.readmodel import file
from support.events import answered, append, at, event, told


def hits(run, *arguments):
    return json.loads(run("search", *arguments, "--json"))["hits"]


def test_a_phrase_is_found_in_instructions_calls_and_envelopes(ledger, run):
    append(
        ledger,
        told("a", "Mind the ÜBER case.", time=at(1)),
        event("tool.called", "a", tool="grep", arguments={"for": ["über", "Über"]}, time=at(2)),
        answered("a", envelope={"assessment": "Fine.", "open_questions": ["über?"]}, time=at(3)),
        told("b", "Something else."),
    )
    assert [(hit["found_in"], hit["snippet"]) for hit in hits(run, "über")] == [
        ("answer", "über?"),
        ("call", "über"),
        ("instructions", "Mind the ÜBER case."),
    ]
    assert len(hits(run, "über", "--since", at(2))) == 2
    assert hits(run, "über", "--task", "b") == []


@pytest.mark.parametrize(("text", "count"), [('"C:\\tmp"\n\x1bnext', 1), ("\\n", 0), ("s%y", 0), ("s.y", 0)])
def test_arguments_are_searched_literally_and_without_their_escapes(ledger, run, text, count):
    append(ledger, event("tool.called", "a", tool="bash", arguments={"cmd": 'say "C:\\tmp"\n\x1bnext'}))
    assert len(hits(run, text)) == count


def test_a_cut_list_says_so(ledger, run):
    append(ledger, *(told("a", "x" * 500 + " needle \x1b[2J" + "y" * 500) for _ in range(32)))
    text = run("search", "needle")
    assert "Not shown: 2 older hits" in text
    assert text.count(r"needle \x1b") + text.count("needle\n") == 30


@pytest.fixture
def worked(ledger):
    definition = {"instructions": "You review\nmigrations.", "description": "A careful reviewer."}
    call = event("tool.called", "b", id="call", tool="WebFetch", arguments={"url": "a.example"}, time=at(3))
    append(
        ledger,
        told("a", "Review the “comma\r\n   handling”, and don\u2019t use `eval` or 'exec'.", time=at(1)),
        event("task.described", "b", definition=definition, time=at(2)),
        event("task.started", "b", agent="reviewer", time=at(2)),
        event("task.described", "b", definition=definition, time=at(2)),
        call,
        event(
            "tool.returned",
            "b",
            call="call",
            outcome="error",
            output=[{"type": "text", "text": "     9→the first\n    10→    line\n    11\tends\n404\t/gone"}],
            error="Timed out",
            time=at(4),
        ),
    )


@pytest.mark.parametrize(
    ("text", "task", "where", "tool", "snippet"),
    [
        ("webfetch", "b", "call", "WebFetch", "WebFetch a.example"),
        ("timed out", "b", "output", "WebFetch", "Timed out"),
        ("review migrations", "b", "definition", None, "You review\nmigrations."),
        ("careful", "b", "definition", None, "A careful reviewer."),
    ],
)
def test_tools_outputs_and_definitions_are_found(worked, run, text, task, where, tool, snippet):
    found = [(hit["task"], hit["found_in"], hit["tool"], hit["snippet"]) for hit in hits(run, text)]
    assert found == [(task, where, tool, snippet)]
    assert len(hits(run, text, "--agent", "reviewer")) == 1


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *(
            (text, 1)
            for text in ("comma handling", '"comma handling"', "“comma handling”", " comma\nhandling\n")
        ),
        *((text, 1) for text in ('the "comma handling", and', "the comma", "'don't use eval'", "«or exec»")),
        *((text, 1) for text in ("first line ends", "10→    line", "404 /gone", '" the first "')),
        *((text, 0) for text in ("commahandling", "dont", "text", '" irst "', "out the first")),
    ],
)
def test_line_breaks_and_quotation_marks_are_ignored(worked, run, text, count):
    assert len(hits(run, text)) == count


def test_a_search_can_be_kept_to_some_places(worked, run):
    assert json.loads(run("search", "review", "--json"))["totals"] == {"definition": 1, "instructions": 1}
    assert [hit["task"] for hit in hits(run, "review", "--in", "Instructions")] == ["a"]
    assert run("search", "review", "--in", "call", "--in", "output") == "No call or output has this text.\n"
    with pytest.raises(InvalidQuery, match="give some text"):
        run("search", " ")


@pytest.mark.parametrize("gap", [" ", "\n" * 5000])
def test_the_snippet_is_the_recorded_text_around_the_match(ledger, run, gap):
    before = 'ß  "x"\n' * 900
    append(ledger, told("a", f"{before}one{gap}two{'.' * 100}"))
    assert [hit["snippet"] for hit in hits(run, "One two")] == [f"…{before[-30:]}one{gap}two{'.' * 80}…"]


def test_long_outputs_are_found_until_they_are_erased(ledger, run):
    with ledger.task("main", "Look.") as task:
        for number in range(3):
            with task.tool("cat") as call:
                call.output = "filler " * 400_000 + f"needle{number}"
            assert [hit["snippet"][-7:] for hit in hits(run, "needle")][::-1] == [
                f"needle{each}" for each in range(number + 1)
            ]
    assert ledger.verify().intact
    ledger.erase(matching="needle1", reason="Asked.")
    assert [hit["snippet"][-7:] for hit in hits(run, "needle")] == ["needle2", "needle0"]


def test_what_was_retracted_is_not_found(ledger, run):
    append(ledger, told("a", "A needle.", id="said"), told("a", "Hay."))
    assert len(hits(run, "needle")) == 1
    append(ledger, event("event.retracted", "a", event="said", reason="Misread."))
    assert hits(run, "needle") == []


def test_verify_notices_texts_that_were_hidden_from_search(worked, ledger, run):
    run("search", "review")
    assert ledger.verify().intact
    (path,) = file.all_in(ledger.home)
    with closing(sqlite3.connect(path)) as model, model:
        model.execute("UPDATE search_texts SET texts = (SELECT texts FROM search_texts WHERE task = 'a')")
    file.seal(path)
    assert "in its table search_texts" in ledger.verify().first_damage.detail


@pytest.mark.parametrize(("marks", "snippet"), [('"', 'Say "a".'), ("``", "Run ``b``."), ("'", "It's c.")])
def test_quotation_marks_alone_are_searched_for(ledger, run, marks, snippet):
    append(ledger, told("a", 'Say "a".'), told("a", "Run ``b``."), told("b", "It's c."))
    assert [hit["snippet"] for hit in hits(run, marks)] == [snippet]
