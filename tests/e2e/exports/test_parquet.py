import os
import stat
from datetime import date
from pathlib import Path

import duckdb
import pytest

from ledger import StorageError
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.exports.parquet import write_parquet
from ledger.exports.parquet_folder import UNKNOWN_DAY, VIEWS, Folder, locked_folder
from support.events import answered, append, delegation, event, saw, told

SECRET = "s3cret"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's out"


@pytest.fixture(scope="module")
def demo_export(demo, tmp_path_factory):
    """In a folder that has a file already, and with no help from the umask."""
    folder = tmp_path_factory.mktemp("export")
    (folder / "notes.txt").write_text("mine")
    previous = os.umask(0)
    try:
        export(demo, folder, content=True)
    finally:
        os.umask(previous)
    return folder


def export(ledger, folder, *, content=False, gigabytes=1, **scope):
    return write_parquet(ledger._log, Scope(**scope), Policy(), folder, content=content, gigabytes=gigabytes)


def read(folder, view, columns):
    files = "read_parquet(?, hive_types = {day: DATE})"
    with duckdb.connect() as connection:
        statement = f"SELECT {columns} FROM {files} AS exported ORDER BY ALL"
        return connection.execute(statement, [f"{folder}/{view}/*/*.parquet"]).fetchall()


def schema_of(file):
    with duckdb.connect() as connection:
        described = connection.execute(
            "DESCRIBE FROM read_parquet(?, hive_partitioning = false)", [str(file)]
        )
        return {name: kind for name, kind, *_ in described.fetchall()}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def publish(path, text):
    with locked_folder(path) as folder:
        for view in VIEWS:
            (day := folder.draft / view / UNKNOWN_DAY).mkdir(parents=True)
            (day / f"{'a' * 16}-0.parquet").write_text(text)
        folder.publish("a" * 16, {"ledger": "a" * 16})


def late_answer():
    return [told("top"), *delegation("top", "kid"), told("top", "Stop."), answered("kid"), saw("top")]


def test_real_sessions_leave_with_every_row_and_value_of_the_views(corpus, out):
    manifest = export(corpus, out, content=True)
    with corpus.connect() as views:
        for view in VIEWS:
            described = views.execute(f"DESCRIBE {view}").fetchall()
            columns = ", ".join(
                f'epoch_us("{name}")' if kind == "TIMESTAMP" else f'"{name}"' for name, kind, *_ in described
            )
            expected = views.execute(f"SELECT {columns} FROM {view} ORDER BY ALL").fetchall()
            assert read(out, view, columns) == expected
            assert manifest.rows[view] == len(expected) > 0


def test_an_empty_ledger_has_the_same_schema_in_types_that_spark_reads(ledger, demo_export, out):
    export(ledger, out)
    for view in VIEWS:
        [empty], others = ([*map(schema_of, each.glob(f"{view}/*/*"))] for each in (out, demo_export))
        assert others
        assert all(list(other.items()) == list(empty.items()) for other in others)
        assert "TIMESTAMP" not in empty.values()
        for odd in ("JSON", "ENUM", "HUGEINT", "UBIGINT", "UINTEGER", "UUID", "NULL"):
            assert odd not in " ".join(empty.values())
        assert read(out, view, "count(*)") == [(0,)]


def test_a_row_lies_in_its_day_in_utc_or_in_none(ledger, cli, out):
    append(
        ledger,
        told("top", time="2026-03-01T23:30:00-02:00"),
        answered("top", "timed", time="2026-03-03T00:00:00Z"),
        answered("top", "untimed", time=None),
    )
    cli("export", "parquet", "-o", out, TZ="America/Los_Angeles")
    assert read(out, "tasks", "day") == [(date(2026, 3, 2),)]
    assert read(out, "revisions", "day, epoch(time)") == [(date(2026, 3, 2), 1772415000)]
    for view in ("results", "chains"):
        assert read(out, view, "result, day") == [("timed", date(2026, 3, 3)), ("untimed", None)]


def test_content_leaves_only_when_it_is_asked_for(ledger, out):
    paths = {"read_paths": [SECRET], "write_paths": [SECRET], "tools": ["read"]}
    where = dict.fromkeys(("project", "branch", "commit", "person", "host"), SECRET)
    append(
        ledger,
        event("task.started", "top", authority=paths, delegable=paths, **where),
        told("top", SECRET, label=SECRET),
        event(
            "task.spawned",
            "top",
            child="kid",
            agent="kid",
            purpose=SECRET,
            acceptance=SECRET,
            contract={"format": SECRET},
            context={"choice": "fresh", "documents": [SECRET]},
            restatement={"goal": SECRET},
        ),
        event("task.described", "kid", effective=paths, definition={"description": SECRET}),
        told("kid", SECRET),
        event("tool.called", "kid", id="c", tool="write", arguments={"a": SECRET}, targets=[SECRET]),
        event("tool.returned", "kid", call="c", outcome="denied", error=SECRET),
        told("top", f"Not {SECRET}."),
        answered("kid", text=SECRET, envelope={"assessment": SECRET}),
        saw("top"),
    )

    def telling():
        return {view for view in VIEWS if SECRET in str(read(out, view, "exported::VARCHAR"))}

    export(ledger, out, content=True)
    assert telling() == set(VIEWS) - {"chains"}
    export(ledger, out)
    assert not telling()
    assert read(out, "tasks", "task, declared.tools, context.choice") == [
        ("kid", None, "fresh"),
        ("top", ["read"], None),
    ]


