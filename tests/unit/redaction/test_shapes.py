"""The fake secrets are put together from pieces, so that no scanner takes this file for a leak."""

import base64
import json
import random
import re

import pytest

from ledger.redaction import data
from ledger.redaction.redactor import Redactor

REDACTOR = Redactor({})
redact = REDACTOR.text


def noise(length, alphabet="aB3dE5gH7jK9mN1pQ"):
    return (alphabet * length)[:length]


def edge(which, label="RSA PRIVATE" + " KEY"):
    return f"-----{which} {label}-----"


KEY_LINES = [noise(64), noise(64)[::-1], noise(11) + "="]
KEY = "\n".join([edge("BEGIN"), *KEY_LINES, edge("END")])
PGP = "PGP PRIVATE" + " KEY BLOCK"
WORD = "tulip" + "-42x"

TOKENS = [
    ("private-key", KEY),
    ("private-key", KEY.replace("\n", "\r\n")),
    ("private-key", KEY.replace("\n", "\\n")),
    ("private-key", "\n".join([edge("BEGIN", PGP), "Version: 2", "", *KEY_LINES, "=aB3d", edge("END", PGP)])),
    ("private-key", "PRIVATE+" + f"KEY+log/1+0123abcd+{noise(44)}"),
    ("private-key", "AGE-SECRET" + "-KEY-1" + noise(58).upper()),
    *(("aws-key", prefix + "IA" + noise(16).upper()) for prefix in ("AK", "AS")),
    *(("github-token", f"gh{kind}_{noise(36)}") for kind in "pousr"),
    ("github-token", "github" + "_pat_" + noise(82)),
    ("ledger-token", "ldg" + "_" + "0a" * 32),
    ("gitlab-token", "glpat" + "-" + noise(20)),
    *(("api-key", prefix + noise(48)) for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "gsk_", "xai-")),
    *(("google-key", prefix + noise(35)) for prefix in ("AIza", "ya29.", "GOCSPX-")),
    *(("slack-token", f"{prefix}-1234-{noise(24)}") for prefix in ("xoxb", "xoxp", "xapp")),
    *(("stripe-key", f"{prefix}_{noise(24)}") for prefix in ("sk_live", "rk_test", "whsec")),
    ("hugging-face-token", "hf_" + noise(34)),
    ("registry-token", "npm_" + noise(36)),
    ("registry-token", "pypi-" + "AgE" + noise(60)),
    ("jwt", ".".join(["eyJ" + noise(17), "eyJ" + noise(30), noise(43)])),
]

IN_CONTEXT = [
    ("password", "postgres://shop:{}@db.example/shop", WORD),
    ("password", "redis://:{}@cache.example", "p@ss:" + WORD),
    ("password", "curl -s -u shop:{} https://example.com", WORD),
    ("password", "login --password {} --verbose", WORD),
    ("password", "Server=db;Password={};Pooling=true", "tulip"),
    ("password", "PGPASSWORD={} psql", "tulip"),
    ("password", "DB_PASS={}\n", WORD),
    ("password", 'password: str = "{}"', "two words"),
    ("password", '{{\\"passphrase\\": \\"{}\\"}}', WORD),
    ("key", "aws_secret_access_key = {}", noise(38) + "/+"),
    ("key", "X-Api-Key: {}", noise(20)),
    ("key", "clientSecret: '{}'", WORD),
    ("token", "export DEPLOY_TOKEN={}", noise(20)),
    ("token", "https://{}@example.com/shop.git", noise(40)),
    ("token", "https://example.com/a?x=1&X-Amz-Signature={}&y=2", noise(40)),
    ("token", "https://example.com/a?key={}", noise(20)),
    ("slack-token", "https://hooks.slack.com/services/{}", f"T0/B0/{noise(30)}"),
    ("authorization", "Authorization: Basic {}", noise(18) + "=="),
    ("authorization", "-H 'authorization: token {}'", noise(20)),
    ("authorization", "send Bearer {} along", noise(20)),
    ("cookie", "Set-Cookie: {}\r\nHost: example.com", f"session={noise(20)}; Secure"),
]

HARMLESS = [
    "ghp_" + noise(10),
    "AK" + "IA" + noise(17).upper(),
    "task-" + noise(40),
    "pip install sk-learn-is-not-the-name-of-the-package",
    "\n".join([edge("BEGIN", "PUBLIC KEY"), *KEY_LINES, edge("END", "PUBLIC KEY")]),
    f"The file begins with {edge('BEGIN')} and must stay out of the repository.",
    "The password is checked first. A secret: nobody reads the token.",
    "Bearer authentication is described below. Authorization: required",
    "commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904, sha256:" + noise(64, "0123456789abcdef"),
    "123e4567-e89b-12d3-a456-426614174000",
    "http://localhost:8080/@scope/name ssh://git@example.com:22/shop",
    "postgres://shop:${PASSWORD}@db https://example.com/?page_token=next&code=404",
    'password = os.environ["DB_PASSWORD"]',
    'password = input("Password: ")',
    "def login(user: str, password: str, api_key: str | None = None):",
    "connect(password=password, api_key=settings.api_key)",
    "if password == other: token = lexer.next_token()",
    "user_pass = '%s:%s' % (user, password)",
    'api_key = "<your key>"\nAPI_KEY=$API_KEY\npassword: "********"',
    "max_tokens=4096, input_tokens: 123456789",
    "İstanbul \ud800 \x00 😀",
]


