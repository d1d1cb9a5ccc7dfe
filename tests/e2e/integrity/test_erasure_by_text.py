"""Every spelling of a text is erased, and every place where it stays is named."""

import base64
import html
import json
import unicodedata
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, quote_plus

import pytest

from ledger import InvalidEvent
from ledger.config.hook_files import HookFiles
from ledger.integrity.matching import Texts
from ledger.store.tokens import Tokens
from support import spans
from support.events import append, event, told
from support.originals import chunks, everything
from support.sessions import claude_session


def nested(text, depth, **options):
    return nested(json.dumps({"to": text}, **options), depth - 1, **options) if depth else text


SPELLINGS = {
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "compatibility": lambda text: unicodedata.normalize("NFKD", text),
    "upper case": str.upper,
    "upper case in json": lambda text: json.dumps(text.upper()),
    "json in upper case": lambda text: json.dumps(text).upper(),
    "decomposed in json": lambda text: nested(unicodedata.normalize("NFD", text), 2),
    "deep json": lambda text: nested(text, 7),
    "deep json, not ascii": lambda text: nested(text, 4, ensure_ascii=False),
    "every letter escaped": lambda text: (
        "\\u" + text.encode("utf-16-be").hex("|", 2).upper().replace("|", "\\u")
    ),
    "percent": quote,
    "percent twice, in json": lambda text: nested(quote(quote(text)), 2),
    "json in a form": lambda text: quote_plus(json.dumps(text)),
    "python": ascii,
    "python bytes": lambda text: repr(text.encode()),
    "html": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
    "soft hyphen": lambda text: f"{text[:2]}\u00ad{text[2:]}",
    "bytes": lambda text: {"base64": base64.b64encode(b"\xff" + text.encode()).decode()},
    "utf-16": lambda text: {"base64": base64.b64encode(text.encode("utf-16")).decode()},
    "a key": lambda text: [{text: 1}],
}


@pytest.mark.parametrize(
    "name", ["José Müller", "Straße", "Οδυσσεύς", "Y\u0131ld\u0131z", "𠮷田 ｶﾞｸ", "김민수", 'D\'Arcy/"Dé"']
)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_name_is_found_however_it_is_spelled(name, spelling):
    spelled = SPELLINGS[spelling](name)
    for asked in (name, unicodedata.normalize("NFD", name), name.upper()):
        assert Texts([asked]).are_in(spelled)
        assert Texts([asked]).may_be_in(json.dumps(spelled, ensure_ascii=False).encode())
    assert not Texts([name + "x"]).are_in(spelled)


@pytest.mark.parametrize(
    ("asked", "text"), [("Jose", "José"), ("%20", "a b"), ("\\n", "a\nb"), ("ab", ["a", "b"])]
)
def test_other_texts_are_not_found(asked, text):
    assert not Texts([asked]).are_in(text)


def test_a_text_with_backslashes_is_found_at_any_depth():
    assert all(Texts(["C:\\new\\té"]).are_in(nested("C:\\new\\té", depth)) for depth in range(5))


def test_all_spellings_go_from_payloads_evidence_originals_and_waiting_spans(ledger, tmp_path):
    name = "José Müller"
    outputs = [spell(name) for spell in SPELLINGS.values()]
    append(
        ledger,
        *(event("tool.returned", "t", call="c", outcome="ok", output=each) for each in [*outputs, "Jo"]),
    )
    ledger.task("lead", "Go.").evidence(name.encode("latin-1"))
    session = claude_session(tmp_path)
    with session.path.open("a") as file:
        file.write(json.dumps({"type": "custom", "note": nested(name.upper(), 3)}) + "\n")
    ledger.import_logs(tmp_path)
    spans.send(ledger, spans.tool(2, 1, 0, 1, "look", output=nested(name, 3)))

    receipt = ledger.erase(matching=name, reason="On request.")

    assert (receipt.kinds["tool.returned"], receipt.evidence, receipt.spans) == (len(outputs), 1, 1)
    assert chunks(ledger) == []


