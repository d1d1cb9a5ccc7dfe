import pytest

from ledger.redaction.comparing import same_but_for_secrets
from ledger.redaction.redactor import Redactor

KEY, OWN = "[REDACTED:key]", "[REDACTED:customer]"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (f"signing_key: {KEY}\nnext", "signing_key: Ed25519PrivateKey\nnext", True),
        (f"DB_PASSWORD={KEY};rest and so on", "DB_PASSWORD=[REDACTED:password] and so on", True),
        (f'label = "{KEY}", {KEY}', 'label = "Enter your key", Key2', True),
        (f"Write to {OWN}, please.", "Write to Pat Doe, please.", True),
        ({"tests_pass": "[REDACTED:password]"}, {"tests_pass": 1234}, True),
        ({OWN: [1]}, {"CUST-1": [1]}, True),
        ("tool --token aB3dE5gH7jK9 now", "tool --token [REDACTED:token] now", True),
        (f"use {KEY} now", f"use {KEY} later", False),
        (f"use {KEY} now", f"use {KEY} and drop the table now", False),
        (f"use {KEY} now", "use force and drop the table now", False),
        (f"{KEY} keep {KEY}", f"{KEY} drop {KEY}", False),
        ({OWN: [1]}, {"CUST-1": [2]}, False),
        ([KEY], [KEY, KEY], False),
        (KEY, None, False),
    ],
)
def test_a_marker_stands_for_a_secret_and_for_nothing_around_it(one, other, is_same):
    redactor = Redactor({})
    assert same_but_for_secrets(one, other, redactor) == same_but_for_secrets(other, one, redactor) == is_same
