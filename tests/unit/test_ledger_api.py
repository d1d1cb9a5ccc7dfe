"""Auditing, proving and erasing from Python, as the commands do."""

import json
from datetime import UTC, datetime

import pytest

from ledger import InvalidEvent, InvalidProof, InvalidQuery, Ledger, NotFound
from ledger.integrity.bundles.verifying import open_bundle
from ledger.proofs.notes import Verifier


@pytest.fixture
def child(ledger):
    """A task whose answer came late."""
    lead = ledger.task("lead", "Use commas.")
    child = lead.spawn("helper", "Write the secret recipe.", context="fresh")
    lead.revise("Use semicolons.")
    lead.receive(child.finish("Written."))
    return child


def test_audit_and_report_find_the_late_answer(ledger, child):
    audit = ledger.audit(child)
    assert [each.task for each in audit.findings if each.rule == "late-result"] == [child.id]
    assert ledger.audit(agent="nobody").is_empty()

    report = ledger.report(frameworks=["soc2"])
    assert report.figures["needs_verdict"].value == 1
    assert json.loads(report.as_json())["frameworks"][0]["framework"] == "soc2"
    assert "Use semicolons." in report.as_html() and "Use semicolons" in report.as_markdown()
    with pytest.raises(NotFound, match="choose from eu-ai-act"):
        ledger.report(frameworks=["soc3"])


def test_verify_holds_the_log_to_a_kept_checkpoint(ledger, child, tmp_path):
    signed = ledger.checkpoint()
    (kept := tmp_path / "kept").write_text(signed.note, "utf-8")
    verified = ledger.verify(kept, key=signed.key)
    assert (verified.intact, verified.size, verified.root) == (True, signed.size, signed.root)

    with Ledger.open(tmp_path / "other") as other:
        other.task("lead", "Work.")
        assert not other.verify(kept, key=signed.key).intact
    with pytest.raises(InvalidProof):
        ledger.verify(kept, key="no key")


def test_a_ledger_too_damaged_to_open_can_be_verified(tmp_path):
    (tmp_path / "ledger.db").write_bytes(b"not a database" * 100)
    with Ledger.open(tmp_path, enabled=False) as ledger:
        assert ledger.verify().first_damage.damage == "unreadable"


def test_a_bundle_and_a_pack_verify_under_the_ledgers_key(ledger, child, tmp_path):
    made = ledger.bundle(tmp_path / "case.zip", child)
    assert (made.subjects, made.whole_tasks, made.ancestors) == ((child.id,), 1, 1)
    assert len(open_bundle(made.file, Verifier.parse(ledger.checkpoint().key)).records) == made.entries

    pack = ledger.bundle(tmp_path / "pack.zip", since=datetime(2000, 1, 1, tzinfo=UTC), previous=made.file)
    assert (pack.whole_tasks, pack.previous_size) == (2, made.checkpoint.size)
    assert (
        ledger.bundle(tmp_path / "next.zip", child, previous=pack.file).previous_size == pack.checkpoint.size
    )
    for wrong in (
        {},
        {"task": child, "originals": True, "payloads": False},
    ):
        with pytest.raises(InvalidQuery):
            ledger.bundle(tmp_path / "no.zip", **wrong)
    assert not (tmp_path / "no.zip").exists()


def test_erase_takes_one_selection_and_a_reason(ledger, child):
    preview = ledger.erase(matching="secret recipe", dry_run=True)
    with pytest.raises(InvalidEvent, match="reason"):
        ledger.erase(matching="secret recipe")
    with pytest.raises(InvalidQuery, match="exactly one"):
        ledger.erase(child, matching="secret recipe", reason="Asked.")
    assert not preview.done and "secret" in ledger.trace(child).revisions[0].instructions

    receipt = ledger.erase(matching="secret recipe", reason="Asked.")
    assert (receipt.done, receipt.erased) == (True, preview.erased)
    assert ledger.trace(child).revisions[0].instructions is None
    assert ledger.verify().intact
