"""`ledger reread` corrects the record from the originals. A patch plays a reader's next edition."""

import shutil

import pytest

from ledger.chain import cache
from ledger.ingest.corrections.rereading import reread
from ledger.sources.claude_code import READER, messages, tools
from ledger.sources.claude_code.copies import Copies, HistoryStart
from ledger.sources.otlp import dialects
from ledger.sources.otlp.step import Outline, Step
from support import spans
from support.misreadings import MISREADINGS, entries, fresh, missed_revision, standing, summary_as_human

SECRET = "ghp_" + "Zx81Kq0PwLm3Vb7Nc5Td9Ys2Hg6Jf4Ra0UeQ"


@pytest.fixture
def misread(ledger, logs, monkeypatch, tmp_path):
    """Imports with a reader that misses refusals and takes summaries for the human, and deletes the logs."""

    def import_and_delete():
        with monkeypatch.context() as poorer:
            poorer.setattr(tools, "human_input", lambda *_: None)
            poorer.setattr(messages, "_RUNTIME_PREFIXES", ())
            ledger.import_logs(logs)
        monkeypatch.setattr(READER, "edition", READER.edition + 1)
        right = fresh(logs, tmp_path / "fresh")
        shutil.rmtree(logs)
        return right

    return import_and_delete


@pytest.mark.both_databases
def test_the_record_comes_to_equal_a_fresh_import_without_the_logs(main, misread, ledger, cli, home, url):
    for misreading in MISREADINGS:
        misreading(main)
    right = misread()
    rehearsal = reread(ledger._log, None, dry_run=True)
    assert standing(home, url) != right
    done = reread(ledger._log, main.session, dry_run=False)
    assert (done.added, done.retracted) == (rehearsal.added, rehearsal.retracted) == (1, 1)
    assert standing(home, url) == right
    assert reread(ledger._log, None, dry_run=False).added == 0
    assert not (home / "cache" / "scratch").exists()
    cli("verify")


def test_a_query_meanwhile_leaves_the_restored_files_alone(main, ledger, home, logs):
    ledger.import_logs(logs)
    with cache.scratch(home) as folder:
        (folder / "session.jsonl").write_text("{}")
        ledger.tasks()
        assert (folder / "session.jsonl").exists()


def test_a_redacted_original_makes_no_poorer_record_and_no_false_claim(main, misread, ledger, home, logs):
    missed_revision(main)
    image = {"type": "image", "source": {"type": "base64", "data": "iVBORw0KGgo" + "A1b2" * 4000}}
    main.result(main.call("Read", file_path="logo.png"), [image])
    main.path.write_text(main.path.read_text().replace("Use CHF.", f"Use CHF and {SECRET}."))
    kept = shutil.copytree(logs, logs.with_name("kept"))
    right = misread()
    assert reread(ledger._log, None, dry_run=False).retracted == 0
    assert standing(home) == right
    assert ledger.import_logs(kept).changed == 0


def test_nothing_is_read_again_from_an_erased_session(main, misread, ledger, cli, home):
    missed_revision(main)
    summary_as_human(main)
    misread()
    cli("erase", "--matching", "wants a cart", "--reason", "Asked for.", "--yes")
    size = len(entries(home))
    reread(ledger._log, None, dry_run=False)
    assert len(entries(home)) == size


def test_spans_that_gave_no_event_give_them_now(ledger, cli, monkeypatch):
    def as_unknown(span):
        return Step(
            Outline(span.span_id, span.parent_id, "other", span.start_ns // 1000, span.end_ns // 1000)
        )

    with monkeypatch.context() as poorer:
        poorer.setattr(dialects, "read", as_unknown)
        spans.send(
            ledger, spans.agent(1, None, 0, 9, "lead", "Count.", "Four."), spans.tool(2, 1, 1, 2, "ls")
        )
    assert ledger.tasks() == []
    assert "Would add" in cli("reread", "--dry-run").stdout
    assert cli.json("reread")["added"] > 0
    lead = spans.by_agent(ledger)["lead"]
    assert ([each.text for each in lead.results], [each.tool for each in lead.tool_calls]) == (
        ["Four."],
        ["ls"],
    )
    assert cli.json("reread")["added"] == 0


def test_what_was_read_rightly_is_left_alone(shared, ledger, cli):
    ledger.import_logs(shared / "corpus", settle=True)
    summary = cli.json("reread")
    assert (summary["added"], summary["retracted"], summary["problems"]) == (0, 0, [])
    assert summary["logs"] > 0 and summary["traces"] > 0


def test_without_originals_it_says_so(cli):
    assert "no originals" in cli("reread").stdout
    assert "no task matches" in cli("reread", "abc", status=2).stderr


def test_a_session_that_was_retracted_as_a_copy_stays_so(main, ledger, home, logs, monkeypatch):
    main.answer("Working.")
    twin = "ffffffff-ffff-4fff-8fff-ffffffffffff"
    main.path.with_stem(twin).write_text(main.path.read_text().replace(main.session, twin))
    with monkeypatch.context() as poorer:
        poorer.setattr(Copies, "history_start", lambda *_: HistoryStart())
        ledger.import_logs(logs)
    monkeypatch.setattr(READER, "edition", READER.edition + 1)
    main.path.with_stem(twin).touch()
    assert ledger.import_logs(logs).retracted

    right = standing(home)
    monkeypatch.setattr(READER, "edition", READER.edition + 1)
    assert reread(ledger._log, None, dry_run=False).passed_over == 1
    assert standing(home) == right
