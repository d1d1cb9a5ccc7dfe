"""The known answers in ../shared/vectors."""

import json
import struct
from base64 import b64decode
from hashlib import sha256

import pytest

from ledger.errors import InvalidProof, TamperError
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.cosignatures import WitnessKey
from ledger.proofs.merkle import Frontier, hash_leaf
from ledger.proofs.notes import Signer, Verifier, open_note, parse_signatures
from ledger.proofs.proving import (
    check_consistency,
    check_inclusion,
    prove_consistency,
    prove_inclusion,
    root_of,
)
from ledger.store.entries import canonical


@pytest.fixture(scope="module")
def vectors(shared):
    return {path.stem: json.loads(path.read_bytes()) for path in (shared / "vectors").glob("*.json")}


@pytest.fixture(scope="module")
def leaves(vectors):
    return [hash_leaf(bytes.fromhex(entry)) for entry in vectors["merkle-tree"]["leaves_hex"]]


@pytest.fixture(scope="module")
def subtree(leaves):
    hashes, tree = {(0, offset): leaf for offset, leaf in enumerate(leaves)}, Frontier()
    hashes |= {(level, offset): top for leaf in leaves for level, offset, top in tree.add(leaf)}
    return lambda level, offset: hashes[level, offset]


@pytest.fixture(scope="module")
def signer(vectors):
    given = vectors["checkpoint"]
    return Signer(given["origin"], sha256(given["log_key_label"].encode()).digest())


def passes(check, *arguments):
    try:
        check(*arguments)
    except TamperError:
        return False
    return True


def decoded(hashes):
    return [b64decode(each) for each in hashes]


def unframed(text, signer, *, header_lines):
    """The ledger neither writes nor reads these two framings, only the proof and checkpoint inside."""
    head, note = text.split("\n\n", 1)
    checkpoint = Checkpoint.parse(open_note(note.encode(), [signer.verifier])[0])
    return decoded(head.split("\n")[header_lines:]), checkpoint


def test_no_file_of_vectors_is_overlooked(vectors):
    merkle = {"merkle-tree", "merkle-inclusion", "merkle-consistency"}
    assert vectors.keys() == {"checkpoint", "jcs", "signed-note", *merkle}


def test_leaf_hashes_and_roots(vectors, leaves, subtree):
    given, tree = vectors["merkle-tree"], Frontier()
    assert [leaf.hex() for leaf in leaves] == given["leaf_hashes_hex"]
    assert [root_of(size, subtree).hex() for size in range(9)] == given["roots_by_size_hex"]
    for leaf, root in zip(leaves, given["roots_by_size_hex"][1:], strict=True):
        tree.add(leaf)
        assert tree.root().hex() == root


def test_inclusion_cases(vectors):
    cases = vectors["merkle-inclusion"]["cases"]
    assert len(cases) == 98
    for case in cases:
        leaf, root, *proof = decoded([case["leafHash"], case["root"], *case["proof"]])
        accepted = passes(check_inclusion, leaf, case["leafIdx"], case["treeSize"], proof, root)
        assert accepted != case["wantErr"], case["name"]


def test_consistency_cases(vectors):
    cases = vectors["merkle-consistency"]["cases"]
    assert len(cases) == 98
    for case in cases:
        old_root, root, *proof = decoded([case["root1"], case["root2"], *case["proof"]])
        accepted = passes(check_consistency, case["size1"], old_root, case["size2"], root, proof)
        assert accepted != case["wantErr"], case["name"]


def test_signed_notes(vectors):
    cases = vectors["signed-note"]["cases"]
    assert len(cases) == 11
    for case in cases:
        key = Verifier.parse(case["vkey"])
        try:
            text, _ = open_note(case["note"].encode(), [key])
        except (InvalidProof, TamperError):
            text = None
        assert text == case["verified_text"], case["name"]


def test_the_key_and_checkpoints_are_reproduced_byte_for_byte(vectors, signer, subtree):
    assert str(signer.verifier) == vectors["checkpoint"]["log_vkey"]
    for case in vectors["checkpoint"]["checkpoints"]:
        checkpoint = Checkpoint(signer.name, case["size"], root_of(case["size"], subtree))
        assert signer.sign(checkpoint.text) == case["note"].encode()
        assert Checkpoint.parse(open_note(case["note"].encode(), [signer.verifier])[0]) == checkpoint


def test_the_proofs_in_proof_texts(vectors, signer, leaves, subtree):
    for case in vectors["checkpoint"]["tlog_proofs"]:
        proof, signed = unframed(case["text"], signer, header_lines=2)
        assert proof == prove_inclusion(case["index"], case["size"], subtree)
        check_inclusion(leaves[case["index"]], case["index"], signed.size, proof, signed.root)


def test_the_proofs_in_witness_requests(vectors, signer, subtree):
    for case in vectors["checkpoint"]["witness_requests"]:
        proof, signed = unframed(case["text"], signer, header_lines=1)
        assert proof == (prove_consistency(case["old"], signed.size, subtree) if case["old"] else [])
        assert signed.root == root_of(case["size"], subtree)


def test_a_cosigned_checkpoint_opens_but_the_witness_is_no_signer(vectors, signer):
    given = vectors["checkpoint"]
    (cosignature,) = given["cosignatures"]
    note = next(case["note"] for case in given["checkpoints"] if case["size"] == cosignature["size"])
    text, key = open_note((note + cosignature["line"]).encode(), [signer.verifier])
    assert (Checkpoint.parse(text).size, key) == (8, signer.verifier)
    with pytest.raises(InvalidProof, match="no Ed25519 key"):
        Verifier.parse(given["witness_vkey"])
    (signature,) = parse_signatures([cosignature["line"].strip()])
    assert WitnessKey.parse(given["witness_vkey"]).check(text, signature).timestamp() == cosignature["time"]


def test_canonical_documents(vectors):
    """An entry holds no floats, so "56.0" is read as an integer, and fractions in "values" are cut out."""
    documents = vectors["jcs"]["documents"]
    assert len(documents) == 6
    for document in documents:
        value = json.loads(document["input"], parse_float=lambda number: int(float(number)))
        expected = document["canonical"]
        if document["name"] == "values":
            value["numbers"] = []
            expected = expected[: expected.index("[333")] + "[" + expected[expected.index('],"string"') :]
        assert canonical(value) == expected.encode(), document["name"]


def test_canonical_numbers(vectors):
    """The other 22 are fractions, not finite, or beyond 2**53: no field of an entry can hold them."""
    numbers = [
        (*struct.unpack(">d", bytes.fromhex(case["ieee754_hex"])), case["canonical"])
        for case in vectors["jcs"]["numbers"]
    ]
    whole = [
        (int(number), spelled) for number, spelled in numbers if number.is_integer() and abs(number) <= 2**53
    ]
    assert (len(numbers), len(whole)) == (26, 4)
    assert [canonical(number).decode() for number, _ in whole] == [spelled for _, spelled in whole]
