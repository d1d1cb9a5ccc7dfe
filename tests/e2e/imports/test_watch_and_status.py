from support.events import append, at, event, told
from support.sessions import claude_session, codex_session, vibe_session
from support.waiting import eventually
from support.watching import watching


def test_watch_has_what_vibe_later_rewinds_away(cli, ledger, private_home):
    def said():
        return [each.instructions for task in ledger.tasks() for each in ledger.trace(task.task).revisions]

    with watching(cli):
        eventually(lambda: cli.json("status")["watch"]["running"])
        session = vibe_session(private_home)
        session.answer("Done.")
        regretted = session.hear("Delete it all.")
        session.save()
        eventually(lambda: len(said()) == 2)
        session.rewind(regretted)
        session.hear("Keep it all.")
        session.save()
        eventually(lambda: len(said()) == 3)
    assert said() == ["Use EUR.", "Delete it all.", "Keep it all."]
    status = cli.json("status")
    assert (status["watch"]["running"], status["sources"][0]["changed"]) == (False, 0)


def test_watch_follows_the_settings_as_they_change_and_outlives_bad_ones(cli, ledger, private_home, home):
    claude_session(private_home)
    with watching(cli) as watcher:
        assert "Added" in watcher.stdout.readline()
        (home / "settings.toml").write_text("[projects")
        assert any("is not TOML" in line for line in watcher.stderr)
        codex_session(private_home, cwd="/secret")
        codex_session(private_home, cwd="/open")
        (home / "next.toml").write_text('[projects]\nexclude = ["/secret"]')
        (home / "next.toml").replace(home / "settings.toml")
        eventually(lambda: ledger.tasks(project="/open"))
    assert ledger.tasks(project="/secret") == []


def test_watch_writes_a_checkpoint_whenever_the_log_has_grown(cli, ledger, tmp_path):
    append(ledger, told("top"))
    with watching(cli, "--checkpoints", tmp_path / "kept", "--checkpoint-every", "0"):
        eventually(lambda: list(tmp_path.glob("kept/*1.checkpoint")))
        append(ledger, told("top"), told("top"))
        (latest,) = eventually(lambda: list(tmp_path.glob("kept/*3.checkpoint")))
    assert len(list(tmp_path.glob("kept/*"))) == 2
    assert latest.read_text(encoding="utf-8") == cli("checkpoint").stdout
    assert cli.json("status")["last_checkpoint"]["size"] == 3


def test_status_of_an_empty_ledger_says_that_nothing_feeds_it(cli, home, private_home):
    claude_session(private_home)
    printed = " ".join(cli("status").stdout.split())
    assert "Nothing is recorded yet" in printed and "claude-code 1 log: 1 not imported" in printed
    assert "vibe not installed" in printed and "not running, has never run" in printed
    assert not home.exists()


def test_status_gives_the_oldest_and_newest_record_by_source_and_host(cli, ledger):
    for task, host, first, last in [("a", "one", 1, 5), ("b", "one", 3, 9), ("c", "two", 2, 2)]:
        append(
            ledger,
            event("task.started", task, runtime="app", host=host, time=at(first)),
            told(task, time=at(last)),
        )
    status = cli.json("status")
    assert [
        (each["host"], each["tasks"], each["oldest"][17:19], each["newest"][17:19])
        for each in status["sources"]
    ] == [
        ("one", 2, "01", "09"),
        ("two", 1, "02", "02"),
    ]
    assert status["entries"] == 6 and status["bytes"] > 0


def test_status_counts_the_logs_that_are_behind(cli, ledger, private_home):
    sessions = [claude_session(private_home) for _ in range(3)]
    sessions[0].write({"type": "hologram"})
    ledger.import_logs()
    sessions[1].prompt("More.")
    counts = cli.json("status")["local_logs"][0]
    assert (counts["logs"], counts["waiting"], counts["troubled"]) == (3, 1, 1)
