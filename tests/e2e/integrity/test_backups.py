import hashlib
import json
import zipfile
from itertools import count
from random import Random

import pytest

from ledger import Ledger, NotFound, StorageError
from ledger.errors import InvalidProof, NewerFormat, TamperError
from ledger.integrity.backups import back_up, restore
from ledger.integrity.signing import keep_checkpoint, sign_checkpoint, verifier_key
from ledger.integrity.verification import verify
from ledger.proofs.merkle import Frontier
from ledger.proofs.notes import to_base64
from support.events import append, told
from support.tampering import SIZE, cutting, fill, found, meanwhile, rebuild, tamper

MANIFEST = "ledger-backup.json"
EDIT = "UPDATE payload SET data = x'7b7d' WHERE position = 40"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with a ledger, its backup and a checkpoint."""
    folder = tmp_path_factory.mktemp("original")
    with Ledger.open(folder / "home") as ledger:
        fill(ledger)
        (ledger.home / "policy.toml").write_text("# Ours.\n")
        keep_checkpoint(ledger._log, folder)
        back_up(ledger.home, folder / "backup")
    return folder


@pytest.fixture
def unpacked(original, tmp_path):
    with zipfile.ZipFile(original / "backup") as archive:
        archive.extractall(tmp_path / "unpacked")
    return tmp_path / "unpacked"


def repack(folder, **stated):
    manifest = json.loads((folder / MANIFEST).read_text()) | stated
    (folder / MANIFEST).write_text(json.dumps(manifest))
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    return folder.with_suffix(".zip")


def digests(folder):
    files = (path for path in folder.iterdir() if path.name != MANIFEST)
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def assert_refused(backup, home, error, cause, checkpoints=()):
    with pytest.raises(error, match=cause):
        restore(backup, home, checkpoints)
    assert list(home.parent.iterdir()) == []


def test_a_restored_ledger_has_the_same_root_answers_and_settings(original, home):
    report, before = restore(original / "backup", home, [original]), verify(original / "home")
    assert (report.home, report.size, report.root) == (home, SIZE, before.root)
    assert {path.name: path.stat().st_mode & 0o777 for path in (home, *home.iterdir())} == {
        "home": 0o700,
        **dict.fromkeys(["ledger.db", "earlier-keys", "policy.toml", "lock"], 0o600),
    }
    with Ledger.open(home) as restored, Ledger.open(original / "home") as source:
        assert restored.tasks() == source.tasks()


def test_a_backup_is_private_and_holds_neither_the_key_nor_erased_text(original, unpacked):
    assert (original / "backup").stat().st_mode & 0o777 == 0o600
    held = {path.name: path.read_bytes() for path in unpacked.iterdir()}
    assert held.keys() == {MANIFEST, "ledger.db", "earlier-keys", "policy.toml"}
    stored = b"".join(held.values())
    assert b"Step 40." in stored and b"A secret." not in stored
    assert (original / "home/signing.key").read_bytes().strip()[-30:] not in stored


def test_each_restored_ledger_signs_under_a_new_key_and_accepts_the_earlier_ones(original, home, tmp_path):
    restore(original / "backup", home)
    with Ledger.open(home) as restored, Ledger.open(original / "home") as source:
        append(restored, told("later"))
        second = keep_checkpoint(restored._log, tmp_path)
        keys = [str(verifier_key(ledger._log)) for ledger in (restored, source)]
    back_up(home, tmp_path / "again")
    restore(tmp_path / "again", tmp_path / "third")
    assert keys[0] != keys[1] and (tmp_path / "third/earlier-keys").read_text().split() == keys
    assert found(verify(tmp_path / "third", [original, second])) is None


def test_a_backup_made_while_writers_run_is_a_prefix_of_the_log(ledger, home, tmp_path):
    def write():
        with Ledger.open(home) as writer:
            append(writer, *(told("busy") for _ in range(5)))
            sign_checkpoint(writer._log)

    write()
    made, numbers = {}, count()
    with meanwhile(write, write) as all_run:
        while all_run() and len(made) < 4:
            path = tmp_path / f"backup-{next(numbers)}"
            report = back_up(home, path)
            made[report.size] = path, report.root
    for size, (path, root) in made.items():
        tree = Frontier()
        with ledger._log.snapshot() as log:
            for record in log.records(0, size):
                tree.add(record.leaf)
        assert size % 5 == 0
        assert restore(path, tmp_path / f"home-{size}").root == root == to_base64(tree.root())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda home: tamper(home, EDIT), r"payload of entry 40 .*\(altered\)"),
        (lambda home: rebuild(home, cutting(590)), r"home/checkpoint was signed over 600 .*\(cut tail\)"),
    ],
)
def test_a_damaged_ledger_is_not_backed_up(ledger, home, tmp_path, damage, cause):
    fill(ledger)
    sign_checkpoint(ledger._log)
    damage(home)
    with pytest.raises(TamperError, match=cause):
        back_up(home, tmp_path / "backup")
    assert list(tmp_path.iterdir()) == []


def test_a_backup_needs_a_ledger_and_a_free_name_in_a_folder(original, home, tmp_path):
    with pytest.raises(NotFound, match="there is no ledger"):
        back_up(home, tmp_path / "backup")
    with pytest.raises(StorageError, match="overwrites nothing"):
        back_up(original / "home", original / "backup")
    with pytest.raises(StorageError, match="is not a folder"):
        back_up(original / "home", tmp_path / "absent/backup")


def test_a_restore_takes_only_an_empty_folder(original, tmp_path):
    (tmp_path / "notes").write_text("Mine.")
    with pytest.raises(StorageError, match="is not empty"):
        restore(original / "backup", tmp_path)
    with pytest.raises(StorageError, match="Not a directory"):
        restore(original / "backup", tmp_path / "notes")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine."]
    (tmp_path / "notes").unlink()
    assert restore(original / "backup", tmp_path).size == SIZE


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9999])
def test_a_cut_backup_is_refused(original, home, tmp_path, kept):
    whole = (original / "backup").read_bytes()
    (tmp_path / "cut").write_bytes(whole[: int(len(whole) * kept)])
    assert_refused(tmp_path / "cut", home, InvalidProof, "is damaged, or no backup")


def test_a_flipped_bit_is_refused_unless_it_changes_nothing(original, tmp_path):
    whole, random, root = (original / "backup").read_bytes(), Random(5), verify(original / "home").root
    refused = 0
    for place in random.sample([*range(-260, 60), *range(60, len(whole), 2000)], 24):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << random.randrange(8)
        (tmp_path / "flipped").write_bytes(flipped)
        try:
            assert restore(tmp_path / "flipped", tmp_path / str(place)).root == root
            assert (tmp_path / f"{place}/policy.toml").read_text() == "# Ours.\n"
        except InvalidProof:
            refused += 1
    assert refused > 8


@pytest.mark.parametrize(
    "members",
    [{"notes.txt": "Hello."}, {MANIFEST: "[]"}, {MANIFEST: "[" * 4000}, {MANIFEST: '{"format": 1}'}],
)
def test_a_foreign_archive_is_refused(home, tmp_path, members):
    with zipfile.ZipFile(tmp_path / "foreign", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    assert_refused(tmp_path / "foreign", home, InvalidProof, "backup")


def test_a_missing_file_and_a_newer_format_are_refused(unpacked, home):
    assert_refused(unpacked / "absent", home, StorageError, "absent: No such file")
    assert_refused(repack(unpacked, format=2), home, NewerFormat, "Upgrade")


def test_a_file_that_was_slipped_in_is_refused(unpacked, home):
    (unpacked / "signing.key").write_text("Theirs.")
    assert_refused(repack(unpacked), home, InvalidProof, "holds other files")


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / "policy.toml").write_text("# Theirs.\n"),
        lambda folder: (folder / "policy.toml").unlink(),
        lambda folder: (folder / "settings.toml").touch(),
        lambda folder: (folder / "earlier-keys").write_text(""),
        lambda folder: tamper(folder, EDIT),
    ],
)
def test_a_changed_file_is_refused(unpacked, home, change):
    change(unpacked)
    assert_refused(repack(unpacked), home, TamperError, "its files are not those")


def test_a_tampered_log_is_refused_although_the_digests_agree(unpacked, home):
    tamper(unpacked, EDIT)
    assert_refused(repack(unpacked, files=digests(unpacked)), home, TamperError, "payload of entry 40")


def test_a_rebuilt_backup_is_refused_by_its_manifest_or_else_by_a_kept_checkpoint(original, unpacked, home):
    rebuild(unpacked, cutting(590))
    assert_refused(repack(unpacked, files=digests(unpacked)), home, TamperError, "its log is not the one")
    forged = repack(unpacked, size=590, root=verify(unpacked).root)
    assert_refused(forged, home, TamperError, "cut tail", [original])


def test_the_backup_of_another_ledger_is_refused_by_a_kept_checkpoint(original, home, tmp_path):
    with Ledger.open(tmp_path / "other") as other:
        ours = keep_checkpoint(other._log, tmp_path)
    assert_refused(original / "backup", home, TamperError, "untrusted", [ours])


def test_the_commands_print_the_same_root(original, cli, tmp_path):
    made = cli("backup", tmp_path / "backup", "--home", original / "home").stdout
    restored = cli("restore", tmp_path / "backup").stdout
    stated = f"600 entries, root {verify(original / 'home').root}"
    assert stated in made and stated in restored
