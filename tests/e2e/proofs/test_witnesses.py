"""Checkpoints and bundles, cosigned by an independent witness."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from ledger import InvalidProof, Ledger, outbound
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.cosignatures import WitnessKey
from ledger.proofs.notes import Signature, Signer, split_note
from support.bundles import unzipped, zipped
from support.events import append, told
from support.outside import answering, configure, said
from support.server import serving
from support.waiting import eventually
from support.watching import watching

STRANGER = Signer("stranger.example", bytes(32))
STRANGERS_KEY = str(WitnessKey(STRANGER.name, STRANGER.verifier.public_key))


def cosigned_by_stranger(text):
    (signature,) = split_note(STRANGER.sign(f"cosignature/v1\ntime 1\n{text}"))[1]
    return Signature(
        STRANGER.name, WitnessKey.parse(STRANGERS_KEY).id, (1).to_bytes(8) + signature.value
    ).line


def states(verification):
    return [(each.by, each.state, each.size) for each in verification.attestations]


def test_a_cosignature_counts_only_under_the_verifiers_own_key(ledger, cli, witness, tmp_path):
    configure(ledger.home, witnesses=[witness])
    for _ in range(3):
        append(ledger, told("a"), told("a"), told("a"))
        signed = ledger.checkpoint()
        assert signed.failures == ()
    (kept := tmp_path / "kept").write_text(cli("checkpoint").stdout)
    append(ledger, told("a"))

    assert states(ledger.verify()) == states(ledger.verify(kept)) == [("witness.example", "not checked", 9)]
    assert "present at size 9, not checked" in said(cli("verify").stdout)
    assert "present at size 9, not checked" in ledger.report().as_markdown()
    checked = cli("verify", "--key", signed.key, "--witness", witness["key"]).stdout
    assert "Outside proof covers the first 9 of 10 entries" in said(checked)
    report = ledger.report(checkpoints=[kept], witnesses=[witness["key"]])
    assert report.integrity.headline == "Agreed with itself and with outside proof."
    assert "verified. The log had these 9 entries by" in report.as_html()

    both = ("--witness", witness["key"], "--witness", STRANGERS_KEY)
    assert "by stranger.example is MISSING" in said(cli("verify", *both, status=1).stdout)
    assert cli.json("report", *both, status=1)["integrity"]["state"] == "unattested"
    assert not ledger.verify(key=str(STRANGER.verifier), witnesses=[witness["key"]]).intact


def test_a_witness_that_is_ahead_or_saw_another_history_is_reported(ledger, cli, witness, tmp_path):
    configure(ledger.home, witnesses=[witness])
    append(ledger, told("a"))
    ledger.close()
    shutil.copytree(ledger.home, tmp_path / "copy")
    with Ledger.open(ledger.home) as original, Ledger.open(tmp_path / "copy") as copy:
        append(original, told("a"), told("a"))
        assert original.checkpoint().failures == ()

        behind = cli("checkpoint", "--home", copy.home, status=1)
        assert "it has cosigned 3 entries, and the log has 1" in said(behind.stderr)
        assert behind.stdout == (copy.home / "checkpoint").read_text()
        for _ in ("as large", "larger"):
            append(copy, told("b"), told("b"))
            assert "another history of the first 3 entries" in copy.checkpoint().failures[0]
        assert states(copy.verify(witnesses=[witness["key"]])) == [("witness.example", "missing", None)]

        shutil.copytree(original.home / "attested", copy.home / "attested")
        borrowed = copy.verify(witnesses=[witness["key"]])
        assert (borrowed.first_damage.damage, borrowed.attestations) == ("rebuilt", [])


def test_it_recovers_from_a_forgotten_size_and_takes_turns(ledger, witness):
    configure(ledger.home, witnesses=[witness | {"url": witness["url"] + "/"}])
    append(ledger, told("a"), told("a"), told("a"))
    ledger.checkpoint()
    shutil.rmtree(ledger.home / "attested")

    def grow_and_sign(_):
        append(ledger, told("a"))
        return ledger.checkpoint().failures

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(grow_and_sign, range(12))) == {()}


def test_a_bundle_carries_its_cosignature(ledger, cli, witness, tmp_path):
    configure(ledger.home, witnesses=[witness])
    append(ledger, told("a"))
    made = ledger.bundle(tmp_path / "case.zip", "a")
    trusting = ("--key", made.key, "--witness", witness["key"])
    assert "not checked" in cli("verify", made.file, "--key", made.key).stdout
    (proof,) = cli.json("verify", made.file, *trusting)["attestations"]
    assert (proof["state"], proof["size"]) == ("verified", made.seal.position + 1)
    assert "MISSING" in cli("verify", made.file, "--witness", STRANGERS_KEY, status=1).stderr

    members = unzipped(made.file)
    bare = members["checkpoint"].rpartition("—".encode())[0]
    stripped = members | {"checkpoint": bare}
    assert "another format" in said(cli("verify", zipped(tmp_path / "x.zip", stripped), status=1).stderr)
    stripped["manifest.json"] = members["manifest.json"].replace(b'"format":3', b'"format":1')
    assert "MISSING" in cli("verify", zipped(tmp_path / "x.zip", stripped), *trusting, status=1).stderr


@pytest.mark.parametrize("running", [serving, watching])
def test_a_running_command_has_checkpoints_cosigned_once_the_witness_is_back(
    ledger, cli, witness, tmp_path, running
):
    def forward(request):
        answer = requests.post(witness["url"] + request.path, request.body)
        return answer.status_code, answer.content

    append(ledger, told("a"))
    with answering(lambda _: (503, b"")) as proxy:
        configure(ledger.home, witnesses=[witness | {"url": proxy.url}])
        with running(cli, "--checkpoints", tmp_path):
            eventually(lambda: "status 503" in said(cli("status").stdout))
            assert ledger.verify(tmp_path).intact
            proxy.answer = forward
            configure(ledger.home, witnesses=[witness | {"url": proxy.url + "/"}])  # Ends the pause.
            eventually(lambda: list(tmp_path.glob("*-attested-1.checkpoint")))
            append(ledger, told("a"))
    assert states(ledger.verify(tmp_path, witnesses=[witness["key"]])) == [("witness.example", "verified", 2)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, cosigned_by_stranger("another text\n").encode()), "does not match the checkpoint"),
        ((200, STRANGER.sign("text\n").rpartition(b"\n\n")[2]), "did not sign with the key in the settings"),
        ((200, b""), "did not sign with the key in the settings"),
        ((200, b"<html>\xff" * 100_000), "no signature"),
        ((404, b""), "give its operator the `ledger key`"),
        ((409, b"many\n"), "status 409"),
        ((409, b"1\n"), "another history of the first 1 entries"),
        ((307, b"", ("Location", "/elsewhere")), "redirects are not followed"),
    ],
    ids=range(8),
)
def test_a_bad_answer_costs_neither_the_checkpoint_nor_another_cosignature(ledger, answer, cause):
    def cosign(request):
        return 200, cosigned_by_stranger(split_note(request.body.partition(b"\n\n")[2])[0]).encode()

    append(ledger, told("a"))
    with answering(lambda _: answer) as bad, answering(cosign) as good:
        configure(ledger.home, witnesses=[{"url": bad.url, "key": STRANGERS_KEY}])
        alone = ledger.checkpoint()
        assert cause in alone.failures[0]
        assert alone.note == (ledger.home / "checkpoint").read_text()
        other = {"url": bad.url, "key": str(WitnessKey("other.example", bytes(32)))}
        configure(ledger.home, witnesses=[other, {"url": good.url, "key": STRANGERS_KEY}])
        assert len(ledger.checkpoint().failures) == 1
    assert {request.path for request in bad.requests} == {"/add-checkpoint"}
    assert ledger.verify(witnesses=[STRANGERS_KEY]).intact


def test_a_slow_witness_is_given_up_and_holds_up_no_writer(ledger, monkeypatch, tmp_path):
    def hang(_):
        append(ledger, told("a"))
        released.wait()
        return 503, b""

    released = threading.Event()
    monkeypatch.setattr(outbound, "TIMEOUT", 0.5)
    append(ledger, told("a"))
    with answering(hang) as slow:
        configure(ledger.home, witnesses=[{"url": slow.url, "key": STRANGERS_KEY}])
        try:
            made = ledger.bundle(tmp_path / "case.zip", "a")
            eventually(lambda: len(ledger.trace("a").revisions) == 2)
        finally:
            released.set()
    assert "did not answer within" in made.failures[0]
    assert b'"format":1' in unzipped(made.file)["manifest.json"]


def test_broken_settings_do_not_cost_the_checkpoint(ledger):
    append(ledger, told("a"))
    configure(ledger.home, witnesses=[{"url": "witness.example", "key": STRANGERS_KEY}])
    signed = ledger.checkpoint()
    assert signed.size == 1 and "should be a URL" in signed.failures[0]


def test_a_cosignature_of_other_text_or_another_origin_fails(ledger, tmp_path):
    append(ledger, told("a"))
    note, kept = ledger.checkpoint().note, tmp_path / "kept"
    kept.write_text(note + cosigned_by_stranger("another text\n"))
    assert states(ledger.verify(kept, witnesses=[STRANGERS_KEY])) == [("stranger.example", "invalid", 1)]

    head = Checkpoint.parse(split_note(note.encode())[0])
    text = Checkpoint("second-origin", head.size, head.root).text
    owner = Signer.parse((ledger.home / "signing.key").read_text())
    kept.write_bytes(owner.sign(text) + cosigned_by_stranger(text).encode())
    assert ledger.verify(kept, witnesses=[STRANGERS_KEY]).first_damage.damage == "untrusted"
    with pytest.raises(InvalidProof, match="no Ed25519 cosignature key"):
        ledger.verify(witnesses=[str(owner.verifier)])
