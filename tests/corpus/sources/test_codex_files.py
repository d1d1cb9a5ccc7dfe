"""Finding rollouts and role files, and what happens when they are damaged, edited or new."""

from pathlib import Path

import pytest

from ledger.events import Event, TaskDescribed, TaskRevised, TaskStarted
from ledger.events.ceilings import beyond
from ledger.sources.codex import READER
from ledger.sources.codex.roles import find_role_file
from ledger.sources.reader import Caveat, Problem, Unrecognised
from support.codex import Rollout, read

READ_ONLY_ROLE = 'name = "reader"\nsandbox_mode = "read-only"\ndeveloper_instructions = "Only read."\n'


@pytest.fixture
def main(tmp_path):
    thread = Rollout(tmp_path / "codex", git={"branch": "trunk", "commit_hash": "abc"})
    thread.begin("Use EUR.")
    return thread


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_usual_places_honour_codex_home():
    assert READER.usual_places(Path("/u"), {}) == [
        Path("/u/.codex/sessions"),
        Path("/u/.codex/archived_sessions"),
    ]
    assert READER.usual_places(Path("/u"), {"CODEX_HOME": "/c"})[0] == Path("/c/sessions")


@pytest.mark.parametrize("name", ["hooks.jsonl", "history.jsonl", "messages.jsonl", "rollout-plan.jsonl"])
def test_other_files_are_not_claimed(name):
    assert not READER.is_log(Path("sessions", name))


def test_a_log_depends_on_its_parent_and_children_even_if_archived(main):
    child = main.spawn("kid", "Go.", day="02")
    Rollout(main.home)
    (main.home / "archived_sessions").mkdir()
    archived = main.path.rename(main.home / "archived_sessions" / main.path.name)
    reader = READER()
    assert reader.files(archived) == reader.files(child.path) == [archived, child.path]
    assert reader.project(archived) == "/shop"


def test_a_task_says_where_it_ran(main):
    [task] = read(main.home, TaskStarted)
    assert (task.project, task.branch, task.commit) == ("/shop", "trunk", "abc")
    assert (task.agent, task.conversation, task.runtime_version) == ("main", main.id, "0.177.3")


def test_a_newer_version_is_read_with_one_caveat_and_its_new_records_are_counted(tmp_path):
    main = Rollout(tmp_path, cli_version="0.200.0")
    main.write("novelty", {})
    main.begin("Use EUR.")
    main.item("Hologram")
    assert ["0.200.0" in each.message for each in read(tmp_path, Caveat)] == [True]
    unknown = [each.record_type for each in read(tmp_path, Unrecognised)]
    assert (unknown, len(read(tmp_path, TaskRevised))) == (
        ["novelty", "event_msg/item_completed/Hologram"],
        1,
    )


@pytest.mark.parametrize(
    "damage", ["{", "[]", "{}", '{"type": "response_item", "payload": {"type": "message"}}']
)
def test_a_damaged_record_costs_nothing_else(main, damage):
    write(main.path, f"{main.path.read_text()}{damage}\n")
    main.hear("Use CHF.")
    assert [(each.path, each.line) for each in read(main.home, Problem)] == [(main.path, 6)]
    assert len(read(main.home, TaskRevised)) == 2


def test_a_fork_whose_first_line_is_damaged_is_not_taken_for_its_parent(main):
    heir = main.spawn("heir", "Go.", fork=True)
    main.path.unlink()
    write(heir.path, heir.path.read_text()[1:])
    assert (read(main.home, Event), [each.line for each in read(main.home, Problem)]) == ([], [1])


def test_a_compressed_rollout_is_a_problem(main):
    main.path.rename(main.path.with_suffix(".jsonl.zst"))
    assert ["compressed" in each.cause for each in read(main.home, Problem)] == [True]


def test_an_edited_message_is_a_change(main, ledger):
    ledger.import_logs(main.home)
    write(main.path, main.path.read_text().replace("EUR", "CHF"))
    assert ledger.import_logs(main.home).changed == 1


def test_a_read_only_role_is_declared_but_the_turn_says_what_held(main, ledger):
    write(main.home / "agents" / "any-name.toml", READ_ONLY_ROLE)
    child = main.spawn("kid", "Go.", role="reader")
    ledger.import_logs(main.home)
    task = ledger.trace(child.id)
    assert (task.definition.instructions, task.authority.declared_after_the_fact) == ("Only read.", True)
    assert beyond(task.authority.effective, task.authority.declared) == ["effect write", "writing /shop"]


def test_effective_authority_is_described_whenever_it_changes(main):
    for sandbox in ("workspace-write", "read-only", "danger-full-access", "external-sandbox"):
        main.begin(sandbox=sandbox)
    assert [each.effective.write_paths for each in read(main.home, TaskDescribed)] == [
        ("/shop",),
        (),
        ("/",),
        None,
    ]


def test_a_role_is_looked_for_in_the_project_then_the_configuration_then_the_home(tmp_path):
    home, project = tmp_path / "codex", tmp_path / "shop"
    assert find_role_file("reader", str(project), home) is None
    in_home = write(home / "agents" / "reader.toml", READ_ONLY_ROLE)
    assert find_role_file("reader", str(project), home) == in_home
    write(home / "config.toml", '[agents.reader]\nconfig_file = "roles/r.toml"')
    assert find_role_file("reader", str(project), home) == home / "roles" / "r.toml"
    in_project = write(project / ".codex" / "agents" / "reader.toml", READ_ONLY_ROLE)
    assert find_role_file("reader", str(project), home) == in_project


def test_imported_role_files_are_used_unless_they_disagree(main, tmp_path):
    main.spawn("kid", "Go.", role="reader")
    write(tmp_path / "one" / "agents" / "reader.toml", READ_ONLY_ROLE)
    assert sum(each.after_the_fact for each in read(tmp_path, TaskDescribed)) == 1
    write(tmp_path / "two" / "agents" / "reader.toml", 'sandbox_mode = "workspace-write"')
    assert sum(each.after_the_fact for each in read(tmp_path, TaskDescribed)) == 0
    assert len(read(tmp_path, Caveat)) == 1


def test_a_damaged_role_file_costs_nothing_else(main):
    path = write(main.home / "agents" / "reader.toml", "name = ")
    main.spawn("kid", "Go.", role="reader")
    assert ([each.path for each in read(main.home, Problem)], len(read(main.home, TaskRevised))) == (
        [path],
        2,
    )
