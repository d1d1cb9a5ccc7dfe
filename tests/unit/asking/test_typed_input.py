"""Times, ids, filters and files, as people type and save them."""

import gzip
import time
from datetime import UTC, datetime

import pytest
import typer
from typer.testing import CliRunner

from ledger import InvalidProof, InvalidSettings, Ledger, NotFound
from ledger.audit.rules import rules_of
from ledger.config.policy import Policy
from ledger.events import TaskRevised, TaskStarted
from ledger.integrity.backups import back_up, restore
from ledger.integrity.bundles.verifying import open_bundle
from ledger.store import Log
from ledger_cli.app import app
from ledger_cli.times import end_of, start_of

NOW = datetime(2026, 12, 31, 10, 0)  # A Thursday.


@pytest.fixture
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("forms", "start", "end"),
    [
        (["yesterday", " Yesterday ", "wed", "last Wednesday"], "2026-12-30", "2026-12-31"),
        (["today", "thursday"], "2026-12-31", "2027-01-01"),
        (["last week", "2026-W52"], "2026-12-21", "2026-12-28"),
        (["2026-12", "2026/12", "Dec 2026", "december 2026", "this month"], "2026-12-01", "2027-01-01"),
        (["2026", "this year"], "2026-01-01", "2027-01-01"),
        (["2026-12-24", "20261224", "24 Dec 2026", "December 24th, 2026"], "2026-12-24", "2026-12-25"),
        (["2026-3-29", "2026.03.29"], "2026-03-29", "2026-03-30"),
        (
            ["7d", "7D", "7 days", "7 days ago", "last 7 days", "a week ago", "1.week.ago", "past week"],
            "2026-12-24 10:00",
            None,
        ),
        (["90m", "90 min", "1.5h", "1h30m", "1 hour, 30 minutes"], "2026-12-31 08:30", None),
        (["last hour", "past hour", "the last hour", "today 9"], "2026-12-31 09:00", None),
        (["2026-12-24 9", "2026-12-24T09", "24 Dec 2026 at 9", "2026-12-24 8 UTC"], "2026-12-24 09:00", None),
        (["1 month", "1mo", "past month"], "2026-11-30 10:00", None),
        (["2y", "24 months"], "2024-12-31 10:00", None),
        (["9:30", "today at 9:30am", "8:30 UTC"], "2026-12-31 09:30", None),
        (["yesterday 9pm", "yesterday 21:00"], "2026-12-30 21:00", None),
        (["2026-12-24 12am"], "2026-12-24 00:00", None),
        (
            [
                *("2026-12-24 9:30", "2026-12-24T09:30", "2026/12/24 9:30:00", "20261224T0930"),
                *("2026-12-24t08:30z", "2026-12-24 03:30:00 -0500", "2026-12-24T10:30:00.000+02:00"),
                *("Thu Dec 24 08:30:00 UTC 2026", "Thu Dec 24 08:30:00 2026 +0000"),
                "Thu, 24 Dec 2026 08:30:00 GMT",
                "2026-12-24T08:30:00,000000000+00:00",
            ],
            "2026-12-24 09:30",
            None,
        ),
    ],
)
def test_times(in_berlin, forms, start, end):
    expected = tuple(datetime.fromisoformat(each).astimezone() for each in (start, end or start))
    assert {form: (start_of(form, NOW), end_of(form, NOW)) for form in forms} == dict.fromkeys(
        forms, expected
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "Put the year first"),
        ("6M", "could be minutes or months"),
        *((text, "is not a date") for text in ("", "7", "2555", "2026-13", "25:00", "13pm", "9:30 PST")),
        *((text, "is not a date") for text in ("1.5 months", "7 parsecs", "9" * 30 + "y", "2026-12 9:30")),
        *((text, "is not a date") for text in ("2026-12-24 25", "Dec 2026 9", "last hours", "past parsec")),
    ],
)
def test_a_time_that_is_ambiguous_or_none_is_refused(text, cause):
    with pytest.raises(typer.BadParameter, match=cause):
        start_of(text, NOW)


