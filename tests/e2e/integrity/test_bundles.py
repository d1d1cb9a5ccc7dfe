import json
from datetime import UTC, datetime
from random import Random

import pytest

from ledger import NotFound, StorageError
from ledger.config import policy
from ledger.errors import InvalidProof, TamperError
from ledger.integrity import erasure, signing
from ledger.integrity.bundles import making
from ledger.integrity.bundles.comparing import compare
from ledger.integrity.bundles.verifying import open_bundle
from ledger.integrity.selecting import ByTask
from support.bundles import (
    FORGER,
    LONG_OUTPUT,
    bundle_of,
    late_review,
    lateness,
    pack_of,
    trace_bundle,
    unzipped,
)
from support.command import Command
from support.events import answered, append, at, delegation, event, saw, told
from support.worlds import World


@pytest.fixture
def file(tmp_path):
    return tmp_path / "case.zip"


def traced_in_bundle(ledger, task, file, **options):
    bundle_of(ledger, task, file, **options)
    return trace_bundle(open_bundle(file, signing.verifier_key(ledger._log)), task)


def test_a_bundle_gives_the_trace_that_the_ledger_gave_before_it_was_sealed(ledger, file):
    finder = late_review(ledger)
    before = ledger.trace(finder)
    assert traced_in_bundle(ledger, finder, file) == before == ledger.trace(finder)
    assert (before.results[0].late, before.tool_calls[0].output) == (True, LONG_OUTPUT)


@pytest.mark.parametrize("as_pack", [False, True])
@pytest.mark.parametrize(
    ("settings", "substantive"), [("", [False, True]), ('continuations = ["tabs"]', [True, False])]
)
def test_a_bundle_holds_its_phrases_so_other_defaults_do_not_change_its_trace(
    ledger, file, monkeypatch, as_pack, settings, substantive
):
    append(ledger, told("top"), told("top", "Fertig?"), told("top", "Tabs."))
    (ledger.home / "policy.toml").write_text(settings)
    pack_of(ledger, file) if as_pack else bundle_of(ledger, "top", file)
    other = policy.default_chatter().model_dump() | {"confirmations": ["tabs"], "marked_questions": ["x"]}
    monkeypatch.setattr(policy, "default_chatter", lambda: policy.Chatter(**other))
    traced = trace_bundle(open_bundle(file, signing.verifier_key(ledger._log)), "top")
    assert [revision.substantive for revision in traced.revisions[1:]] == substantive


def test_a_reader_that_knows_only_continuations_still_finds_a_list(ledger, file):
    bundle_of(ledger, late_review(ledger), file)
    first = policy.Policy(continuations=json.loads(unzipped(file)["policy.json"])["continuations"])
    assert [first.is_substantive(said) for said in ("OK, go ahead 👍", "Use CHF")] == [False, True]


@pytest.mark.parametrize("phrase", ["(open", "((a|b)|c)", "a|b", ""])
def test_a_malformed_phrase_in_a_bundle_is_refused(ledger, file, phrase):
    finder, phrases = late_review(ledger), policy.Policy().dump_phrases()
    phrases["chatter"]["questions"] = [phrase]
    order = making.BundleSpec(subjects=[finder], attachments={"policy.json": json.dumps(phrases).encode()})
    making.make_bundle(ledger._log, order, file)
    with pytest.raises(InvalidProof, match="questions"):
        trace_bundle(open_bundle(file, signing.verifier_key(ledger._log)), finder)


def test_what_else_an_ancestor_did_travels_without_payloads(ledger, file):
    bundle = bundle_of(ledger, late_review(ledger), file)
    withheld = {record.entry["kind"] for record in bundle.records if record.content_state == "withheld"}
    assert {"tool.called", "tool.returned", "evidence.kept", "task.started"} <= withheld
    assert b"PRIVATE" not in file.read_bytes()
    assert b"Review the lexer instead." in file.read_bytes()


