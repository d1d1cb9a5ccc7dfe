"""Files go missing, turn up later, move, split and are rewritten. Each fact is still there once."""

import gzip
import shutil
from contextlib import contextmanager

import pytest
import zstandard

from support import codex, vibe_unified
from support.claude_code import Agent, text
from support.growing import standing
from support.sessions import claude_session, codex_session
from support.traces import answers, calls, said

LATE = [("119 EUR", True, True)]


def claude_family(home):
    main = claude_session(home)
    child = main.spawn("Draft it.")
    child.result(child.call("Read"))
    child.answer("119 EUR")
    main.prompt("Use CHF.")
    main.notify(child, "119 EUR")
    main.answer("Done.")
    return main, child


def codex_family(home, old=False):
    thread = codex_session(home, old=old)
    child = thread.spawn_v1("Draft it.") if old else thread.spawn("drafter", "Draft it.")
    child.output(child.call("exec_command", cmd="ls"), "Process exited with code 0\n")
    child.finish("119 EUR")
    thread.hear("Use CHF.")
    thread.notify(child, "119 EUR") if old else thread.mail("FINAL_ANSWER", child, "119 EUR")
    thread.finish("Done.")
    return thread, child


def old_codex_family(home):
    return codex_family(home, old=True)


def vibe_family(home):
    top = vibe_unified.started(home / ".vibe", "Use EUR.")
    child = top.spawn("drafter", "Draft it.")
    child.use("read_file", {"path": "a"})
    child.answer("119 EUR")
    top.hear("Use CHF.")
    top.notify(child)
    top.answer("Done.")
    top.save()
    top.path, child.path = top.folder, child.folder
    return top, child


@pytest.fixture(params=[claude_family, codex_family, old_codex_family, vibe_family])
def family(request, tmp_path):
    return request.param(tmp_path)


@pytest.fixture
def without(tmp_path_factory):
    @contextmanager
    def put_aside(agent):
        aside = agent.path.rename(tmp_path_factory.mktemp("aside") / "log")
        yield
        aside.rename(agent.path)

    return put_aside


def assert_whole(session):
    [task] = session.children
    assert (said(task), len(calls(task)), answers(task)) == ([("agent", "Draft it.")], 1, LATE)
    assert (task.revisions[0].parent_revision, session.warnings) == (1, ())


def test_a_missing_child_has_what_its_parent_logged_until_its_file_turns_up(family, imported, without):
    parent, child = family
    with without(child):
        [task] = imported(parent).children
    assert (said(task), calls(task), answers(task)) == ([("agent", "Draft it.")], [], LATE)
    assert_whole(imported(parent))


def test_a_child_without_its_session_claims_nothing_until_that_turns_up(family, imported, without):
    parent, child = family
    with without(parent):
        task = imported(child)
    assert (len(calls(task)), answers(task)) == (1, [("119 EUR", None, None)])
    assert_whole(imported(parent))


@pytest.mark.parametrize("gone", [0, 1], ids=["parent", "child"])
def test_a_file_that_was_imported_and_then_deleted_changes_nothing(
    family, imported, without, ledger, tmp_path, gone
):
    imported(family[0])
    before = standing(ledger)
    with without(family[gone]):
        for path in tmp_path.rglob("*"):
            path.touch()  # So that what is left is read again.
        imported(family[0])
    assert standing(ledger) == before


def test_a_deleted_childs_answer_is_still_delivered_later(main, imported):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    imported(main)
    child.path.unlink()
    main.prompt("Use CHF.")
    main.notify(child, "119 EUR")
    main.answer("Done.")
    assert answers(imported(child)) == LATE


def test_a_missing_childs_calls_come_from_its_parents_progress(main, imported, without):
    child = main.spawn("Draft it.", background=False)
    child.result(child.call("Read"))
    main.progress(child)
    child.answer("119 EUR")
    main.result(child.spawn_call, toolUseResult={"agentId": child.id, "content": [text("119 EUR")]})
    main.answer("Done.")
    with without(child):
        tasks = [imported(child)]
    for task in (*tasks, imported(child)):
        assert (calls(task), answers(task)) == ([("Read", "ok")], [("119 EUR", True, False)])


