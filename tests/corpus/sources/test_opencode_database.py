"""opencode's database is live and holds credentials."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from ledger import Ledger, NotFound
from ledger.ingest.corrections.rereading import reread
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
from ledger.ingest.originals.showing import original_of
from ledger.sources.opencode import READER
from support.opencode import CREDENTIALS, Database, Session, report
from support.originals import everything, kept_text, position_of
from support.traces import answers


@pytest.fixture
def database(private_home):
    with closing(Database(private_home)) as database:
        yield database


@pytest.fixture
def main(database):
    session = Session(database)
    session.user("Draft a note in EUR.")
    session.delegate("Write it.", "119 EUR")
    session.answer("Done.")
    return session


@pytest.fixture
def fetched(monkeypatch):
    """The rows that are fetched from any opencode database."""
    rows, connect = [], sqlite3.connect

    def counting(name, *arguments, **options):
        connection = connect(name, *arguments, **options)
        if "opencode.db" in str(name):
            connection.row_factory = lambda _, row: rows.append(row) or row
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    return rows


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]])
def test_a_copy_is_read_whole_and_left_as_it_was(main, database, ledger, tmp_path, suffixes):
    folder = tmp_path / "what? 100% #1"
    folder.mkdir()
    if suffixes == [""]:
        database.close()
    for suffix in suffixes:
        shutil.copy(f"{database.path}{suffix}", folder)
    before = contents(folder)
    assert ledger.import_logs(folder).problems == []
    assert [answer.text for answer in ledger.trace(main.id).results] == ["Done."]
    assert contents(folder) == before


def test_neither_reader_nor_writer_waits_for_the_other(main, database, ledger):
    database.connection.execute("BEGIN IMMEDIATE")
    database.connection.execute("DELETE FROM event")
    assert ledger.import_logs().new_tasks == 2
    database.connection.execute("ROLLBACK")
    reading = READER().read(main.path)
    next(reading)
    main.user("Use CHF.")
    is_busy, *_ = database.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    assert not is_busy


def test_credentials_never_reach_the_ledger(main, ledger, fetched):
    ledger.import_logs()
    reread(ledger._log, None, dry_run=False)
    assert b"Draft a note in EUR." in kept_text(ledger)
    for secret in CREDENTIALS.values():
        assert secret.encode() not in everything(ledger)
        assert secret not in str(fetched)


def test_a_view_cannot_pass_credentials_off_as_events(main, database, ledger):
    database.connection.executescript(
        "ALTER TABLE event RENAME TO former;"
        "CREATE VIEW event AS SELECT aggregate_id, seq, type, secret AS data FROM former, credential"
    )
    summary = ledger.import_logs()
    assert (summary.added, "is prohibited" in summary.problems[0].cause) == (0, True)


def test_only_what_is_new_is_read(main, database, ledger, fetched):
    active, kept = Session(database), Bookmarks()
    active.user("Go on.")
    active.answer("Gone on.")
    database.write(("UPDATE session SET time_updated = 4000000000000 WHERE id = ?", active.name))
    import_logs(ledger._log, [], Options(bookmarks=kept, events_only=True))
    fetched.clear()
    active.user("Use CHF.")
    summary = import_logs(ledger._log, [], Options(bookmarks=kept, events_only=True))
    assert (summary.added, summary.unchanged) == (1, 1)
    assert [text in str(fetched) for text in ("Use CHF.", "Gone on.", "EUR")] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "environment"),
    [
        (".local/share/opencode/opencode-dev.db", {}),
        (".local/share/opencode/work", {"OPENCODE_DB": "work"}),
        ("elsewhere/mine.db", {"OPENCODE_DB": "{home}/elsewhere/mine.db"}),
        ("data/opencode/opencode.db", {"XDG_DATA_HOME": "{home}/data/"}),
    ],
)
def test_usual_places(private_home, ledger, monkeypatch, name, environment):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value.format(home=private_home))
    with closing(Database(private_home, name)) as database:
        (session := Session(database)).user("Hello.")
    assert ledger.import_logs().logs == {"opencode": 1}
    assert ledger.trace(session.id).host


def test_a_renamed_copy_is_known_by_its_tables(main, database, ledger, tmp_path):
    database.connection.execute("VACUUM INTO ?", [str(tmp_path / "backup.sqlite")])
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE session (id)")
    summary = ledger.import_logs(tmp_path)
    assert (summary.logs, summary.problems, ledger.trace(main.id).host) == ({"opencode": 1}, [], None)
    assert ledger.import_logs().added == 0
    with pytest.raises(NotFound, match=r"is whole and ends in \.db"):
        ledger.import_logs((tmp_path / "backup.sqlite").rename(tmp_path / "opencode.db.bak"))


def test_one_session_can_be_named(main, database, ledger):
    Session(database).user("Another.")
    assert ledger.import_logs(main.path).new_tasks == 2
    assert [each.cause for each in ledger.import_logs(database.path / "ses_0.jsonl").problems] == [
        "holds no session ses_0"
    ]
    with pytest.raises(NotFound, match="holds no such session"):
        ledger.import_logs(database.path / "anything")


def test_a_damaged_database_is_reported_with_the_cause(ledger, tmp_path):
    (tmp_path / "opencode.db").write_bytes(b"Not SQLite. " * 100)
    (problem,) = ledger.import_logs(tmp_path).problems
    assert (problem.path.name, "file is not a database" in problem.cause) == ("opencode.db", True)


def test_edited_and_removed_events_are_found_when_the_session_grows(main, database, ledger):
    ledger.import_logs()
    database.write(
        ("UPDATE event SET data = replace(data, 'in EUR', 'in USD')",),
        ("DELETE FROM event WHERE aggregate_id = ? AND data LIKE '%Done.%'", main.name),
    )
    main.user("More.")
    assert ledger.import_logs().changed == 2


def test_a_deleted_session_is_no_edit(main, database, ledger):
    ledger.import_logs()
    database.write(
        ("DELETE FROM event WHERE aggregate_id != ?", main.name),
        ("DELETE FROM session WHERE id != ?", main.name),
    )
    summary = ledger.import_logs()
    assert (summary.changed, summary.added, summary.retracted) == (0, 0, 0)


def test_originals_are_the_events_and_can_be_read_again(main, database, ledger, monkeypatch):
    fork = main.fork()
    fork.user("Use CHF.")
    ledger.import_logs()
    monkeypatch.setattr(READER, "edition", 2)
    assert (summary := ledger.import_logs()).problems == []
    database.close()
    database.path.unlink()
    original = original_of(ledger._log, position_of(ledger, "result.returned", text="119 EUR"))
    assert (original.state, original.text.startswith('{"seq":')) == ("kept", True)
    monkeypatch.setattr(READER, "edition", 3)
    again = reread(ledger._log, None, dry_run=False)
    assert (again.logs, again.passed_over, again.added, again.retracted, summary.retracted) == (2, 0, 0, 0, 0)
    assert ledger.trace(fork.id).forked_from == main.id


def test_an_excluded_project_stays_out_of_the_shared_database(main, database, ledger):
    ledger.home.mkdir(exist_ok=True)
    (ledger.home / "settings.toml").write_text('[projects]\nexclude = ["/hr"]\n')
    Session(database, directory="/hr/pay").user("List the salaries.")
    assert ledger.import_logs().excluded == 1
    main.touch(directory="/hr")
    main.user("Raise the salaries.")
    ledger.import_logs()
    assert b"in EUR" in everything(ledger) and b"salaries" not in everything(ledger)


def test_an_erasure_is_not_undone(main, ledger):
    ledger.import_logs()
    ledger.erase(matching="119 EUR", reason="Asked for", copies=True)
    main.user("Use CHF.")
    main.fork().user("Go on.")
    assert ledger.import_logs().changed == 0
    reread(ledger._log, None, dry_run=False)
    assert b"Go on." in everything(ledger) and b"119 EUR" not in everything(ledger)


def test_rows_make_up_for_pruned_events_wherever_they_were_cut(database, tmp_path):
    main = Session(database, title="Prices")
    main.user("Draft a note in EUR.")
    main.use("read", {})
    main.answer("Done.")
    main.user("Use CHF.")
    main.answer("Changed.")
    while database.connection.execute(
        "DELETE FROM event WHERE seq < (SELECT min(seq) + 3 FROM event)"
    ).rowcount:
        with Ledger.open(tmp_path / str(database.now())) as ledger:
            assert ledger.import_logs().problems == []
            top = ledger.trace(main.id)
            assert [each.text for each in top.results] == ["Done.", "Changed."]
            assert (top.title, len(top.revisions), len(top.tool_calls)) == ("Prices", 2, 1)


def test_a_message_removed_before_the_first_import_leaves_a_gap(database, ledger):
    main = Session(database)
    main.user("Draft a note in EUR.")
    call, child = main.spawn("Write it.")
    main.asked, removed = main.asked, main.user("Use CHF.")
    child.answer("119 EUR")
    main.finish(call, output=report(child, "119 EUR"))
    main.answer("Done.")
    database.write(("DELETE FROM event WHERE instr(data, ?)", removed))
    assert [each.cause for each in ledger.import_logs().problems] == ["events are missing before this one: 2"]
    assert answers(ledger.trace(child.id)) == [("119 EUR", True, None)]
