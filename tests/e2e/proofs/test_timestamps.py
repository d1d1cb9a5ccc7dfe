"""Checkpoints and bundles, timestamped by `openssl ts`."""

import random
from datetime import UTC, datetime

import pytest

from ledger import InvalidProof, TamperError
from ledger.integrity.attestations import Attester
from ledger.proofs.notes import Signature, split_note
from ledger.proofs.timestamps import TimestampRequest
from support import released
from support.events import append, told
from support.outside import Authority, configure, said


@pytest.fixture(scope="module")
def stranger(new_folder):
    return Authority(new_folder("authority"), "Test Root")


@pytest.fixture
def stamped(ledger, tsa):
    configure(ledger.home, timestamps=tsa.section)
    append(ledger, told("a"))
    return ledger


def test_a_timestamp_counts_only_under_the_verifiers_own_certificate(
    stamped, cli, authority, stranger, tmp_path
):
    before = datetime.now(UTC).replace(microsecond=0)
    assert stamped.checkpoint().failures == ()
    (unchecked,) = stamped.verify().attestations
    assert (unchecked.state, unchecked.time) == ("not checked", None)
    (checked,) = stamped.verify(tsa_certificate=authority.root).attestations
    assert (checked.state, checked.by) == ("verified", "CN=Test Root")
    assert before <= checked.time <= datetime.now(UTC)
    assert "INVALID" in cli("verify", "--tsa-certificate", stranger.root, status=1).stdout

    bundle = stamped.bundle(tmp_path / "case.zip", "a").file
    assert "is verified" in said(cli("verify", bundle, "--tsa-certificate", authority.root).stdout)
    assert "INVALID" in cli("verify", bundle, "--tsa-certificate", stranger.root, status=1).stderr


def test_openssl_verifies_the_timestamp_in_a_checkpoint(stamped, authority, tmp_path):
    text, (_, timestamp) = split_note(stamped.checkpoint().note.encode())
    assert timestamp.key_id.hex() == "fea3e036"
    (tmp_path / "text").write_text(text)
    (tmp_path / "response").write_bytes(timestamp.value)
    files = ("-data", tmp_path / "text", "-in", tmp_path / "response", "-CAfile", authority.root)
    assert b"Verification: OK" in authority.openssl("ts", "-verify", *files)


def test_an_unchanged_log_is_not_stamped_again(stamped, tsa):
    assert stamped.checkpoint() == stamped.checkpoint()
    assert len(tsa.requests) == 1


def test_a_wrong_answer_costs_only_the_timestamp(stamped, tsa, authority, stranger):
    def flipped(query, index):
        return query[:index] + bytes([query[index] ^ 1]) + query[index + 1 :]

    unsupported = authority.openssl("ts", "-query", "-sha512", "-data", authority.root)
    for cause, reply in {
        "another digest": lambda query: authority.reply(flipped(query, 30)),
        "another nonce": lambda query: authority.reply(flipped(query, len(query) - 4)),
        "does not verify under the certificate": stranger.reply,
        "granted no timestamp": lambda _: authority.reply(unsupported),
        "no RFC 3161 response": lambda _: b"<html>",
    }.items():
        tsa.answer = lambda request, reply=reply: (200, reply(request.body))
        signed = stamped.checkpoint()
        assert cause in signed.failures[0]
        assert signed.note == (stamped.home / "checkpoint").read_text()
    assert not stamped.verify(tsa_certificate=authority.root).intact


def test_a_damaged_timestamp_fails_cleanly_or_gives_the_same_time(authority):
    request, attester = TimestampRequest("text\n"), Attester.authority(authority.root)
    good = request.accept(authority.reply(request.body))
    time, choose, refused = attester.check("text\n", good), random.Random(1), 0
    for index in range(0, len(good.value), 3):
        damaged = bytearray(good.value)
        damaged[index] ^= 1 << choose.randrange(8)
        try:
            assert attester.check("text\n", Signature(good.name, good.key_id, bytes(damaged))) == time
        except TamperError:
            refused += 1
    assert refused > 300


def test_a_certificate_reads_as_people_save_it(stamped, authority, stranger, tmp_path):
    stamped.checkpoint()
    pem, path = authority.root.read_text(), tmp_path / "root"
    for content in (
        pem.replace("\n", " \r\n  ").encode("utf-8-sig"),
        pem.encode("utf-16"),
        (stranger.root.read_text() + pem).encode(),
        authority.openssl("x509", "-in", authority.root, "-outform", "der"),
    ):
        path.write_bytes(content)
        assert stamped.verify(tsa_certificate=path).intact
    path.write_text("<html>")
    with pytest.raises(InvalidProof, match="is no certificate: it is a web page"):
        stamped.verify(tsa_certificate=path)


def test_the_released_version_reads_what_it_can_and_sees_no_tampering(
    stamped, cli, released_packages, tmp_path
):
    attested = stamped.bundle(tmp_path / "attested.zip", "a")
    configure(stamped.home)
    linked = stamped.bundle(tmp_path / "linked.zip", "a", previous=attested.file)
    (kept,) = (stamped.home / "attested").iterdir()
    output = released.run(
        released_packages, cli, "verify", linked.file, "--key", linked.key, "--checkpoint", kept
    )
    assert "both show the same history up to size 2" in said(output)
    refusal = cli("verify", attested.file, status=2, PYTHONPATH=str(released_packages))
    assert "it has format 3" in said(refusal.stderr)
