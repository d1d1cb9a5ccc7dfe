import pytest

from ledger.errors import InvalidSettings
from support.manual import blocks

EXAMPLE = blocks("docs/reference/settings.md", "toml")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_patterns_apply_from_the_next_write(ledger, encoding):
    text = "CUST-123456 has door code 4711."
    task = ledger.task("lead", text)
    (ledger.home / "settings.toml").write_text(EXAMPLE, encoding=encoding, newline="\r\n")
    task.revise(text)
    assert [revision.instructions for revision in ledger.trace(task).revisions] == [
        text,
        "[REDACTED:customer] has door code [REDACTED:door-code].",
    ]


def test_a_greedy_pattern_spares_ids_digests_and_the_names_of_fields(ledger, configure):
    configure("redaction.patterns.any = '[a-z0-9]+'")
    task = ledger.task("lead", "go")
    assert ledger.evidence(task.evidence("text")) == b"[REDACTED:any]"
    assert ledger.trace(task).revisions[0].instructions == "[REDACTED:any]"
    assert ledger.entry(2)["payload"]["evidence"]["digest"].startswith("sha256:")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("patterns.mine = 'tulip('", "mine: is not a regular expression"),
        ("patterns.mine = '(tulip)?'", "mine: matches the empty text"),
        ('patterns.mine = "\\btulip"', "single quotes"),
        ("patterns.'a b' = 'tulip'", "letters, digits"),
        ("patterns = ['tulip']", "patterns"),
        ("structure_only = 'no'", "structure_only"),
        ("structure-only = true", "structure-only"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_written(ledger, configure, setting, cause):
    configure(f"[redaction]\n{setting}")
    with pytest.raises(InvalidSettings, match=cause) as refusal:
        ledger.task("lead", "Go.")
    assert "tulip" not in str(refusal.value)
    configure("")
    assert ledger.tasks() == []
