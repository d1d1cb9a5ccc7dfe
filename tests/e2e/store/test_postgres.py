"""What only a log in PostgreSQL has to get right."""

import psycopg
import pytest

from ledger import Ledger, StorageError
from ledger.integrity.verification import verify
from support.command import Command
from support.logs import records, revised
from support.manual import blocks
from support.postgres import execute

PRIVATE = "The patient is Zebulon."


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def elsewhere(tmp_path, private_home):
    """Another host: a folder of its own, with the given log."""
    return lambda name, url=None: Command(tmp_path / name, private_home, url)


def late_answer(ledger):
    lead = ledger.task("lead", "Commas.", person="reviewer-1")
    child = lead.spawn("child", PRIVATE, context="fresh")
    lead.revise("Tabs.")
    with child.tool("read_file", {"path": "a.csv"}) as call:
        call.output = PRIVATE * 2000
    child.finish("Fine.")
    return child


def test_backup_and_restore_move_a_ledger_there_and_back_with_the_same_root(url, elsewhere, tmp_path):
    laptop, team, back = elsewhere("laptop"), elsewhere("team", url), elsewhere("back")
    with Ledger.open(tmp_path / "laptop") as ledger:
        child = late_answer(ledger).id
    (kept := tmp_path / "kept").write_text(laptop("checkpoint").stdout)
    laptop("token", "create", "auditors", "read")
    for source, target, file in [(laptop, team, tmp_path / "1"), (team, back, tmp_path / "2")]:
        source("backup", file)
        target("restore", file)
        assert target.json("verify", "--checkpoint", kept)["root"] == laptop.json("verify")["root"]
        assert target.json("trace", child) == laptop.json("trace", child)
        assert target.json("token", "list") == laptop.json("token", "list")
    assert not (tmp_path / "team/ledger.db").exists()
    assert "overwrites nothing" in elsewhere("other", url)("restore", tmp_path / "1", status=2).stderr


def test_the_commands_work_and_leave_no_log_in_the_folder(ledger, cli, home, tmp_path):
    child, bundle = late_answer(ledger).id, tmp_path / "bundle"
    assert cli.json("trace", child)["results"][0]["late"]
    assert "late-result" in {finding["rule"] for finding in cli.json("audit", status=1)["findings"]}
    assert cli.json("query", "SELECT count(*) AS n FROM tasks") == [{"n": 2}]
    assert "child" in cli("report", "--format", "markdown").stdout
    cli("reconcile", child, "superseded", "--reason", "Tabs.")
    cli("bundle", child, "-o", bundle)
    cli("verify", bundle, "--key", cli("key").stdout.strip())
    status = cli.json("status")
    assert (status["database"][:13], status["bytes"] > 100_000) == ("postgresql://", True)
    assert len(cli("export", "jsonl").stdout.splitlines()) > 5
    assert cli.json("verify")["size"] == status["entries"]
    assert not (home / "ledger.db").exists()


def test_the_demo_stays_out_of_the_database(cli, log):
    assert "unset LEDGER_URL" in cli("demo").stdout
    assert not log.exists


def test_an_erasure_reaches_the_tables_files_and_the_caches_of_other_hosts(
    ledger, cli, url, postgres, elsewhere, tmp_path
):
    def in_table_files():
        execute(url, "CHECKPOINT")
        ((oid,),) = execute(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
        return any(
            PRIVATE.encode() in file.read_bytes() for file in (postgres.folder / f"data/base/{oid}").iterdir()
        )

    child, other = late_answer(ledger).id, elsewhere("other", url)
    assert other.json("search", "Zebulon")["total"] and in_table_files()
    stale = {*(tmp_path / "other/cache").iterdir()}
    receipt = cli.json("erase", child, "--reason", "Asked for.", "--yes")
    assert "PostgreSQL's write-ahead log" in receipt["out_of_reach"]
    assert not in_table_files()
    other("verify")
    assert other.json("search", "Zebulon")["total"] == 0
    assert stale and stale.isdisjoint((tmp_path / "other/cache").iterdir())


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE entry SET canonical = ''",
        "DELETE FROM entry",
        "TRUNCATE entry",
        "UPDATE payload SET data = '{}'",
        "TRUNCATE payload",
        "DELETE FROM subtree",
        "UPDATE head SET size = 0",
        "DELETE FROM head",
    ],
)
def test_triggers_refuse_to_change_the_record(log, url, statement):
    log.append([revised()], writer="test")
    with pytest.raises(psycopg.Error, match="append-only"):
        execute(url, statement)