@pytest.mark.both_databases
def test_exporting_again_shows_verdicts_and_erasures_and_nothing_twice(ledger, cli, out):
    append(ledger, *late_answer())
    cli("export", "parquet", "-o", out, "--content")
    [(identity, *first)] = read(out, "results", "ledger, late, verdict, text")
    assert first == [True, None, "Done."]
    ledger.reconcile("r", "superseded", reason="It was stopped.", person="auditor")
    cli("erase", "kid", "--reason", "Asked for.", "--by", "auditor", "--yes")
    assert identity in cli("export", "parquet", "-o", out, "--content").stderr
    assert read(out, "results", "ledger, late, verdict, text") == [(identity, True, "superseded", None)]


def test_a_narrower_export_keeps_the_tasks_above_and_no_stale_day(ledger, out):
    call = event("tool.called", "top", tool="read")
    append(
        ledger, *late_answer(), *delegation("top", "other"), call, told("old", time="2020-01-01T00:00:00Z")
    )
    export(ledger, out)
    assert (out / "tasks" / "day=2020-01-01").is_dir()
    manifest = export(ledger, out, task="kid")
    assert not (out / "tasks" / "day=2020-01-01").exists()
    assert read(out, "tasks", "task, in_scope") == [("kid", True), ("top", False)]
    assert read(out, "spawns", "child") == read(out, "findings", "DISTINCT task") == [("kid",)]
    assert (manifest.filters, manifest.rows["tool_calls"], manifest.rows["chains"]) == (["task"], 0, 2)


def test_two_ledgers_with_one_task_are_told_apart_and_keep_to_their_folders(ledger, second, tmp_path):
    for name, each in {"a": ledger, "b": second}.items():
        append(each, *late_answer())
        export(each, tmp_path / "all" / name)
    assert read(tmp_path / "all" / "*", "results", "count(DISTINCT ledger), count(DISTINCT result)") == [
        (2, 1)
    ]
    with pytest.raises(StorageError, match="holds the export of another ledger"):
        export(second, tmp_path / "all" / "a")


@pytest.mark.parametrize(
    "name", ["_ledger.json", "tasks", "tasks/notes.txt", "results/day=2026-01-01/part-0.parquet"]
)
def test_a_file_that_no_export_wrote_is_never_replaced(demo, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    with pytest.raises(StorageError, match=f"no export wrote {name}"):
        export(demo, out)
    assert files_in(out) == {out / name: b"mine"}


def test_files_are_private_and_their_neighbours_stay(demo_export):
    assert {path.name for path in demo_export.iterdir()} == {*VIEWS, "_ledger.json", "notes.txt"}
    written = (path for path in demo_export.rglob("*") if path.name != "notes.txt")
    assert {stat.S_IMODE(path.stat().st_mode) for path in written} == {0o600, 0o700}


@pytest.mark.parametrize("moves", range(2 * (len(VIEWS) + 1)))
def test_an_interrupted_export_does_not_pass_for_a_whole_one(out, monkeypatch, moves):
    publish(out, "old")
    move, allowed = Folder._move, iter(range(moves))

    def move_until_interrupted(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        move(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "_move", move_until_interrupted)
        publish(out, "new")
    left = [path.read_text() for path in out.rglob("*.parquet")]
    assert len(set(left)) <= 1
    assert (out / "_ledger.json").exists() == (moves == 0)

    (out / ".ledger-draft" / "results").mkdir(parents=True)  # As a killed one leaves it.
    publish(out, "next")
    assert [path.read_text() for path in out.rglob("*.parquet")] == ["next"] * len(VIEWS)


def test_an_export_that_runs_out_of_memory_says_so_and_leaves_the_old_one(demo, demo_export):
    before = files_in(demo_export)
    with pytest.raises(StorageError, match="raise --memory"):
        export(demo, demo_export, gigabytes=0.005)
    assert files_in(demo_export) == before


def test_one_export_at_a_time_writes_in_a_folder(demo, out):
    with locked_folder(out), pytest.raises(StorageError, match="another export is writing there"):
        export(demo, out)


def test_a_bad_destination_is_named(cli, home, tmp_path):
    file = tmp_path / "file"
    file.touch()
    for destination, cause in {
        file: "it is not a folder",
        file / "below": "Not a directory",
        home / "cache": "the ledger's own folder",
        Path("s3://bucket/ledger"): "give a local folder",
    }.items():
        complaint = cli("export", "parquet", "-o", destination, status=2).stderr
        assert cause in " ".join(complaint.split())
