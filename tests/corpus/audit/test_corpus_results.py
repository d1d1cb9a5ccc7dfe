"""The rules about results, on real recordings of each runtime."""

from collections import defaultdict
from pathlib import Path

import pytest

from ledger import Ledger
from ledger.audit.findings import audit
from ledger.chain.warehouse import Warehouse

LATE_AND_SEEN = (
    "claude-code/c-late-result",
    "claude-code/c2-late-result-mid-turn",
    "claude-code/f-interactive-late-result",
    "codex/c-late-result",
    "codex/c2-late-result-mid-turn",
    "vibe/c-late-result",
)
PLAIN = (
    "claude-code/a-foreground",
    "claude-code/g-foreground-no-hooks",
    "claude-code/old-2.0.50-foreground",
    "codex/a-foreground",
    "vibe/a-explore",
)


@pytest.fixture(scope="module")
def alarms(shared, tmp_path_factory):
    """For each scenario that was imported, the rules that found something above info."""
    corpus = (shared / "corpus").resolve()
    with pytest.MonkeyPatch.context() as patch:
        # A module's fixture runs before `private_home`.
        patch.setattr("os.environ", {"HOME": str(tmp_path_factory.mktemp("user"))})
        with Ledger.open(tmp_path_factory.mktemp("corpus") / "home") as ledger:
            for runtime in ("claude-code", "codex", "vibe"):
                ledger.import_logs(corpus / runtime)
            with Warehouse(ledger._log) as warehouse:
                findings = audit(warehouse).findings
                paths = warehouse.rows("SELECT task, min(source.path) AS path FROM events GROUP BY task")
    rules = defaultdict(set)
    for row in paths:
        scenario = "/".join(Path(row["path"]).relative_to(corpus).parts[:2])
        rules[scenario] |= {
            each.rule for each in findings if each.task == row["task"] and each.severity != "info"
        }
    return dict(rules)


@pytest.mark.parametrize("scenario", LATE_AND_SEEN)
def test_a_late_result_that_was_seen(alarms, scenario):
    assert {"late-result", "built-on-late-result"} <= alarms[scenario]
    assert "result-not-delivered" not in alarms[scenario]


def test_a_late_result_that_was_never_seen(alarms):
    assert alarms["codex/c3-late-result-unseen"] == {"late-result", "result-not-delivered"}


@pytest.mark.parametrize("scenario", PLAIN)
def test_a_plain_run_raises_no_alarm(alarms, scenario):
    assert alarms[scenario] == set()


def test_children_that_fail_or_are_interrupted_give_no_result(alarms):
    assert "no-result" in alarms["vibe/d-error-interrupt"]


def test_an_answer_that_a_hook_sent_back_is_not_lost(alarms):
    assert "result-not-delivered" not in alarms["claude-code/e-hook-decisions"]