@pytest.mark.parametrize(
    ("statement", "check", "position"),
    [
        ("UPDATE entry SET canonical = canonical || ' ' WHERE position = 1", "entries", 1),
        ("UPDATE payload SET data = '{}' WHERE position = 2", "entries", 2),
        ("DELETE FROM task", "tasks", None),
        ("ALTER TABLE entry DISABLE TRIGGER no_entry_change", "database", None),
        ("DROP INDEX entry_by_id", "database", None),
    ],
)
def test_verify_names_what_the_owner_of_the_database_did(log, url, statement, check, position):
    log.append([revised() for _ in range(3)], writer="test")
    assert verify(log.home, url=url).first_damage is None
    execute(url, f"SET session_replication_role = replica; {statement}")
    damage = verify(log.home, url=url).first_damage
    assert (damage.check, damage.position) == (check, position)


def test_a_stopped_database_is_no_damage_and_writing_goes_on_after_its_restart(log, postgres):
    log.append([revised()], writer="test")
    postgres.stop(crash=True)
    try:
        for attempt in (
            lambda: log.append([revised()], writer="test"),
            lambda: verify(log.home, url=log.url),
        ):
            with pytest.raises(StorageError, match=r"cannot \w+ the ledger in postgresql://"):
                attempt()
    finally:
        postgres.start()
    log.append([revised()], writer="test")
    postgres.stop()
    postgres.start()
    log.append([revised()], writer="test")
    assert len(records(log)) == 3


def test_the_manuals_roles_can_do_their_work_and_no_more(ledger, url, elsewhere):
    ledger.task("first", "This creates the tables.")
    (grants,) = blocks("docs/guides/postgresql.md", "sql")
    execute(url, grants)
    reading, writing = (url.replace("postgres@", f"ledger_{role}@") for role in ("reader", "writer"))
    reader, writer = elsewhere("reader", reading), elsewhere("writer", writing)
    with Ledger.open(ledger.home, url=writing) as recording:
        child = late_answer(recording).id
    writer("reconcile", child, "superseded", "--reason", "Tabs.")
    assert reader.json("trace", child)["results"][0]["verdict"] == "superseded"
    reader("verify")
    for role, command in [
        (reader, ("reconcile", child, "applicable", "--reason", "No.")),
        (writer, ("erase", child, "--reason", "No.", "--yes")),
        (writer, ("token", "create", "mine", "read")),
    ]:
        assert "permission denied" in role(*command, status=2).stderr
    assert not writer.json("verify")["erasure_unfinished"]


def test_a_schema_that_a_role_may_not_use_is_not_taken_for_an_empty_ledger(url, elsewhere):
    execute(url, "CREATE SCHEMA audit; CREATE ROLE outsider LOGIN")
    url += "&options=-csearch_path%3Daudit"
    elsewhere("owner", url)("token", "create", "mine", "read")
    outsider = elsewhere("outsider", url.replace("postgres@", "outsider@"))
    assert "search_path" in outsider("tasks", status=2).stderr


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("mysql://u:hunter2@/db", "should begin with postgresql://"),
        ("postgresql://u:hun@ter2@/db", "malformed"),
        ("postgresql://u:hunter2@/db?colour=red", "malformed"),
        ("postgresql://u:hunter2@/db?host={folder}", "cannot read the ledger in"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(elsewhere, tmp_path, given, cause):
    said = elsewhere("home", given.format(folder=tmp_path))("tasks", status=2).stderr
    assert cause in said and "ter2" not in said
