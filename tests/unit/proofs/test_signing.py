import codecs
import shutil
import stat
from contextlib import closing

import pytest

from ledger.errors import StorageError, TamperError
from ledger.integrity.signing import (
    KEY,
    LAST_CHECKPOINT,
    keep_checkpoint,
    known_keys,
    read_note,
    sign_checkpoint,
    verifier_key,
)
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import open_note
from ledger.store import Log


def test_only_the_owner_can_read_the_key(log):
    verifier_key(log)
    assert stat.S_IMODE((log.home / KEY).stat().st_mode) == 0o600


def test_a_growing_log_is_signed_from_empty_on(log, grow):
    for added, size in [(0, 0), (1, 1), (0, 1), (300, 301)]:
        grow(log, added)
        checkpoint, note = sign_checkpoint(log)
        assert Checkpoint.parse(open_note(note, [verifier_key(log)])[0]) == checkpoint
        assert checkpoint.size == size


@pytest.mark.parametrize(
    ("shared_entries", "other_entries", "cause"),
    [
        pytest.param(3, 0, "5 entries were signed, and the log has 3", id="cut tail"),
        pytest.param(3, 2, "must have one root", id="tail replaced"),
        pytest.param(3, 6, "does not lead to both roots", id="tail replaced and grown"),
        pytest.param(0, 9, "does not lead to both roots", id="rebuilt"),
    ],
)
def test_a_contradiction_is_never_signed(log, grow, tmp_path, shared_entries, other_entries, cause):
    with closing(Log(log.home)) as before:
        grow(before, shared_entries)
    log.close()
    forged_home = shutil.copytree(log.home, tmp_path / "forged")
    with closing(Log(log.home)) as honest, closing(Log(forged_home)) as forged:
        grow(honest, 5 - shared_entries)
        _, note = sign_checkpoint(honest)
        for name in (KEY, LAST_CHECKPOINT):
            shutil.copy(honest.home / name, forged_home)
        grow(forged, other_entries)
        with pytest.raises(TamperError, match=f"nothing was signed.*{cause}"):
            sign_checkpoint(forged)
    assert (forged_home / LAST_CHECKPOINT).read_bytes() == note


def test_a_damaged_last_checkpoint_stops_signing(log):
    sign_checkpoint(log)
    (log.home / LAST_CHECKPOINT).write_bytes(b"")
    with pytest.raises(TamperError, match="nothing was signed"):
        sign_checkpoint(log)


def test_a_damaged_or_lost_key_is_not_replaced(log):
    sign_checkpoint(log)
    (log.home / KEY).write_bytes(b"\xff")
    with pytest.raises(StorageError, match="is damaged"):
        sign_checkpoint(log)
    (log.home / KEY).unlink()
    with pytest.raises(StorageError, match="is gone"):
        sign_checkpoint(log)


def test_each_size_is_kept_once(log, grow, tmp_path):
    first = keep_checkpoint(log, tmp_path)
    assert keep_checkpoint(log, tmp_path) is None
    grow(log, 1)
    second = keep_checkpoint(log, tmp_path)
    assert sorted(tmp_path.iterdir()) == [first, second]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_note_opens_however_it_was_saved(log, tmp_path, mark, encoding, line_end):
    checkpoint, note = sign_checkpoint(log)
    (tmp_path / "kept").write_bytes(mark + note.decode().replace("\n", line_end).encode(encoding))
    assert open_note(read_note(tmp_path / "kept"), known_keys(log.home))[0] == checkpoint.text
