import pytest

from ledger.sources.findings import read_only_claim


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("readonly-reviewer", "Reviews."),
        ("db_read_only", "Reviews."),
        ("x", "A read-only helper."),
        ("x", "Reviews code (read only)."),
        ("x", "Reviews code, read-only."),
        ("x", "Fast read-only search agent."),
        ("x", "Explores the code. It is strictly read-only."),
        ("x", "Explores the code in read-only mode."),
    ],
)
def test_read_only_said_of_the_agent_is_a_claim(name, description):
    assert read_only_claim(name, description)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("fix-readonly-errors", "Edits."),
        ("not-read-only", "Edits."),
        ("x", "Fixes read-only file system errors."),
        ("x", "Makes fields readonly."),
        ("x", "Handles locks, read-only mounts and quotas."),
        ("x", "A non-read-only agent."),
        ("x", "This is not a read-only agent."),
        ("x", "Edits the code, and should read only what it needs."),
    ],
)
def test_read_only_said_of_something_else_is_none(name, description):
    assert read_only_claim(name, description) is None