@pytest.fixture
def projects(home, private_home):
    at, root = datetime(2026, 1, 1, 12, tzinfo=UTC), private_home.resolve()
    tasks = {"17ab": "shop", "Build-1": "shop/api", "build-1": "shop-old"}
    log = Log(home)
    for (task, folder), agent in zip(tasks.items(), ("reviewer", "coder", "planner"), strict=True):
        (root / folder).mkdir()
        facts = {
            "agent": agent,
            "project": f"{root}/{folder}",
            "person": agent[:3],
            "source_id": f"Of-{agent}",
        }
        events = [
            TaskStarted(task=task, time=at, **facts),
            TaskRevised(task=task, time=at, instructions="Go"),
        ]
        log.append(events, writer="recorder")
    log.close()
    return root


@pytest.mark.parametrize(
    "typed", [".", "./", "../shop", "api/..", "~/shop", "~/shop/", "shop/", " shop/ ", "~/link"]
)
def test_a_folder_means_the_projects_in_it(run, projects, monkeypatch, typed):
    (projects / "link").symlink_to("shop")
    monkeypatch.chdir(projects / "shop")
    sql = "SELECT task FROM scope ORDER BY task"
    assert run("query", sql, "--csv", "--project", typed).split() == ['"task"', '"17ab"', '"Build-1"']
    assert "2 hits" in run("search", "go", "--project", typed)


def test_a_task_is_found_in_any_case_but_as_typed_first(home, projects):
    names = {
        " 17AB ": "17ab",
        "#17A": "17ab",
        "Build-1": "Build-1",
        "# build-1": "build-1",
        "OF-COD": "Build-1",
    }
    with Ledger.open(home) as ledger:
        assert {name: ledger.trace(name).task for name in names} == names
        with pytest.raises(NotFound, match="matches 2 tasks"):
            ledger.trace("BUILD-1")
        with pytest.raises(NotFound, match="#17 is a position, not a task"):
            ledger.erase("#17", reason="x")
        with pytest.raises(NotFound, match="no task's id begins"):
            ledger.trace(" # ")


def test_positions_results_digests_and_findings(run, home):
    with Ledger.open(home) as ledger:
        with ledger.task("main", "Plan.") as main:
            child = main.spawn("worker", "Work.", context="fresh")
            cited = child.evidence("the log")
            main.revise("Plan otherwise.")
            result = child.finish("Done.")
        position = ledger.trace(child).results[0].position
        finding = ledger.audit().findings[0]
        for digest in (f" {cited.digest.upper()} ", cited.digest.removeprefix("sha256:")):
            assert ledger.evidence(digest) == b"the log"
    assert run("show", f" # {position} ") == run("show", position)
    for how in ([f" #{finding.finding[:8].upper()} "], ["--rule", finding.rule.upper().replace("-", "_")]):
        assert finding.finding in run("acknowledge", *how, "--reason", "x", "--dry-run", "--json")
    for name in (f" #{position} ", f"#{result.id.upper()}", f" {child.id.upper()}"):
        assert result.id in run("reconcile", name, " Superseded", "--reason", "x", "--json")


def warnings_of(home, *arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)], catch_exceptions=False)
    return [line for line in done.stderr.splitlines() if line.startswith("Warning")]


@pytest.mark.parametrize(
    "command",
    [
        *(
            "search go",
            "query tokens",
            "report",
            "acknowledge --all --reason x",
            "export jsonl",
            "export prov",
        ),
        *("export otlp -o spans.json", "export parquet -o folder"),
    ],
)
def test_a_filter_that_matches_nothing_names_the_nearest_values(home, projects, monkeypatch, command):
    monkeypatch.chdir(projects)
    assert warnings_of(home, *command.split(), "--agent", "planer") == [
        "Warning: no task matches --agent planer. Nearest: planner, coder, reviewer"
    ]


def test_each_reason_for_an_empty_scope_is_told(home, projects, monkeypatch, in_berlin):
    (inside := projects / "shop/api/src").mkdir()
    monkeypatch.chdir(inside)
    nearest = f"{projects}/shop/api, {projects}/shop, {projects}/shop-old"
    reasons = {
        "--project .": f"no task matches --project {inside}/. Nearest: {nearest}",
        "--runtime codex": "no task matches --runtime codex. No task's runtime is recorded.",
        "--agent coder --person rev": "each filter matches some task, but no task matches all of them.",
        "--until 2025": "no task was at work in that period."
        " Without it, they run from 2026-01-01 13:00 to 2026-01-01 13:00.",
    }
    for filters, reason in reasons.items():
        assert warnings_of(home, "search", "go", *filters.split()) == [f"Warning: {reason}"]
    assert warnings_of(home, "search", "absent", "--agent", "coder") == []
    assert warnings_of(home, "erase", "--person", "code") == [
        "Warning: no task matches --person code. Nearest: cod, rev, pla"
    ]