def test_without_payloads_the_lateness_travels_and_no_text(ledger, file):
    finder = late_review(ledger)
    assert lateness(traced_in_bundle(ledger, finder, file, payloads=False)) == lateness(ledger.trace(finder))
    texts = (b"Review the", b"Find the bug", b"Line 7", b"long listing", b"Moot", b"officer", b'"salt"')
    assert [text for text in texts if text in file.read_bytes()] == []


@pytest.mark.parametrize("clocks", ["equal", "skewed"])
def test_random_delegations_keep_their_lateness(ledger, file, clocks):
    world = World(Random(5), clocks, steps=80)
    append(ledger, *world.events)
    task = max((answer.agent for answer in world.answers), key=lambda agent: len(agent.line())).id
    expected = lateness(ledger.trace(task))
    assert expected and lateness(traced_in_bundle(ledger, task, file, payloads=False)) == expected


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "vibe"])
def test_an_imported_late_result_is_as_late_in_its_bundle(ledger, file, shared, runtime):
    ledger.import_logs(shared / "corpus" / runtime / "c-late-result")
    task = ledger.tasks(late=True)[-1].task
    expected = ledger.trace(task)
    assert traced_in_bundle(ledger, task, file) == expected
    assert lateness(traced_in_bundle(ledger, task, file, payloads=False)) == lateness(expected)


def test_erased_content_is_erased_in_the_bundle(ledger, file):
    finder = late_review(ledger)
    erasure.erase(
        ledger._log, lambda log: ByTask(log, [finder]), with_copies=False, reason="Asked.", person=None
    )
    traced = traced_in_bundle(ledger, finder, file)
    assert traced == ledger.trace(finder)
    assert (traced.results[0].late, traced.results[0].erased) == (True, True)
    assert b"Line 7" not in file.read_bytes() and b"long listing" not in file.read_bytes()


def test_a_child_that_moved_and_one_without_a_record_are_bundled_as_the_ledger_has_them(ledger, file):
    append(ledger, told("a"), told("b"), event("task.spawned", "a", id="wrong", child="moved"), told("moved"))
    append(
        ledger,
        event("event.retracted", "a", event="wrong", reason="Not ours."),
        event("task.spawned", "b", child="moved"),
    )
    append(ledger, event("task.spawned", "a", child="silent"))
    for task in ("a", "moved", "silent"):
        assert traced_in_bundle(ledger, task, file) == ledger.trace(task)


def test_any_text_survives(ledger, file):
    append(ledger, told("a", 'Zürich \u2028 \x00 "\\ \ud83d 😀'), answered("a"))
    assert traced_in_bundle(ledger, "a", file) == ledger.trace("a")


def test_an_ancestor_is_not_traced_as_if_it_were_whole(ledger, file):
    append(ledger, told("lead"), *delegation("lead", "child"))
    with pytest.raises(NotFound, match="Try child"):
        trace_bundle(bundle_of(ledger, "child", file), "lead")


def test_a_writer_between_seal_and_signature_changes_nothing(ledger, file, monkeypatch):
    def sign_after_a_writer(log, size):
        append(ledger, told("a", "Too late for the bundle."))
        return signing.sign_prefix(log, size)

    append(ledger, told("a"))
    monkeypatch.setattr(making, "sign_prefix", sign_after_a_writer)
    assert len(traced_in_bundle(ledger, "a", file).revisions) == 1
    assert (open_bundle(file, None).checkpoint.size, signing.last_signed(ledger.home).size) == (2, 3)


def test_a_place_that_cannot_be_written_leaves_no_seal(ledger, home, tmp_path):
    append(ledger, told("a"))
    for path in (home / "ledger.db", tmp_path, tmp_path / "absent/case.zip"):
        with pytest.raises(StorageError, match="cannot write"):
            bundle_of(ledger, "a", path)
    assert signing.sign_checkpoint(ledger._log)[0].size == 1


