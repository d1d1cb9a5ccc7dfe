import json

import pytest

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