@pytest.mark.parametrize("line", ["    {}\n", "\t{} \r\n", "> {}\n", "\u00a0\u00a0{}\r"])
@pytest.mark.parametrize("fence", ["", "```"])
def test_a_pasted_checkpoint_verifies_unless_it_was_changed(home, projects, tmp_path, line, fence):
    with Ledger.open(home) as ledger:
        pasted = "".join(map(line.format, [fence, *ledger.checkpoint().note.splitlines(), fence]))
        (kept := tmp_path / "kept").write_bytes(pasted.encode())
        assert ledger.verify(kept).intact
        kept.write_bytes(pasted.replace(line.format(6), line.format(5)).encode())
        assert ledger.verify(kept).first_damage.damage == "untrusted"


def test_a_checkpoint_is_taken_from_the_text_around_its_fence(home, projects, tmp_path):
    with Ledger.open(home) as ledger:
        message = f"Here it is:\n```text\n{ledger.checkpoint().note}```\nRegards\n"
        (kept := tmp_path / "kept").write_text(message)
        assert ledger.verify(kept).intact
        kept.write_text(message * 2)
        with pytest.raises(InvalidProof, match="the file has 2 signed notes"):
            ledger.verify(kept)


def test_the_severity_in_a_rules_file_has_any_case(home):
    policy = Policy.parse(home, '[rules.mine]\nsql = "-- severity: HIGH\\nSELECT 1"')
    assert rules_of(policy)[-1].severity == "high"


def test_a_severity_has_any_case(home):
    assert (
        Policy.parse(home, '[rules.late-result]\nseverity = "High "').rules["late-result"].severity == "high"
    )


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[rules.a]\nseverity = high", 'Text goes in "quotation marks"'),
        ("[rules.a]\nseverity = “high”", 'Use straight quotation marks (")'),
        ("[rules.a]\nenabled = False\n", "Write true or false"),
        ('[rules.a]\nfile = "C:\\sql\\a.sql"', "A text with backslashes goes in 'single quotes'"),
        ("limits:\n  depth: 2", "unlike JSON and YAML"),
        ("[rules.a]\nseverty = 'high'", "Did you mean severity under [rules.NAME]?"),
        ("depth = 2", "depth: is not a known field. Did you mean depth under [limits]?"),
        ("{\\rtf1 depth = 2}", "it is rich text; save it as plain text"),
    ],
)
def test_a_refused_policy_is_told_the_fix(home, tmp_path, text, advice):
    (path := tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InvalidSettings) as refusal:
        Policy.load(home, path)
    assert str(refusal.value).endswith(advice)


def test_a_file_of_another_kind_is_told_what_it_is(home, projects, tmp_path):
    with Ledger.open(home) as ledger:
        ledger.bundle(tmp_path / "bundle", "17ab")
        back_up(home, tmp_path / "backup")
        (tmp_path / "checkpoint").write_text(ledger.checkpoint().note)
        (tmp_path / "empty").write_text("\n")
        (tmp_path / "compressed").write_bytes(gzip.compress(b"{}"))
        (tmp_path / "web page").write_text("<!DOCTYPE html><title>Sign in</title>")
        readers = {
            "bundle": lambda path: open_bundle(path, None),
            "backup": lambda path: restore(path, tmp_path / "restored"),
            "checkpoint": ledger.verify,
            "log": ledger.import_logs,
        }
        for kind in ("bundle", "backup", "checkpoint", "empty", "compressed", "web page"):
            for read in (read for expected, read in readers.items() if expected != kind):
                with pytest.raises((InvalidProof, NotFound), match=f": it is (a )?{kind}"):
                    read(tmp_path / kind)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"kind": "task.started", "task": "a"}', "which `ledger append` reads"),
        (b'{\n  "a": 1\n}', "a log has one JSON object a line"),
        ('{"a": 1}'.encode("utf-16"), "it is in UTF-16"),
        (b"User: hello", "it does not begin with a JSON object"),
    ],
)
def test_a_file_that_is_no_log_is_told_why(home, tmp_path, content, cause):
    (path := tmp_path / "saved.jsonl").write_bytes(content)
    with Ledger.open(home) as ledger, pytest.raises(NotFound, match=cause):
        ledger.import_logs(path)
