import io
import json

import jsonschema
import pytest

from ledger import InvalidEvent
from ledger.events.parsing import WRITABLE_KINDS
from ledger.limits import MAX_EVENT_BYTES
from support.events import answered, as_lines, delegation, event, saw, told

STORY = [
    told("lead", "Commas."),
    *delegation("lead", "child"),
    told("lead", "Tabs."),
    answered("child"),
    saw("lead"),
]


def test_events_from_standard_input_can_be_traced(cli):
    assert cli("append", stdin=as_lines(STORY)).stdout == "Appended 6 events.\n"
    assert cli.json("trace", "child")["results"][0]["late"] is True


def test_a_retry_with_the_same_ids_adds_nothing(cli, tmp_path):
    (tmp_path / "events.jsonl").write_text(as_lines([told("a", id="1"), told("a", id="2")]))
    cli("append", tmp_path / "events.jsonl")
    assert cli.json("append", tmp_path / "events.jsonl") == {"added": 0, "known": 2, "positions": [0, 1]}


def test_one_bad_line_fails_the_batch(cli, ledger):
    failed = cli("append", stdin=as_lines([*STORY, event("task.ended", "lead", status="done")]), status=2)
    assert failed.stderr == (
        "Error: line 7: status: Input should be 'completed', 'failed' or 'interrupted'\n"
        "Nothing was appended.\n"
    )
    assert ledger.tasks() == []


CALL = b'{"kind": "tool.called", "task": "a", "tool": "x", '


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{oops", r"not JSON: .* \(column 2\)"),
        (b"[]", "an event is one JSON object"),
        (b'{"task": "a"}', "kind: is missing; use one of task.started"),
        (b'{"kind": "task.begun"}', "kind: 'task.begun' is unknown"),
        (b'{"kind": "content.erased"}', "kind: 'content.erased' is only for the ledger itself"),
        (b'{"kind": "tool.called", "task": "a"}', "tool: is missing"),
        (b'{"kind": "task.revised", "task": "a b", "instructions": ""}', "task: .*letters, digits"),
        (b'{"kind": "task.revised", "task": "a"}', 'give "instructions"'),
        (
            b'{"kind": "task.started", "task": "a", "authority": {"tools": "x"}}',
            "authority.tools: should be a list",
        ),
        (b'{"kind": "task.revised", "task": "a", "id": "first", "instructions": "B"}', "id: first is taken"),
        (CALL + b'"argumnets": 1}', "argumnets: is not a known field"),
        (CALL + b'"tool": "y"}', "tool: is given twice"),
        (CALL + b'"time": "2026-01-01T10:00"}', "time: needs a time zone"),
        (CALL + b'"time": "01/02/2026"}', "time: .*valid datetime"),
        (CALL + b'"order": 9007199254740992}', "order.0: .*less than or equal"),
        (CALL + b'"arguments": NaN}', "arguments: holds a number that is not finite"),
        (CALL + b'"arguments": "\xff"}', "byte 65 is not UTF-8"),
        pytest.param(
            CALL + b'"arguments": ' + b"9" * 5000 + b"}", "holds an integer of more than", id="digits"
        ),
        pytest.param(CALL + b'"arguments": ' + b"[" * 100_000, "is nested more than 250", id="nesting"),
    ],
)
def test_an_error_names_line_field_and_cause(ledger, line, message):
    with pytest.raises(InvalidEvent, match=f"^line 3: {message}"):
        ledger.append(io.BytesIO(as_lines([told("a", id="first")]).encode() + b"\n" + line + b"\n"))
    assert ledger.tasks() == []


def test_a_line_over_the_limit_is_refused_without_reading_on(ledger):
    stream = io.BytesIO(b" " * (MAX_EVENT_BYTES + 100_000))
    with pytest.raises(InvalidEvent, match="line 1: is longer than the limit of 64 MiB"):
        ledger.append(stream)
    assert stream.read()


def test_the_first_bad_line_is_named_without_reading_on(ledger):
    stream = io.BytesIO(b"{bad\n\xff\n" + b"y\n" * 100_000)
    with pytest.raises(InvalidEvent, match="line 1: not JSON"):
        ledger.append(stream)
    assert stream.read()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(ledger, encoding):
    saved = "\r\n\r\n".join(json.dumps(each) for each in STORY).encode(encoding)
    assert len(ledger.append(io.BytesIO(saved))) == len(STORY)


@pytest.mark.parametrize(
    "time", ["2026-01-01T00:00:00Z", "2026-01-01 02:00:00.000000000+02:00", 1767225600, 1767225600000]
)
def test_a_time_is_stored_in_one_spelling(ledger, time):
    ledger.append(io.BytesIO(as_lines([told("a", time=time)]).encode()))
    assert ledger.entry(0)["entry"]["time"] == "2026-01-01T00:00:00.000000Z"


def test_the_schema_covers_every_kind_and_tells_good_events_from_bad(cli):
    schema = json.loads(cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert schema["discriminator"]["mapping"].keys() == WRITABLE_KINDS.keys()
    assert all(map(validator.is_valid, [*STORY, told("a", order=3), told("a", order=[3, 1], time=None)]))
    assert not any(map(validator.is_valid, [{"task": "a"}, event("tool.called", "a"), told("a", typo=1)]))
