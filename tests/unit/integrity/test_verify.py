import tracemalloc
from itertools import count

import pytest

from ledger import Ledger, NotFound
from ledger.chain import duck, segments
from ledger.errors import InvalidProof, NewerFormat
from ledger.events import ContentErased, EventRetracted, TaskRevised
from ledger.integrity.signing import keep_checkpoint, sign_checkpoint, verifier_key
from ledger.integrity.verification import verify
from support.events import append, event, told
from support.tampering import SIZE, cutting, erase, fill, found, meanwhile, rebuild, rewriting, tamper

EMPTYING = "UPDATE payload SET salt = x'', data = x'' WHERE position = {}"


@pytest.fixture
def kept(ledger, tmp_path):
    """A folder with checkpoints at SIZE and ten entries later."""
    fill(ledger)
    keep_checkpoint(ledger._log, tmp_path)
    append(ledger, *(told("later") for _ in range(10)))
    keep_checkpoint(ledger._log, tmp_path)
    return tmp_path


def rebuild_and_sign(ledger, script):
    rebuild(ledger.home, script)
    (ledger.home / "checkpoint").unlink()
    sign_checkpoint(ledger._log)
    assert found(verify(ledger.home)) is None


def test_only_a_kept_checkpoint_shows_a_tail_that_the_owner_cut(ledger, home, kept):
    rebuild_and_sign(ledger, cutting(SIZE + 4))
    assert found(verify(home, [kept])) == ("kept checkpoints", "cut tail", SIZE + 4)


@pytest.mark.parametrize(("position", "within"), [(40, (0, SIZE - 1)), (SIZE + 3, (SIZE, SIZE + 9))])
def test_only_kept_checkpoints_show_a_history_rebuilt_with_the_real_key(ledger, home, kept, position, within):
    rebuild_and_sign(ledger, rewriting(position, '"writer":"', '"writer":"x'))
    damage = verify(home, [kept], verifier_key(ledger._log)).first_damage
    assert (damage.damage, (damage.position, damage.through)) == ("rebuilt", within)


def test_the_narrowest_range_is_named_first(home, kept):
    tamper(home, rewriting(300, '"writer":"', '"writer":"x'))
    damage = verify(home, [kept]).first_damage
    assert (damage.check, damage.position, damage.through) == ("tree", 256, 511)


def test_two_checkpoints_of_one_size_that_differ_put_every_entry_in_doubt(ledger, home, kept):
    rebuild_and_sign(ledger, rewriting(SIZE + 3, '"writer":"', '"writer":"x'))
    damage = verify(home, [home / "checkpoint", max(kept.iterdir())]).first_damage
    assert (damage.damage, damage.position, damage.through) == ("rebuilt", 0, SIZE + 9)


def test_a_checkpoint_or_a_key_of_another_ledger_is_untrusted(home, kept, tmp_path):
    with Ledger.open(tmp_path / "other") as other:
        foreign, key = keep_checkpoint(other._log, other.home), verifier_key(other._log)
    assert found(verify(home, [foreign])) == ("kept checkpoints", "untrusted", None)
    assert found(verify(home, [kept], key)) == ("kept checkpoints", "untrusted", None)


def test_what_cannot_be_examined_is_refused_and_not_called_damage(ledger, home, tmp_path):
    with pytest.raises(NotFound, match="there is no ledger"):
        verify(home)
    assert not home.exists()
    key = verifier_key(ledger._log)
    (tmp_path / "note").write_text("Hello.\n")
    for given, cause in [("note", "is no checkpoint"), ("absent", "cannot read"), ("", "holds no")]:
        with pytest.raises(InvalidProof, match=cause):
            verify(home, [tmp_path / given])
    with pytest.raises(InvalidProof, match="give one with --checkpoint"):
        verify(home, key=key)
    tamper(home, "UPDATE head SET format = 4")
    with pytest.raises(NewerFormat):
        verify(home)


