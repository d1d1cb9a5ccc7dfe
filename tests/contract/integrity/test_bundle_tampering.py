import json
import struct
import zipfile
from io import BytesIO

import pytest

from ledger import Ledger
from ledger.errors import InvalidProof, TamperError
from ledger.integrity.bundles import container
from ledger.integrity.bundles.verifying import open_bundle, verify
from ledger.store.entries import canonical
from support.bundles import (
    FORGER,
    bundle_of,
    entry_of,
    events_of,
    forged,
    late_review,
    lines_of,
    pack_of,
    trace_bundle,
    unzipped,
    with_lines,
    zipped,
)

REFUSED = (InvalidProof, TamperError)
CHANGES = {
    "edit": lambda data, at: data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :],
    "delete": lambda data, at: data[:at] + data[at + 1 :],
    "insert": lambda data, at: data[:at] + b" " + data[at:],
    "swap": lambda data, at: data[at + 1 :] + data[at : at + 1] + data[:at],
    "truncate": lambda data, at: data[:at],
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    with Ledger.open(folder / "home") as ledger:
        finder = late_review(ledger, lambda finder: bundle_of(ledger, finder, folder / "early.zip"))
        case = bundle_of(ledger, finder, folder / "case.zip")
        pack_of(ledger, folder / "first.zip")
        return case, pack_of(ledger, folder / "second.zip")


@pytest.fixture
def case(made):
    return made[0]


@pytest.fixture
def pack(made):
    return made[1]


def refusal(bundle, members):
    with pytest.raises(REFUSED) as caught:
        verify(members, bundle.key)
    return str(caught.value)