def test_a_person_is_found_in_any_normalisation(ledger):
    ledger.task("lead", "Go on with it.", person=unicodedata.normalize("NFD", "José"))
    assert ledger.erase(person="JOSÉ", reason="On request.").erased == [0, 1]


def test_an_invisible_text_is_refused(ledger):
    ledger.task("lead", "Go.")
    with pytest.raises(InvalidEvent, match="empty"):
        ledger.erase(matching="\u200b", reason="On request.")


def test_every_place_where_the_text_stays_is_named(ledger, cli, home):
    authority = {"label": "for Zoë", "tools": ["mail_zoë"], "permissions": {"ZOË": "ask"}}
    append(ledger, event("task.started", "a", source_id="mail-Zoe\u0308", authority=authority), told("a"))
    spans.send(ledger, spans.agent(1, None, 0, 9, "zoë's agent"), spans.tool(3, 2, 1, 2, "call_zoë"))
    with closing(Tokens(home, ledger._log.url)) as tokens:
        tokens.create("zo-laptop", "write")
    (home / "policy.toml").write_text("# Ask Zoë.\n")

    receipt = ledger.erase(matching="Zoë", dry_run=True)

    assert [(each.kind, set(each.fields)) for each in receipt.in_structure] == [
        ("task.started", {"source_id", "authority.label", "authority.tools", "authority.permissions"}),
        ("task.started", {"agent"}),
    ]
    assert [(each.where, each.fields) for each in receipt.elsewhere] == [
        ("table task", ("source_id",)),
        ("table span", ("marks.name",)),
        ("table pending", ("facts.tool",)),
        ("policy.toml", ()),
    ]
    assert "marks.name of table span" in cli("erase", "--matching", "Zoë").stdout
    assert [each.where for each in ledger.erase(matching="zo-lap", dry_run=True).elsewhere] == ["table token"]


def test_an_id_is_named_but_not_a_few_digits_in_a_hash(ledger):
    append(ledger, told("case-4711"), told("0123456789abcdef4711"))
    assert [each.task for each in ledger.erase(matching="4711", dry_run=True).in_structure] == ["case-4711"]


@pytest.fixture
def hooks(home):
    files = HookFiles(str(home))
    files.note_failure("codex", "import: there is no log at /home/zebulon/a.jsonl")
    files.note_failure("codex", "note: gave up")
    files.note_answer("/logs/Zebulon.jsonl", "child")
    files.note_answer("/logs/other.jsonl", "child")
    return files


@pytest.mark.parametrize("has_log", [False, True])
def test_the_hooks_files_lose_the_text_and_keep_the_rest(ledger, home, hooks, has_log):
    if has_log:
        ledger.task("lead", "Go.")
    (home / "hooks/failures.log.old").write_text("2026-01-01T00:00:00Z vibe import: ZEBULON\n")
    assert ledger.erase(matching="zebulon", dry_run=True).hook_records == 3
    assert ledger.erase(matching="zebulon", reason="On request.").hook_records == 3
    left = {path.name: path.read_text().partition(" ")[2] for path in (home / "hooks").iterdir()}
    assert left == {
        "failures.log": "codex note: gave up\n",
        "failures.log.old": "",
        "answers-other.jsonl": "",
    }


def test_an_erasure_by_age_takes_old_failures_and_any_erasure_the_hashes_of_notes(ledger, home, hooks):
    ledger.task("lead", "Go.")
    hooks.claim_note("lead", "5d41402abc")
    assert ledger.erase(before=datetime.now(UTC) - timedelta(days=1), reason="Old.").hook_records == 0
    assert ledger.erase(before=datetime.now(UTC) + timedelta(days=1), reason="Old.").hook_records == 2
    assert b"zebulon" not in everything(ledger) and b"5d41402abc" not in everything(ledger)
