"""An erasure deletes the cache under a reader, which then starts over."""

import shutil
from datetime import UTC, datetime
from itertools import count

import duckdb
import pytest

from ledger import InvalidQuery, StorageError
from ledger.analytics.user_sql import select
from ledger.audit import findings
from ledger.audit.report import gathering
from ledger.chain import segments, warehouse
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.exports import parquet
from support.events import append, told

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def tasks(ledger, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ENTRIES", 8)
    append(ledger, *(told(f"t{number}", f"Write to customer {number}.") for number in range(12)))


@pytest.fixture
def meanwhile(ledger, monkeypatch):
    """Erases one more task, or does something else, each of the first times that a step has run."""

    def arrange(module, name, times=1, action=None):
        step, calls = getattr(module, name), count()

        def then_interfere(*arguments, **options):
            result = step(*arguments, **options)
            if (number := next(calls)) < times:
                action() if action else ledger.erase(f"t{number}", reason="On request.")
            return result

        monkeypatch.setattr(module, name, then_interfere)
        return calls

    return arrange


@pytest.mark.parametrize(
    "step",
    [(segments, "load"), (findings, "add_risk_tables"), (findings, "run_rule"), (findings, "make_audit")],
)
def test_an_audit_starts_over_whenever_the_erasure_comes(ledger, meanwhile, step):
    meanwhile(*step)
    assert ledger.audit(since=LONG_AGO) == ledger.audit(since=LONG_AGO)
    assert ledger.trace("t0").revisions[0].instructions is None


def test_a_report_and_a_connection_start_over(ledger, meanwhile):
    meanwhile(findings, "_find_former_findings")
    assert "customer 0" not in ledger.report().as_json()
    meanwhile(findings, "add_risk_tables", action=lambda: shutil.rmtree(ledger.home / "cache"))
    assert ledger.connect().sql("SELECT count(instructions) FROM events").fetchall() == [(11,)]


def test_a_report_and_a_pack_start_over_after_their_audit_too(ledger, meanwhile, tmp_path):
    meanwhile(gathering, "tally")
    assert len(ledger.report(frameworks=iter(["soc2"])).frameworks) == 1
    meanwhile(gathering, "tally", action=lambda: ledger.erase("t5", reason="On request."))
    ledger.bundle(tmp_path / "pack.zip", since=LONG_AGO)
    assert (tmp_path / "pack.zip").exists()


def test_a_query_does_not_give_what_was_erased_since_it_began(ledger):
    with warehouse.Warehouse(ledger._log) as data:
        ledger.erase("t11", reason="On request.")  # In no full segment, so it is still in memory.
        assert list(select(data, "SELECT count(instructions) FROM revisions").rows) == [("11",)]
        with pytest.raises(InvalidQuery, match="nothing"):
            select(data, "SELECT nothing FROM events")


def test_an_export_starts_over_and_keeps_nothing_of_its_first_attempt(ledger, meanwhile, tmp_path):
    meanwhile(parquet, "_write_view")
    parquet.write_parquet(ledger._log, Scope(), Policy(), tmp_path / "out", content=True, gigabytes=1)
    written = duckdb.sql(f"FROM read_parquet('{tmp_path}/out/**/*.parquet', union_by_name = true)").fetchall()
    assert "customer 1." in str(written) and "customer 0." not in str(written)


def test_erasures_without_end_give_an_error_that_blames_no_rule(ledger, meanwhile):
    meanwhile(segments, "load", times=10)
    with pytest.raises(StorageError, match=r"^an erasure, or the deletion of the cache, interrupted"):
        ledger.audit(since=LONG_AGO)


def test_a_reading_that_cannot_start_over_names_the_cause(ledger):
    with pytest.raises(StorageError, match=r"^an erasure"), warehouse.Warehouse(ledger._log) as data:
        ledger.erase("t0", reason="On request.")
        data.connection.execute("FROM events").fetchall()
