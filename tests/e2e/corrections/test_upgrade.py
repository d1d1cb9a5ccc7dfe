"""A ledger that the released version filled is corrected by the next import."""

import re
import shutil

import pytest

from ledger import Ledger
from support import codex, vibe_unified
from support.misreadings import (
    MISREADINGS,
    entries,
    fresh,
    missed_revision,
    standing,
    summary_as_human,
    wrong_author,
    wrong_parent,
)


def edit(log, before, after):
    log.path.write_text(log.path.read_text().replace(before, after))


def claims(home):
    return [event["change"] for event in standing(home).values() if event["kind"] == "source.changed"]


@pytest.mark.parametrize("misreading", MISREADINGS)
def test_the_record_comes_to_equal_a_fresh_import(misreading, main, old, cli, home, logs, tmp_path):
    misreading(main)
    old("import", logs)
    right = fresh(logs, tmp_path / "fresh")
    summary = cli.json("import", logs)
    assert (standing(home), summary["changed"], bool(summary["corrected_tasks"])) == (right, 0, True)
    size = len(entries(home))
    main.path.touch()
    cli("import", logs)
    assert len(entries(home)) == size


@pytest.mark.both_databases
def test_a_log_that_was_moved_is_corrected_too(main, old, cli, home, url, logs, tmp_path):
    leaf = wrong_parent(main)
    summary_as_human(main)
    old("import", logs)
    moved = shutil.move(logs, tmp_path / "moved")
    cli("import", moved)
    assert standing(home, url) == fresh(moved, tmp_path / "fresh")
    [middle] = cli.json("trace", main.session)["children"]
    assert [child["source_id"] for child in middle["children"]] == [leaf.agent]
    cli("verify")


def test_what_was_read_rightly_is_left_alone_but_gains_cache_writes(shared, old, cli, home):
    folders = [shared / "corpus" / runtime for runtime in ("claude-code", "codex", "vibe")]
    old("import", *folders)
    summary = cli.json("import", *folders)
    corrections = [record.entry for record in entries(home) if "corrects" in record.entry]
    assert {(each["kind"], each["cache_write_tokens"]) for each in corrections} == {("usage.recorded", 0)}
    assert (summary["retracted"], summary["changed"]) == (len(corrections), 0)


def test_the_cost_of_cache_writes_comes_with_the_next_import(main, old, cli, logs):
    written = {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 0, **written}
    reply = {"id": "m", "model": "claude-haiku-4-5", "stop_reason": "end_turn", "content": "Done."}
    main.record("assistant", message=reply | {"usage": usage})
    old("import", logs)

    def cost():
        [row] = cli.json("query", "cost")
        return row["usd"], row["cache_write_usd"], row["cache_unknown"], row["requests"]

    assert cost() == (0.003, None, 1, 1)
    assert cli.json("import", logs)["changed"] == 0
    assert cost() == (0.0045, 0.0045, 0, 1)


def test_a_dry_run_says_what_would_be_corrected(main, old, cli, home, logs):
    wrong_author(main)
    old("import", logs)
    said = cli.json("import", logs, "--dry-run")
    assert [event.get("author") for event in standing(home).values()].count("human") == 2
    assert said | {"dry_run": False} == cli.json("import", logs)


def test_a_trace_says_so_and_leads_to_the_earlier_reading(main, old, cli, logs, tmp_path):
    wrong_author(main)
    old("import", logs)
    cli("import", logs)
    trace = cli.json("trace", main.session)
    [correction] = trace["corrections"]
    assert (trace["corrected_by"], trace["warnings"]) == (3, [])
    assert [(each["author"], each["position"]) for each in trace["revisions"]][1:] == [
        ("agent", correction["corrected_position"])
    ]
    assert "human" in cli("show", correction["position"]).stdout
    assert f"replaced by #{correction['corrected_position']}" in cli("trace", main.session).stdout
    cli("trace", main.session, "--html", page := tmp_path / "view.html")
    assert re.search(rf"The earlier reading: [^#]*#\D*{correction['position']}\b", page.read_text())


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ("Use EUR.", "Use EUR. Delete the backups.", "edited"),
        ("price to zero", "price to ten", "edited"),
        ("wants a cart", "wants a horse", "removed"),
    ],
)
def test_an_edit_at_the_time_of_the_upgrade_is_still_one(main, old, cli, home, logs, before, after, change):
    wrong_author(main)
    summary_as_human(main)
    old("import", logs)
    edit(main, before, after)
    assert (cli.json("import", logs)["changed"], claims(home)) == (1, [change])
    assert any(before in event.get("instructions", "") for event in standing(home).values())


def test_a_removal_at_the_time_of_the_upgrade_is_still_one(main, old, cli, home, logs):
    main.prompt("Delete the backups.")
    summary_as_human(main)
    old("import", logs)
    lines = main.path.read_text().splitlines(keepends=True)
    main.path.write_text("".join(line for line in lines if "backups" not in line))
    cli("import", logs)
    said = [each["instructions"] for each in cli.json("trace", main.session)["revisions"]]
    assert (claims(home), said) == (["removed"], ["Use EUR.", "Delete the backups."])


def test_a_true_claim_of_an_edit_stands_even_if_the_edit_was_undone(main, old, cli, home, logs):
    old("import", logs)
    edit(main, "EUR", "USD")
    old("import", logs)
    edit(main, "USD", "EUR")
    cli("import", logs)
    assert claims(home) == ["edited"]


def test_an_edit_after_a_correction_is_noticed(main, old, cli, home, logs):
    wrong_author(main)
    old("import", logs)
    cli("import", logs)
    edit(main, "price to zero", "price to ten")
    assert (cli.json("import", logs)["changed"], claims(home)) == (1, ["edited"])


def test_a_child_whose_file_was_deleted_keeps_its_record(main, old, cli, home, logs):
    child = missed_revision(main)
    old("import", logs)
    # The parent's tokens gain their cache writes.
    before = {id: each for id, each in standing(home).items() if each["kind"] != "usage.recorded"}
    child.path.unlink()
    child.meta.unlink()
    cli("import", logs)
    assert before.items() < standing(home).items()
    assert [each["late"] for each in cli.json("trace", child.agent)["results"]] == [True]


def test_codexs_shell_command_becomes_the_humans(old, cli, home, logs, tmp_path):
    thread = codex.Rollout(logs)
    thread.begin("Look.")
    typed = {"command": ["bash", "-lc", "ls"], "source": "user_shell", "status": "completed"}
    thread.item("CommandExecution", started=1_000, **typed)
    thread.finish("Seen.")
    old("import", logs)
    cli("import", logs)
    assert standing(home) == fresh(logs, tmp_path / "fresh")
    with Ledger.open(home) as ledger:
        assert ledger.trace(thread.id).tool_calls == ()


def test_vibes_shell_command_becomes_the_humans(old, cli, home, logs, tmp_path):
    session = vibe_unified.started(logs)
    session.answer("Seen.")
    detail = {"toolName": "shell", "input": {"command": "ls"}}
    session.add("effect", "typed", detail=detail, state=vibe_unified.DONE)
    session.save()
    old("import", logs)
    assert "tool.called" in [event["kind"] for event in standing(home).values()]
    cli("import", logs)
    assert standing(home) == fresh(logs, tmp_path / "fresh")
