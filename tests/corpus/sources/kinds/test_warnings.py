"""An import says what it left out, once for each cause."""

import shutil

from support.claude_code import Agent


def test_warnings_are_grouped_by_cause_and_json_has_them_all(cli, tmp_path):
    for minor in range(3):
        session = Agent(tmp_path / ".claude/projects/shop", version=f"9.{minor}.0")
        session.prompt("Use EUR.")
        session.path.write_text(session.path.read_text() + " " * minor + "{]\n")
    report = cli.json("import", tmp_path, "--dry-run")
    assert (len(report["problems"]), len(report["caveats"])) == (3, 3)
    assert " ".join(cli("import", tmp_path).stderr.split()).count("(and 2 more like it)") == 2


def test_a_file_that_looks_like_a_log_is_named_and_the_runtimes_other_files_are_not(main, ledger, tmp_path):
    for name in ("chat.jsonl", "history.jsonl", "notes.txt"):
        (tmp_path / name).write_text('{"said": "Use EUR."}\n')
    assert ledger.import_logs(tmp_path).unknown_files == [tmp_path / "chat.jsonl"]


def test_a_file_that_is_read_as_part_of_a_session_is_not_named(main, ledger, tmp_path):
    main.prompt("Use EUR.")
    main.spawn("Draft a note.")
    bare = main.path.read_text().replace('"isSidechain": false, ', "")
    main.path.write_text(bare)
    copy = shutil.copytree(main.folder, tmp_path / "elsewhere/copy")
    assert ledger.import_logs(copy).unknown_files == []
    assert ledger.trace(main.id).revisions[0].instructions == "Use EUR."


def test_known_bookkeeping_is_no_warning(main, thread, ledger, tmp_path):
    for kind in ("file-history-snapshot", "last-prompt", "pr-link", "permission-mode"):
        main.write({"type": kind, "content": "Use EUR."})
    main.record("progress", data={"type": "hook_progress"})
    thread.write("world_state", {"text": "All is well."})
    thread.item("Plan", text="Draft it.")
    summary = ledger.import_logs(tmp_path)
    assert (summary.problems, summary.caveats, summary.unrecognised) == ([], [], {})