def first(lines, text):
    return next(index for index, line in enumerate(lines) if text in line.get("payload", ""))


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_to_any_member_is_detected(pack, change):
    assert len(verify(pack.members, pack.key).members) == 8
    for name, data in pack.members.items():
        for at in {0, len(data) - 1, *range(0, len(data), len(data) // 12)}:
            assert refusal(pack, {**pack.members, name: change(data, at)})


def test_members_cannot_be_removed_added_or_exchanged(pack, case):
    members = pack.members
    for name in members:
        assert name in refusal(pack, {other: members[other] for other in members if other != name})
        for other in members.keys() - {name}:
            assert refusal(pack, {**members, name: members[other], other: members[name]})
    for name in ("checkpoint", "entries.jsonl", "manifest.json", "policy.json"):
        assert refusal(pack, {**members, name: case.members[name]})
    assert "not covered" in refusal(pack, {**members, "extra.txt": b"Trust me."})


def test_no_entry_can_be_removed_repeated_moved_or_be_the_last(case):
    lines = lines_of(case.members)
    for at in range(len(lines)):
        before, line, after = lines[:at], lines[at], lines[at + 1 :]
        moved = [*before, after[0], line, *after[1:]] if after else [line, *before]
        for changed in (before + after, [*before, line, line, *after], moved, before):
            assert refusal(case, with_lines(case.members, changed))


def test_leaving_out_the_lead_from_the_revision_that_made_the_result_late_is_detected(case):
    lines = lines_of(case.members)
    at = first(lines, "lexer")
    revision = entry_of(lines[at])
    rest = [line for line in lines[at:] if entry_of(line)["task"] != revision["task"]]
    expected = f"number {revision['number']} of task {revision['task']} is left out"
    assert expected in refusal(case, with_lines(case.members, lines[:at] + rest))


def test_a_bundle_cannot_be_cut_back_to_a_seal_from_before_that_revision(case):
    lines = lines_of(case.members)
    assert "earlier seal" in refusal(case, with_lines(case.members, lines[: first(lines, "lexer")]))


def test_leaving_out_a_whole_child_is_detected(case):
    lines = lines_of(case.members)
    helper = entry_of(lines[first(lines, "Help with it")])["task"]
    others = [line for line in lines if entry_of(line)["task"] != helper]
    assert f"task {helper} is left out" in refusal(case, with_lines(case.members, others))


def test_a_payload_cannot_be_changed_or_passed_off_as_erased(case):
    lines = lines_of(case.members)
    line = lines[first(lines, "lexer")]
    line["payload"] = line["payload"].replace("lexer", "parser")
    assert "not what was recorded" in refusal(case, with_lines(case.members, lines))
    del line["payload"], line["salt"]
    assert "no erasure is on record" in refusal(case, with_lines(case.members, lines))


def test_a_withheld_payload_cannot_be_added(case, pack):
    whole = {line["position"]: line for line in lines_of(pack.members)}
    lines = [whole[line["position"]] | line for line in lines_of(case.members)]
    assert "not covered by the seal" in refusal(case, with_lines(case.members, lines))


def test_a_forgery_is_unverified_and_fails_under_the_real_key_even_if_it_names_that(case):
    members = forged(case.members, events_of(case.members))
    assert verify(members, None).signer_verified is False
    assert "not the trusted key" in refusal(case, members)
    assert "no trusted key" in refusal(case, members | {"manifest.json": case.members["manifest.json"]})


def test_even_the_signer_cannot_seal_a_task_without_a_child_that_it_spawned(case):
    events = events_of(case.members)
    helper = next(
        entry["child"] for entry, _ in events if entry.get("agent") == "helper" and "child" in entry
    )
    del events[-1][0]["last_numbers"][helper]
    with pytest.raises(TamperError, match="is not sealed"):
        verify(forged(case.members, [each for each in events if each[0]["task"] != helper]), FORGER.verifier)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_to_any_byte_of_the_container_is_refused(change):
    file = BytesIO()
    container.write(file, {"checkpoint": b"one", "evidence/0a": b"two"})
    for at in range(len(file.getvalue())):
        with pytest.raises(InvalidProof):
            container.read(BytesIO(change(file.getvalue(), at)))


def test_damaged_and_oversized_files_are_refused_by_name(case, tmp_path):
    path = tmp_path / "case.zip"
    good = zipped(path, case.members).read_bytes()
    assert unzipped(path) == case.members
    with zipfile.ZipFile(repacked := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("checkpoint", bytes(1_000_000))
    for content, cause in [
        (b"", "not a bundle"),
        (good[:1000], "cut short"),
        (good + b"\n", "followed by something else"),
        (good[:22] + struct.pack("<L", container.MAX_BYTES + 1) + good[26:], "at most 1,024 MiB"),
        (good.replace(b"checkpoint", b"../../evil"), "not allowed"),
        (repacked.getvalue(), "cut short|packed by another program"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InvalidProof, match=rf"case\.zip: .*({cause})"):
            open_bundle(path, case.key)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (canonical({"format": 4, "new": 1}), "has format 4"),
        (b"[" * 100_000, "malformed"),
        (b'{"format":1,"format":1}', "repeated"),
        (json.dumps({"format": 1, "key": "\ud800"}).encode(), "malformed"),
    ],
    ids=["newer", "deep", "repeated", "surrogate"],
)
def test_a_malformed_manifest_is_refused(case, manifest, cause):
    assert cause in refusal(case, {**case.members, "manifest.json": manifest})


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("task.spawned", "child", None),
        ("task.revised", "instructions_state", ["x"]),
        ("result.reconciled", "reason", 2),
    ],
)
def test_signed_nonsense_that_fuzzing_found_is_not_traced(case, kind, field, value):
    events = events_of(case.members)
    entry, payload = next(each for each in events if each[0]["kind"] == kind)
    fields = entry if field in entry else payload
    del fields[field]
    fields |= {} if value is None else {field: value}
    with pytest.raises(InvalidProof, match=f"is no valid event: {field}"):
        trace_bundle(verify(forged(case.members, events), None), case.seal.subjects[0])