def test_a_childs_file_that_breaks_off_is_completed_by_the_report_until_the_rest_comes(tmp_path, imported):
    main, child = claude_family(tmp_path)
    whole = child.path.read_bytes()
    child.path.write_bytes(b"".join(whole.splitlines(keepends=True)[:-1]))
    assert answers(imported(child)) == LATE
    child.path.write_bytes(whole)
    assert_whole(imported(main))


def test_a_child_below_a_worktrees_folder_is_joined_by_its_sessions_id(tmp_path, imported):
    main, _ = claude_family(tmp_path)
    shutil.move(main.folder / main.session, main.folder.with_name("shop-worktree") / main.session)
    assert_whole(imported(main))


@pytest.mark.parametrize("imported_before", [False, True])
def test_a_session_that_a_move_split_is_one_task(main, imported, imported_before):
    child = main.spawn("Draft it.")
    child.answer("119 EUR")
    if imported_before:
        imported(main)
    moved = Agent(main.folder.with_name("a-new-home"), main.session)
    moved.prompt("Use CHF.")
    moved.notify(child, "119 EUR")
    moved.answer("Done.")
    session = imported(main)
    assert [each.instructions for each in session.revisions] == ["Use EUR.", "Use CHF."]
    assert answers(session.children[0]) == LATE


def compressed(compress, suffix):
    def rewrite(rollout):
        rollout.path.with_suffix(suffix).write_bytes(compress(rollout.path.read_bytes()))
        rollout.path.unlink()

    return rewrite


def archived(rollout):
    (rollout.home / "archived_sessions").mkdir(exist_ok=True)
    rollout.path.rename(rollout.home / "archived_sessions" / rollout.path.name)


REWRITES = {
    "zstd": compressed(zstandard.compress, ".jsonl.zst"),
    "gzip": compressed(gzip.compress, ".jsonl.gz"),
    "renamed": lambda rollout: rollout.path.rename(rollout.path.with_name(f"{rollout.id[::-1]}.jsonl")),
    "archived": archived,
    "migrated": codex.Rollout.migrate,
}


@pytest.mark.parametrize("imported_before", [False, True])
@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_rollout_is_the_same_thread_however_it_is_kept(tmp_path, imported, rewrite, imported_before):
    thread, child = old_codex_family(tmp_path)
    for each in (child, thread):
        if imported_before:
            imported(thread)
        REWRITES[rewrite](each)
    session = imported(thread)
    assert_whole(session)
    assert len(session.revisions) == 2


@pytest.mark.parametrize(
    ("sequel", "final"),
    [
        (lambda main: main.prompt("Thanks."), ["119 EUR"]),
        (lambda main: main.record("system", subtype="turn_duration"), ["119 EUR"]),
        (lambda main: main.write(again(main, text("Or 120."))), ["119 EUR\nOr 120."]),
        (lambda main: main.write(again(main, {"type": "tool_use", "id": "1", "name": "Read"})), []),
    ],
    ids=["a prompt", "the turn's end", "more words", "a call"],
)
def test_a_last_reply_settles_when_idle_and_is_not_claimed_twice(main, imported, ledger, sequel, final):
    main.reply(text("119 EUR"), stop_reason=None)
    session = imported(main)
    assert (session.status, answers(session)) == ("completed", [("119 EUR", True, False)])
    sequel(main)
    assert [each.text for each in imported(main).results] == final
    kinds = [event["kind"] for event in standing(ledger).values()]
    assert (kinds.count("usage.recorded"), kinds.count("task.ended")) == (1, len(final))


def again(main, block):
    """The next record of the last reply."""
    last = main.records()[-1]
    return last | {"uuid": "next", "message": last["message"] | {"content": [block]}}


def test_a_last_reply_waits_while_the_log_grows(main, ledger, tmp_path):
    ledger.import_logs(tmp_path)
    main.reply(text("119 EUR"), stop_reason=None)
    ledger.import_logs(tmp_path)
    assert ledger.trace(main.id).results == ()
