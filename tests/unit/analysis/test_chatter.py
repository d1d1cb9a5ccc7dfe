"""Which messages raise no alarm. `pytest -s -k labelled` prints the figures in docs/internals/accuracy.md."""

import json
import re
import sys
import time
import tomllib
from itertools import product
from pathlib import Path
from random import Random

import pytest

from ledger.chain.warehouse import Warehouse
from ledger.config.chatter import MAX_CHARACTERS, default_chatter, normalise
from ledger.config.policy import Policy

FIRST_DEFAULTS = (
    *("ok", "okay", "k", "yes", "y", "yep", "yeah", "sure", "please", "thanks", "thank you", "lgtm"),
    *("continue", "go", "go on", "go ahead", "carry on", "keep going", "proceed", "do it"),
    *("good", "great", "fine", "sounds good", "looks good", "👍"),
)


@pytest.fixture
def quiet(ledger):
    """Gives those of the messages that are not substantive, and checks that DuckDB finds the same."""

    def among(messages, **settings):
        policy = Policy(**settings)
        with Warehouse(ledger._log, policy=policy) as warehouse:
            rows = warehouse.rows(
                "FROM unnest($texts::JSON::VARCHAR[]) AS said(text) WHERE NOT substantive(text)",
                {"texts": json.dumps(messages)},
            )
        found = [message for message in messages if not policy.is_substantive(message)]
        assert {row["text"] for row in rows} == set(found)
        return found

    return among


def labelled(name):
    return tomllib.loads((Path(__file__).parent / f"messages/{name}.toml").read_text("utf-8"))


def spelled_out(phrases):
    def choices(part):
        if part.startswith(("(", "[")):
            return part[1:-1].split("|") + [""] * part.startswith("[")
        return [part]

    parts = (re.split(r"(\(.*?\)|\[.*?\])", phrase) for phrase in phrases)
    return ["".join(chosen) for each in parts for chosen in product(*map(choices, each))]


@pytest.mark.parametrize(("name", "share"), [("tuning", 0.95), ("held-out", 0.8)])
def test_no_labelled_change_is_silenced_and_most_chatter_is_quiet(quiet, name, share):
    chatter, changes = labelled(name)["chatter"], labelled(name)["changes"]
    found, silenced = quiet(chatter), quiet(changes)
    print(
        f"\n{name}: {len(found)} of {len(chatter)} quiet, {len(silenced)} of {len(changes)} changes silenced"
    )
    assert silenced == []
    assert len(found) >= share * len(chatter)


def test_every_phrase_is_quiet_where_its_list_says_and_nowhere_else(quiet):
    """A phrase can hide a longer one that begins with it."""
    lists = {name: spelled_out(phrases) for name, phrases in default_chatter()}
    confirmations = lists["confirmations"] + lists["lone_confirmations"] + lists["emoji"]
    questions = [f"{phrase}?" for phrase in lists["questions"] + lists["marked_questions"]]
    opened = [f"{opener}, done?" for opener in lists["openers"]]
    harmless = confirmations + lists["questions"] + questions + opened
    assert set(harmless) - set(quiet(harmless)) == set()
    assert (
        quiet([f"{phrase}?" for phrase in confirmations] + lists["marked_questions"] + lists["openers"]) == []
    )
    assert (
        quiet([f"{phrase} use CHF" for phrase in harmless] + [f"not {phrase}" for phrase in harmless]) == []
    )


def test_what_was_quiet_by_default_in_the_first_version_still_is(quiet):
    pairs = [
        f"{one}{gap}{other}!" for one, gap, other in product(FIRST_DEFAULTS, (" ", ", "), FIRST_DEFAULTS)
    ]
    assert quiet(pairs) == pairs


@pytest.mark.parametrize(
    "spellings",
    [
        ["Sí, continúa", "si, continua", "SÍ, CONTINÚA"],
        ["İyi", "İYİ", "IYI", "I\u0307yi", "iyi"],
        ["TAMAMDIR", "tamamdır", "Tamamdir"],  # noqa: RUF001
        ["ok", "O\u212a", "ＯＫ！", "okkk", "ok 👍🏾", "¡Ok!"],  # noqa: RUF001
        ["Très bien", "TRE\u0300S BIEN", "tres  bien"],
    ],
)
def test_spellings_of_one_message_read_alike(quiet, spellings):
    assert quiet(spellings) == spellings


def test_python_and_duckdb_normalise_each_character_alike_or_to_one_that_no_phrase_has(ledger):
    with Warehouse(ledger._log) as warehouse:
        rows = warehouse.rows(
            "SELECT * FROM (SELECT chr(code::INT) AS raw, coalesce(normalised_message(raw), '') AS normal"
            f" FROM (FROM range(1, {0xD800}) UNION ALL FROM range({0xE000}, {sys.maxunicode + 1}))"
            " AS codes(code)) WHERE raw != normal"
        )
    in_duckdb, known = {row["raw"]: row["normal"] for row in rows}, set(default_chatter().pattern)
    for character in map(chr, range(1, sys.maxunicode + 1)):
        ours, theirs = normalise(character), in_duckdb.get(character, character)
        assert ours == theirs or not (set(ours) <= known or set(theirs) <= known), hex(ord(character))


def test_python_and_duckdb_agree_on_random_mixtures(quiet):
    random, messages = Random(0), labelled("tuning")
    pieces = messages["chatter"] * 4 + messages["changes"]
    gaps = ["", " ", " ", ", ", "\n", "?", "。", "-", "\u0307", "\0", "Σ", "🏽"]
    mixtures = [
        "".join(random.choice(pieces) + random.choice(gaps) for _ in range(random.randint(1, 3)))
        for _ in range(3000)
    ]
    assert 300 < len(quiet(mixtures + [each.upper() for each in mixtures])) < 5000


@pytest.mark.parametrize(
    "piece", ["k", "好", "네", "ok ", "go on ", ".", " ", "- ", "👍", "done? ", "so ", "si,"]
)
def test_repetition_takes_no_long_time(quiet, piece):
    longest = piece * ((MAX_CHARACTERS - 6) // len(piece))
    messages = [f"{longest}x", f"ok{longest}x", f"done{longest}x", f"{piece * 100_000}x"]
    assert quiet(messages) == []
    started = time.process_time()
    assert all(map(Policy().is_substantive, messages))
    assert time.process_time() - started < 0.5


def test_a_long_or_unreadable_message_is_substantive(quiet):
    longest = "ok".ljust(MAX_CHARACTERS, "!")
    assert quiet([longest, f"{longest}!", None]) == [longest]
    assert Policy().is_substantive("ok \ud800")


def test_a_policys_own_continuations_replace_the_default_and_are_taken_literally(quiet):
    harmless = ["Weiter!", "très bien, weiter", "(a|b)", "weiter " * 5]
    others = ["ok", "done?", "weiter?", "weiterrr", "tres bien", "weiter 👍", "a", "weiter " * 6]
    assert quiet(harmless + others, continuations=["weiter", "Très bien", "(a|b)"]) == harmless
    assert quiet(["ok", "is it done yet?"], continuations=[]) == []
