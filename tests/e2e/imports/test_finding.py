import os
from datetime import UTC, datetime

import pytest

from ledger import InvalidSettings, NotFound
from ledger.config.settings import Settings
from support.sessions import all_sessions, claude_session, codex_session


def runtimes(ledger):
    return sorted(task.runtime for task in ledger.tasks())


def write_settings(home, text, encoding="utf-8"):
    home.mkdir(exist_ok=True)
    (home / "settings.toml").write_bytes(text.encode(encoding))


def test_with_no_path_all_three_runtimes_are_found_in_their_usual_places(cli, ledger, private_home):
    assert f"{private_home}/.codex/sessions" in cli("import").stdout
    all_sessions(private_home)
    assert cli("import").stdout.startswith("Found 1 claude-code log, 1 codex log, 1 vibe log.\n")
    assert runtimes(ledger) == ["claude-code", "codex", "vibe"]


def test_the_runtimes_home_variables_are_honoured(ledger, tmp_path, private_home, monkeypatch):
    all_sessions(tmp_path)
    claude_session(private_home)
    for name, folder in {
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
        "VIBE_HOME": ".vibe",
    }.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    ledger.import_logs()
    assert runtimes(ledger) == ["claude-code", "codex", "vibe"]


def test_the_host_is_known_only_for_logs_in_the_usual_places(ledger, tmp_path, private_home):
    local, copied = claude_session(private_home), claude_session(tmp_path)
    ledger.import_logs(private_home, tmp_path)
    assert (ledger.trace(local.session).host, ledger.trace(copied.session).host) == (
        os.uname().nodename,
        None,
    )


def test_what_is_no_log_is_skipped_unless_it_was_named(ledger, tmp_path):
    claude_session(tmp_path)
    (tmp_path / "data.jsonl").write_bytes(b'{"a": 1}\n\xff\n')
    (tmp_path / "CURRENT").write_text("MANIFEST-000001\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jsonl")
    summary = ledger.import_logs(tmp_path)
    assert (summary.logs, summary.problems) == ({"claude-code": 1}, [])
    with pytest.raises(NotFound, match=r"data\.jsonl is not a session's log"):
        ledger.import_logs(tmp_path / "data.jsonl")
    with pytest.raises(NotFound, match="No such file"):
        ledger.import_logs(tmp_path / "missing")


def test_since_goes_by_the_records_and_does_not_mark_a_log_as_done(ledger, tmp_path):
    session = claude_session(tmp_path)
    os.utime(session.path, (2**32, 2**32))
    assert ledger.import_logs(tmp_path, since=datetime(2090, 1, 1, tzinfo=UTC)).older == 1
    assert runtimes(ledger) == []
    ledger.import_logs(tmp_path, since=datetime(2000, 1, 1, tzinfo=UTC))
    assert runtimes(ledger) == ["claude-code"]


def test_a_dry_run_counts_what_an_import_adds_and_writes_nothing(ledger, tmp_path, home):
    all_sessions(tmp_path)
    rehearsed = ledger.import_logs(tmp_path, dry_run=True)
    assert not home.exists()
    assert rehearsed.added == ledger.import_logs(tmp_path).added > 0


def test_settings_include_and_exclude_projects(ledger, tmp_path, private_home, home):
    work = f"{private_home}/work"
    for project in (f"{work}/shop/api", f"{work}/hr", f"{work}/secret-plan/src", f"{work}shop", None):
        codex_session(tmp_path, cwd=project)
    write_settings(home, '[projects]\ninclude = ["~/work/"]\nexclude = ["~/work/hr", "*/secret-*"]')
    assert ledger.import_logs(tmp_path).excluded == 4
    assert [task.project for task in ledger.tasks()] == [f"{work}/shop/api"]
    write_settings(home, "")
    assert ledger.import_logs(tmp_path).new_tasks == 4


def test_every_reader_names_its_project(ledger, tmp_path, home):
    all_sessions(tmp_path)
    write_settings(home, '[projects]\nexclude = ["/"]')
    assert ledger.import_logs(tmp_path).excluded == 3
    write_settings(home, '[projects]\ninclude = ["/"]')
    assert ledger.import_logs(tmp_path).new_tasks == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[projects\n", r"is not TOML: .*line 1"),
        ('[projects]\nexlude = ["/a"]', "projects.exlude: is not a known field"),
        ('[projects]\nexclude = "/a"', "projects.exclude: should be a list"),
        ('[projects]\nexclude = ["hr"]', r"'hr' should begin with /, ~ or \*"),
    ],
)
def test_bad_settings_stop_the_import_rather_than_let_a_project_in(ledger, tmp_path, home, text, cause):
    claude_session(tmp_path)
    write_settings(home, text)
    with pytest.raises(InvalidSettings, match=cause):
        ledger.import_logs(tmp_path)
    assert runtimes(ledger) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_read_like_clean_ones(home, encoding):
    write_settings(home, '[projects]\r\n\r\nexclude = ["/é"]\r\n', encoding)
    assert Settings.load(home).projects.exclude == ("/é",)