def test_erased_content_evidence_and_names_are_on_record(ledger, home):
    append(ledger, event("task.started", "a", person="first-user"), told("a"))
    for content in (b"Exhibit.", b"Exhibit.", b"By first-user."):
        ledger._log.keep_evidence(content, task="a", writer="recorder")
    erase(ledger, "first-user")
    append(ledger, event("task.started", "b", person="first-user"))
    report = verify(home)
    details = {outcome.check: outcome.detail for outcome in report.checks}
    assert found(report) is None
    assert details["payloads"] == "5 present, 2 erased on record, none missing"
    assert details["evidence"].startswith("1 kept")
    tamper(home, "UPDATE pseudonym SET name = 'first-user'")
    assert found(verify(home)) == ("pseudonyms", "extra", None)


@pytest.mark.parametrize(
    ("task", "listed", "is_later", "emptied", "kind"),
    [
        ("a", "it", True, True, None),
        ("b", "it", True, True, "missing"),
        ("a", "another", True, True, "missing"),
        ("a", "it", False, True, "missing"),
        ("a", "it", True, False, "not erased"),
    ],
)
def test_only_a_later_erasure_of_the_same_task_that_lists_the_id_counts(
    ledger, home, task, listed, is_later, emptied, kind
):
    events = [TaskRevised(task="a", id="it", instructions="Work.")]
    events.insert(is_later, ContentErased(task=task, events=(listed,), reason="On request."))
    ledger._log.append(events, writer="recorder")
    position = 0 if is_later else 1
    tamper(home, EMPTYING.format(position) * emptied)
    assert found(verify(home)) == (kind and ("payloads", kind, position))


def test_a_child_that_moved_after_a_retraction_is_no_damage(ledger, home):
    append(ledger, event("task.spawned", "a", child="c", id="wrong"))
    retraction = EventRetracted(task="a", event="wrong", reason="Mistaken.")
    ledger._log.append([retraction], writer="recorder")
    append(ledger, event("task.started", "c", parent="b", source_id="Zürich \U0001f600"))
    assert found(verify(home)) is None


def test_a_busy_log_raises_no_false_alarm(home, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ENTRIES", 64)
    numbers, erased = count(), []

    def write():
        with Ledger.open(home) as ledger, ledger.task("lead", "Work.") as lead:
            lead.spawn("child", "Help.", context="fresh").evidence(f"Exhibit {next(numbers)}.")

    def erase_and_sign():
        with Ledger.open(home) as ledger:
            append(ledger, told("private", "A secret."))
            erased.extend(erase(ledger, "A secret.").erased)
            keep_checkpoint(ledger._log, tmp_path)

    def build_cache():
        with Ledger.open(home) as ledger, duck.connect() as connection:
            segments.load(ledger._log, connection)

    erase_and_sign()
    sizes = set()
    with meanwhile(write, erase_and_sign, build_cache) as all_run:
        while all_run() and (len(sizes) < 8 or len(erased) < 4):
            report = verify(home, [tmp_path])
            assert found(report) is None
            sizes.add(report.size)


def test_memory_does_not_hold_the_log(ledger, home):
    append(ledger, *(told(f"task-{number}", "Work. " * 500) for number in range(1000)))
    verify(home)  # Imports and compiled statements are not the log's.
    tracemalloc.start()
    try:
        assert verify(home).size == 1000
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()


def test_the_command_says_what_was_verified_and_against_what(ledger, home, kept, cli):
    first = min(kept.iterdir())
    (home / "erasing").touch()
    printed = " ".join(
        cli("verify", "--checkpoint", first, "--key", verifier_key(ledger._log)).stdout.split()
    )
    assert "The first 600 of 610 entries are as they were signed" in printed
    assert "the key that was given" in printed and "`ledger erase --finish`" in printed
    tamper(home, EMPTYING.format(40))
    report = cli.json("verify", status=1)
    assert (report["intact"], report["first_damage"]["position"], report["root"]) == (False, 40, None)