def test_a_pack_holds_its_period_the_report_the_policy_and_extends_the_last_pack(ledger, tmp_path):
    first, second, turn = tmp_path / "1.zip", tmp_path / "2.zip", datetime(2026, 1, 1, 0, 0, 30, tzinfo=UTC)
    append(ledger, told("early", time=at(1)), event("task.ended", "early", status="completed", time=at(2)))
    earlier = pack_of(ledger, first, until=turn)
    append(ledger, told("later", time=at(40)))
    bundle_of(ledger, "early", tmp_path / "between.zip")
    pack = pack_of(ledger, second, since=turn)

    assert (earlier.seal.subjects, pack.seal.subjects) == (("early",), ("later",))
    assert (
        b"<html" in unzipped(second)["report.html"] and json.loads(unzipped(second)["policy.json"])["rules"]
    )
    assert compare(open_bundle(second, pack.key), first).agreed == earlier.checkpoint.size
    assert compare(pack, tmp_path / "between.zip").agreed is None


def test_a_pack_without_payloads_has_no_report_and_extends_a_checkpoint(ledger, file, tmp_path):
    late_review(ledger)
    kept = signing.keep_checkpoint(ledger._log, tmp_path)
    pack = pack_of(ledger, file, payloads=False, previous=kept)
    assert compare(pack, kept).agreed == pack.checkpoint.size - 1
    assert "report.html" not in unzipped(file) and b"PRIVATE" not in file.read_bytes()


def test_a_history_rebuilt_with_the_real_key_shows_against_the_previous_pack(ledger, file, tmp_path):
    append(ledger, told("a", "The truth."))
    pack_of(ledger, file)
    with type(ledger).open(tmp_path / "rebuilt") as rebuilt:
        append(rebuilt, told("a", "A lie."))
        (rebuilt.home / signing.KEY).write_bytes((ledger.home / signing.KEY).read_bytes())
        pack_of(rebuilt, tmp_path / "again.zip")
        with pytest.raises(TamperError, match="does not extend"):
            pack_of(rebuilt, tmp_path / "next.zip", previous=file)
        with pytest.raises(TamperError, match="different histories"):
            compare(pack_of(rebuilt, tmp_path / "next.zip"), file)


def test_the_commands_work_on_a_machine_without_a_ledger(ledger, cli, file, tmp_path):
    append(
        ledger,
        told("lead"),
        *delegation("lead", "child"),
        told("lead", "Stop."),
        answered("child"),
        saw("lead"),
    )
    kept = signing.keep_checkpoint(ledger._log, tmp_path)
    key = cli.json("bundle", "child", "-o", file)["key"]
    machine = tmp_path / "elsewhere"
    machine.mkdir()
    elsewhere = Command(machine / "ledger", machine)

    assert elsewhere("verify", file, "--key", key).stdout.startswith("Verified")
    assert "signer is UNVERIFIED" in elsewhere("verify", file).stdout
    assert "not the trusted key" in elsewhere("verify", file, "--key", FORGER.verifier, status=1).stderr
    assert "NOT CHECKED" in elsewhere("verify", file, "--key", key, "--checkpoint", kept, status=2).stdout
    traced = elsewhere("trace", "child", "--bundle", file)
    assert traced.stdout.startswith("LATE") and "signer is UNVERIFIED" in traced.stderr
    assert list(machine.iterdir()) == []


def test_a_tasks_bundle_is_linked_to_an_earlier_checkpoint_only_if_asked(ledger, cli, tmp_path):
    task, kept, file = late_review(ledger), tmp_path / "kept", tmp_path / "linked.zip"
    kept.write_text((signed := ledger.checkpoint()).note)
    cli("bundle", task, "-o", file)
    assert "NOT CHECKED" in cli("verify", file, "--checkpoint", kept, status=2).stdout
    cli("bundle", task, "--previous", kept, "-o", file)
    assert cli.json("verify", file, "--checkpoint", kept)["compared"][0]["agreed"] == signed.size
