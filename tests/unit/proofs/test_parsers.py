"""Whatever a parser is given, it returns exactly what was written or refuses with one of our errors."""

from contextlib import suppress
from random import Random

import pytest

from ledger.errors import InvalidProof, TamperError
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import MAX_NOTE_BYTES, MAX_SIGNATURES, Signer, Verifier, open_note

SIGNER = Signer("example.org/log", bytes(range(32)))
KEY = SIGNER.verifier
TEXT = Checkpoint(SIGNER.name, 7, bytes(32)).text
NOTE = SIGNER.sign(TEXT)
SIGNATURE = NOTE.rpartition(b"\n\n")[2]

AWKWARD = ["", *"\n\r\t\0 +=-_0A/—é\x7f\x85\u2028\u0667\ud800\udcff", "\n\n", "9" * 5000, "PRIVATE+KEY+"]
ROUNDS = 3000


def mutations(text):
    random = Random(5)
    for _ in range(ROUNDS):
        mutant = text
        for _ in range(random.randint(1, 3)):
            at = random.randrange(len(mutant) + 1)
            piece = random.choice([*AWKWARD, mutant[random.randrange(len(mutant) + 1) :]])
            mutant = mutant[:at] + piece + mutant[at + random.choice([0, 1, 1, 8]) :]
        yield mutant


def accepted(parse, text):
    found = {}
    for mutant in mutations(text):
        with suppress(InvalidProof, TamperError):
            found[mutant] = parse(mutant)
    return found


def test_no_mutant_of_a_note_says_anything_else():
    found = accepted(lambda note: open_note(note.encode(errors="surrogatepass"), [KEY]), NOTE.decode())
    assert set(found.values()) == {(TEXT, KEY)}


def test_no_mutant_of_a_key_is_another_key():
    assert set(accepted(Verifier.parse, str(KEY)).values()) == {KEY}
    assert set(accepted(Signer.parse, SIGNER.encode()).values()) == {SIGNER}


def test_a_checkpoint_has_one_spelling():
    found = accepted(Checkpoint.parse, TEXT)
    assert found
    assert [mutant for mutant, checkpoint in found.items() if not mutant.startswith(checkpoint.text)] == []


@pytest.mark.parametrize(
    "size", ["07", "+7", "-7", " 7", "7_0", "\u0667", str(2**63), "9" * 5000], ids=range(8)
)
def test_a_size_that_only_python_would_read_is_refused(size):
    with pytest.raises(InvalidProof, match="plain decimal"):
        Checkpoint.parse(TEXT.replace("\n7\n", f"\n{size}\n"))


def test_stray_padding_bits_are_refused():
    with pytest.raises(InvalidProof, match="not standard base64"):
        Checkpoint.parse(TEXT.replace("A=", "B="))


REFUSED_NOTES = {
    "larger than the limit": b"a" * MAX_NOTE_BYTES + NOTE,
    "more than 100 signatures": NOTE + SIGNATURE * MAX_SIGNATURES,
    "byte 1 of the note is not UTF-8": b"\xff" + NOTE,
    "control character": b"\0" + NOTE,
    "an empty line": TEXT.encode(),
    "signature 2 is too short": NOTE + "— other AAAA\n".encode(),
}


@pytest.mark.parametrize("cause", REFUSED_NOTES)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(InvalidProof, match=cause):
        open_note(REFUSED_NOTES[cause], [KEY])


def test_a_private_key_given_as_a_verifier_key_is_not_repeated():
    with pytest.raises(InvalidProof, match="that is a private key") as refusal:
        Verifier.parse(SIGNER.encode())
    assert SIGNER.encode()[-20:] not in str(refusal.value)