@pytest.mark.parametrize("around", ["{}", "İß😀 ({}), then", '"a\\n{}"'])
@pytest.mark.parametrize(("name", "secret"), TOKENS, ids=[name for name, _ in TOKENS])
def test_a_token_is_replaced_wherever_it_stands(name, secret, around):
    assert redact(around.format(secret)) == around.format(f"[REDACTED:{name}]")


VENDORS = [
    ("api-key", "sk-" + "svcacct-", 74),
    ("api-key", "sk-" + "or-v1-", 64),
    ("api-key", "sk-", 48),
    ("api-key", "pplx" + "-", 48),
    ("api-key", "r8" + "_", 37),
    ("api-key", "lsv2" + "_pt_", 32),
    ("cloud-token", "dop" + "_v1_", 64),
    ("cloud-token", "tskey" + "-auth-", 30),
    ("commerce-token", "shpat" + "_", 32),
    ("database-token", "da" + "pi", 32),
    ("database-token", "sb" + "_secret_", 31),
    ("github-token", "ghp" + "_", 36),
    ("gitlab-token", "glrt" + "-", 20),
    ("hashicorp-token", "hvs" + ".", 90),
    ("messaging-token", "SG" + "." + "a" * 22 + ".", 43),
    ("messaging-token", "S" + "K", 32),
    ("monitoring-token", "sntryu" + "_", 64),
    ("registry-token", "dckr" + "_pat_", 27),
    ("service-token", "lin" + "_api_", 40),
    ("slack-token", "xoxc" + "-1", 40),
]


@pytest.mark.parametrize("alphabet", ["a", "0", "abcdef0123456789", "deadbeef"])
def test_a_known_prefix_is_a_secret_however_regular_the_rest_looks(alphabet):
    for name, prefix, length in VENDORS:
        assert redact(f"see {prefix}{noise(length, alphabet)}.") == f"see [REDACTED:{name}].", prefix


def test_every_vendors_prefix_is_found_and_is_harmless_alone():
    rows = [(name, row) for name, rows in data.load("vendors.toml").items() for row in rows]
    rests = [letter * length for letter in "1A" for length in range(10, 130)]
    found = 0
    for name, row in rows:
        rest = next((each for each in rests if re.fullmatch(row["rest"], each)), None)
        for prefix in row["prefixes"]:
            assert redact(f"It begins with {prefix} here.") == f"It begins with {prefix} here."
            if rest:  # The others have parts with separators.
                assert redact(f"({prefix}{rest})") == f"([REDACTED:{name}])"
                found += 1
    assert found > 200


@pytest.mark.parametrize(("name", "around", "secret"), IN_CONTEXT, ids=[case[1] for case in IN_CONTEXT])
def test_a_credential_is_replaced_and_its_context_stays(name, around, secret):
    assert redact(around.format(secret)) == around.format(f"[REDACTED:{name}]")


@pytest.mark.parametrize(
    "lines",
    [
        [edge("BEGIN"), *KEY_LINES],
        [*KEY_LINES, edge("END")],
        [f"{number:6}\t{line}" for number, line in enumerate(KEY.split("\n"))],
    ],
)
def test_a_private_key_that_is_cut_or_numbered_leaves_no_line(lines):
    assert redact("\n".join(lines)).lstrip(" 0\t") == "[REDACTED:private-key]"


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_near_misses_code_prose_and_hashes_stay_whole(text):
    assert redact(text) == text


def test_the_recorded_sessions_stay_whole(shared):
    logs = list((shared / "corpus").rglob("*.jsonl"))
    assert logs
    assert [log for log in logs if REDACTOR.data(log.read_bytes()) != log.read_bytes()] == []


def test_a_json_key_announces_its_value():
    given = {"db": {"Password": "tulip", "pin_pwd": 4711}, "api_key": [WORD], "Cookie": "a=b"}
    assert REDACTOR.json(given) == {
        "db": {"Password": "[REDACTED:password]", "pin_pwd": "[REDACTED:password]"},
        "api_key": ["[REDACTED:key]"],
        "Cookie": "[REDACTED:cookie]",
    }


def test_counts_flags_and_schemas_under_such_keys_stay():
    given = {
        "tests_pass": 12,
        "has_password": True,
        "password": {"type": "text"},
        "token": "if",
        "base64": "!",
    }
    assert REDACTOR.json(given) == given


def test_keys_that_are_secrets_lose_no_member():
    given = {"ghp_" + noise(length): length for length in (36, 37, 38)}
    clean = REDACTOR.json(given)
    assert list(clean.values()) == [36, 37, 38]
    assert "ghp_" not in json.dumps(clean)


def test_bytes_are_redacted_also_in_the_recorders_spelling():
    raw, clean = b"\xff hf_" + noise(34).encode() + b" \xfe", b"\xff [REDACTED:hugging-face-token] \xfe"
    assert REDACTOR.data(raw) == clean
    assert base64.b64decode(REDACTOR.json({"base64": base64.b64encode(raw).decode()})["base64"]) == clean


def test_redacting_again_changes_nothing():
    redactor = Redactor({"shout": "[A-Z]{7,8}:", "door": r"door (?P<secret>\S+)"})
    pieces = [secret for _, secret in TOKENS] + [around.format(secret) for _, around, secret in IN_CONTEXT]
    pieces += [*HARMLESS, "door", "password=", "token:", "https://me:", "@", '"']
    chance = random.Random(5)
    for _ in range(3000):
        once = redactor.text(chance.choice(["", " ", "\n"]).join(chance.choices(pieces, k=4)))
        assert redactor.text(once) == once
