"""A secret does not survive in a record, however JSON spells it."""

import json

import pytest

from ledger.ingest.originals.cleaning import Cleaner
from ledger.redaction.redactor import Redactor

TAIL = "a1B2" * 9
IMAGE = "iVBORw0KGgo1" * 1000


def clean(line, **patterns):
    return Cleaner(Redactor(patterns)).clean(line.encode(errors="surrogateescape") + b"\n")


def nested(value, depth):
    return nested({"arguments": json.dumps(value)}, depth - 1) if depth else json.dumps(value)


@pytest.mark.parametrize(
    "line",
    [
        f'{{"a": "ghp_{TAIL}"}}',
        f'{{"a": "\\u0067hp_{TAIL}"}}',
        f'{{"a": "x\\fghp_{TAIL}"}}',
        f'{{"a": "postgres:\\/\\/me:{TAIL}@host"}}',
        f'{{"a": "password\\t=\\t{TAIL}"}}',
        f'{{"pass\\u0077ord": "{TAIL}"}}',
        f'{{"api_key": ["{TAIL}"]}}',
        f'{{"ghp_{TAIL}": 1}}',
        f'{{"a": 1}}{{"b": "\\u0067hp_{TAIL}"}}',
        f'\ufeff{{"a": "\\ud83d \udcff ghp_{TAIL}"}}',
        f'{{"cut": "\\u0067hp_{TAIL}',
        f"no JSON at all: ghp_{TAIL}",
        "[" * 5000 + f'"ghp_{TAIL}"' + "]" * 5000,
        *(nested({"password": [TAIL]}, depth) for depth in range(4)),
    ],
    ids=lambda line: ascii(line[:40]),
)
def test_a_secret_is_replaced_and_the_line_stays_one_line(line):
    kept = clean(line)
    assert TAIL.encode() not in kept and b"[REDACTED:" in kept and kept.index(b"\n") == len(kept) - 1


def test_a_secret_does_not_hide_under_a_repeated_key():
    assert clean(f'{{"password": "{TAIL}", "password": null}}') == b'{"password":null}\n'


def test_the_users_patterns_see_the_text_and_not_its_escapes():
    assert json.loads(clean(json.dumps({"a": 'Käufer "7"'}), buyer='Käufer "\\d"')) == {
        "a": "[REDACTED:buyer]"
    }


@pytest.mark.parametrize(
    "line",
    [
        '{ "n": 1.0e3, "input_tokens": 9000, "s": "\\u00e4\\/", "x": NaN }\r',
        "",
        '{"cut',
        json.dumps({"a": "x" * 9000}),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("patterns", [{}, {"customer": "CUST-\\d+"}])
def test_a_harmless_line_stays_byte_for_byte(line, patterns):
    assert clean(line, **patterns) == line.encode() + b"\n"


@pytest.mark.parametrize("before", ["", "See data:image/png;base64,"])
def test_binary_data_is_replaced_by_its_digest(before):
    kept = json.loads(clean(json.dumps({"data": before + IMAGE})))["data"]
    assert kept.startswith(f"{before}[OMITTED:12000 bytes, sha256:") and len(kept) < 150


def test_a_private_key_does_not_hide_in_a_list_of_lines():
    begin, end = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    lines = [
        " before",
        f"+{begin}",
        *["+MIIEowIBAAKCAQEA0123456789abcdefABCDEF0123456789"] * 3,
        f"+{end}",
        " after",
    ]
    clean = Cleaner(Redactor({})).clean(json.dumps({"structuredPatch": [{"lines": lines}]}).encode())
    assert json.loads(clean)["structuredPatch"][0]["lines"] == [
        " before",
        "+[REDACTED:private-key]",
        " after",
    ]
