import pytest

ROLE = 'developer_instructions = "Review."\n'
DESCRIBED = 'description = "Reviewer"\n'


@pytest.mark.parametrize(
    ("code", "wrong", "right"),
    [
        ("missing-description", "", DESCRIBED),
        ("ignored-key", DESCRIBED + 'sandbox-mode = "read-only"', DESCRIBED + 'web_search = "live"'),
        ("restriction-not-enforced", 'description = "Read-only reviewer"', DESCRIBED),
        (
            "restriction-not-enforced",
            DESCRIBED + 'sandbox_mode = "read-only"',
            DESCRIBED + 'sandbox_mode = "workspace-write"',
        ),
    ],
)
def test_a_mistake_is_found_and_its_near_miss_is_not(check, code, wrong, right):
    assert [finding.code for finding in check("x.toml", ROLE + wrong).findings] == [code]
    assert check("x.toml", ROLE + right).findings == []


def test_a_role_does_not_settle_its_authority(check):
    assert check("x.toml", ROLE + 'sandbox_mode = "read-only"').authority is None
