"""An independent verifier, Go's sumdb/note and sumdb/tlog, judges a real ledger's checkpoints and proofs."""

import json
import os
import shutil
import subprocess
from itertools import combinations_with_replacement, pairwise
from pathlib import Path

import pytest

from ledger.integrity.signing import sign_checkpoint, verifier_key
from ledger.proofs.notes import to_base64
from ledger.proofs.proving import prove_consistency, prove_inclusion

GOPATH = Path("/usr/share/gocode")
# Around the sizes at which the store begins to keep subtrees.
SIZES = (1, 2, 7, 255, 256, 257, 511, 512, 513, 600)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    if not shutil.which("go") or not (GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Debian's golang-go and golang-golang-x-mod-dev"
        )
    folder = tmp_path_factory.mktemp("go")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": folder,
        "GOCACHE": folder / "cache",
        "GOPATH": GOPATH,
        "GO111MODULE": "off",
        "CGO_ENABLED": "0",
    }
    source = Path(__file__).with_name("check.go")
    subprocess.run(["go", "build", "-o", folder / "check", source], env=environment, check=True)
    return lambda claims: subprocess.check_output(
        [folder / "check"], input="\n".join(map(json.dumps, claims)), text=True
    ).splitlines()


@pytest.fixture
def claims(log, grow):
    notes, key = {}, str(verifier_key(log))
    for before, size in pairwise((0, *SIZES)):
        grow(log, size - before)
        notes[size] = sign_checkpoint(log)[1].decode()

    def claim(size, proof, **more):
        return {"key": key, "checkpoint": notes[size], "proof": list(map(to_base64, proof)), **more}

    with log.snapshot() as snapshot:
        subtree = snapshot.subtree_hash
        inclusions = [
            claim(
                size,
                prove_inclusion(index, size, subtree),
                index=index,
                entry=snapshot.at(index).canonical.decode(),
            )
            for size in SIZES
            for index in sorted({*range(0, size, 13), size - 1})
        ]
        consistencies = [
            claim(size, prove_consistency(old, size, subtree), older=notes[old])
            for old, size in combinations_with_replacement(SIZES, 2)
        ]
    return inclusions, consistencies


def test_go_accepts_our_checkpoints_and_proofs(verdicts, claims):
    inclusions, consistencies = claims
    assert verdicts(inclusions + consistencies) == ["ok"] * (len(inclusions) + len(consistencies))


def test_go_rejects_damaged_ones(verdicts, claims):
    included, extended = claims[0][-1], claims[1][-2]
    *proofs, note = verdicts(
        [
            included | {"entry": included["entry"].replace("append", "import")},
            included | {"index": included["index"] - 1},
            *(each | {"proof": [to_base64(bytes(32)), *each["proof"][1:]]} for each in (included, extended)),
            included | {"checkpoint": included["checkpoint"].replace("\n600\n", "\n601\n")},
        ]
    )
    assert proofs == ["invalid transparency proof"] * 4
    assert note.startswith("invalid signature")
