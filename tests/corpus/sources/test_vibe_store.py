"""Vibe 3.x: the journal, growth, damage and versions."""

import json

import pytest

from ledger.events import ResultDelivered, ResultReturned, TaskEnded, TaskRevised, ToolCalled, ToolReturned
from ledger.sources.reader import Caveat, Problem, Unrecognised
from ledger.sources.vibe import READER
from support.vibe import read
from support.vibe_unified import started, text


def test_a_running_childs_calls_are_read_from_its_journal(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    top.save()
    child.log_entry(child.use("bash", {"command": "sleep 9"}, {"status": "running"}))
    [call] = read(tmp_path).of("child-slow", ToolCalled, ToolReturned, TaskEnded)
    assert call.arguments == {"command": "sleep 9"}


def test_the_journal_and_the_next_snapshot_give_the_same_events(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.answer("Commas work.")
    top.save()
    top.notify(child)
    top.log_model_call(since=1)
    [effect] = top.run({"toolName": "file_system.bash", "input": {"command": "ls"}})
    top.log_entry(effect)
    top.log_model_call(since=4)
    live = read(tmp_path)
    top.save()

    assert len(live.all(ResultDelivered)) == 1
    assert live.facts() == read(tmp_path).facts()
    assert (live + read(tmp_path)).edited == []


def test_a_program_is_known_from_its_reply_before_it_ends(tmp_path):
    top = started(tmp_path)
    top.save()
    [effect] = top.run({"toolName": "file_system.bash", "input": {}}, state={"status": "running"})
    part = {"type": "tool_call", "id": "call_1", "name": "run_typescript", "arguments_json": "{}"}
    reply = {"type": "completion_succeeded", "result": {"finish_reason": "tool_call", "parts": [part]}}
    top.log("core_input", input={"command": reply})
    top.log_entry(effect)
    program, inner = read(tmp_path).of("top", ToolCalled, ToolReturned)
    assert inner.within == program.id


def test_deltas_replace_remove_and_reset_entries(tmp_path):
    top = started(tmp_path)
    top.save()
    top.hear("Removed.")
    top.hear("Replaced.")
    first, removed, replaced = top.entries
    changes = [
        {"op": "set_history_entries", "entries": [first, first, removed, replaced]},
        {"op": "remove_entry", "id": removed["id"]},
        {"op": "replace_entry", "id": replaced["id"], "entry": replaced | {"content": text("New.")}},
    ]
    top.log("projection_delta", delta=changes)
    assert [each.instructions for each in read(tmp_path).of("top", TaskRevised)] == ["Use commas.", "New."]


def test_order_follows_the_history_when_the_clock_runs_backward(tmp_path):
    top = started(tmp_path, "One.")
    for words in ("Two.", "Three."):
        top.hear(words)
        top.entries[-1]["createdAt"] = 5
    top.save()
    revisions = read(tmp_path).of("top", TaskRevised)
    assert [each.instructions for each in revisions] == ["One.", "Two.", "Three."]
    assert len({each.order for each in revisions}) == 3


def test_stale_chunks_are_ignored_and_an_edit_changes_the_fingerprint(tmp_path):
    top = started(tmp_path)
    top.save()
    before = read(tmp_path)
    top.entries[0]["content"] = text("Use tabs.")
    top.save()
    after = read(tmp_path)
    assert [each.instructions for each in after.all(TaskRevised)] == ["Use tabs."]
    assert (before + after).edited == after.all(TaskRevised)


def test_bom_crlf_blank_lines_and_u2028_read_like_a_clean_file(tmp_path):
    top = started(tmp_path)
    top.save()
    top.hear("One\u2028line.")
    top.log_entry(top.entries[-1])
    clean = read(tmp_path)
    for path in top.folder.rglob("*"):
        if path.is_file():
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    found = read(tmp_path)
    assert found.of("top", TaskRevised)[-1].instructions == "One\u2028line."
    assert (found.facts(), found.remarks) == (clean.facts(), [])


@pytest.mark.parametrize("damage", ["{oops", "[]", '{"type": "projection_delta", "payload": {"delta": [3]}}'])
def test_a_damaged_journal_line_costs_nothing_else(tmp_path, damage):
    top = started(tmp_path)
    top.save()
    top.journal.write_text(damage + "\n")
    top.log_entry(top.use("bash", {"command": "ls"}))
    found = read(tmp_path)
    assert [(problem.path, problem.line) for problem in found.remarks] == [(top.journal, 1)]
    assert len(found.all(ToolReturned)) == 1


def test_a_half_written_line_waits_for_the_next_import(tmp_path):
    top = started(tmp_path)
    top.save()
    top.log_entry(top.use("bash", {"command": "ls"}))
    whole = top.journal.read_bytes()
    top.journal.write_bytes(whole[:-20])
    found = read(tmp_path)
    assert ([type(remark) for remark in found.remarks], found.all(ToolCalled)) == ([Caveat], [])
    top.journal.write_bytes(whole)
    assert len(read(tmp_path).all(ToolCalled)) == 1


@pytest.mark.parametrize("damage", ["[{", "{}", '[{"type": "effect", "id": "x"}]', "[7]"])
def test_a_damaged_chunk_or_entry_costs_nothing_else(tmp_path, damage):
    top = started(tmp_path)
    chunk = top.chunk_of(top.use("bash", {"command": "ls"}))
    top.answer("Done.")
    top.save()
    chunk.write_text(damage)
    found = read(tmp_path)
    assert [(problem.path, problem.line) for problem in found.all(Problem)] == [(chunk, 1)]
    assert [result.text for result in found.all(ResultReturned)] == ["Done."]


def test_delivery_is_unknown_where_damage_may_hide_newer_instructions(tmp_path):
    top = started(tmp_path)
    child = top.spawn("slow", "Check it.")
    child.answer("Commas work.")
    top.hear("Use tabs.")
    chunk = top.chunk_of({"message": top.messages[-1]})
    top.notify(child)
    top.answer("Done.")
    top.save()
    chunk.unlink()
    found = read(tmp_path)
    assert found.all(ResultDelivered) == []
    assert not found.of("child-slow", ResultReturned)[0].delivery_tracked


def test_unknown_types_are_counted(tmp_path):
    top = started(tmp_path)
    top.add("hologram", "h")
    top.add("notice", "n")
    top.save()
    top.log("telepathy")
    top.log("projection_delta", delta=[{"op": "shuffle"}])
    types = ("journal record telepathy", "delta shuffle", "history entry hologram")
    assert read(tmp_path).remarks == [Unrecognised(each) for each in types]


def test_a_newer_major_version_is_refused_and_a_newer_minor_is_read(tmp_path):
    top = started(tmp_path)
    top.save()
    top.point(minor=11)
    found = read(tmp_path)
    assert (len(found.all(Caveat)), len(found.all(TaskRevised))) == (1, 1)
    top.point(major=2)
    found = read(tmp_path)
    assert (found.events, "/v2" in found.all(Problem)[0].cause) == ({}, True)


def test_a_manifest_cannot_lead_out_of_the_store(tmp_path):
    top = started(tmp_path)
    top.save()
    path = top.folder / "generations/1/manifest.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"checkpoint": {"path": "../../../other.json"}})
    )
    assert "not the name of a file" in read(tmp_path).all(Problem)[0].cause


def test_other_programs_files_are_no_logs(tmp_path):
    files = {"CURRENT": "MANIFEST-000001\n", "messages.jsonl": "{}\n", "meta.json": "{}"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert not any(READER.is_log(tmp_path / name) for name in files)
