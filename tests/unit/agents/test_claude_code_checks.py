import pytest

READ_ONLY = "description: Read-only reviewer\n"


def agent(front_matter):
    return f"---\nname: reviewer\n{front_matter}\n---\ntool: this is prose.\n"


@pytest.mark.parametrize(
    ("code", "wrong", "right"),
    [
        ("missing-description", "tools: Read", "description: Use when: code changed"),
        ("ignored-key", "description: x\nallowed-tools: Read", "description: x\ncolor: red"),
        ("restriction-not-enforced", READ_ONLY + "tools: Read, Bash", READ_ONLY + "tools: Read, Grep"),
        ("restriction-not-enforced", READ_ONLY, "description: Reviewer"),
        (
            "restriction-not-enforced",
            READ_ONLY + "disallowedTools: Write, Edit, NotebookEdit",
            READ_ONLY + "disallowedTools: Write, Edit, NotebookEdit, Bash",
        ),
    ],
)
def test_a_mistake_is_found_and_its_near_miss_is_not(check, code, wrong, right):
    assert [finding.code for finding in check("x.md", agent(wrong)).findings] == [code]
    assert check("x.md", agent(right)).findings == []


def test_denied_tools_are_taken_from_the_granted(check):
    assert check("x.md", agent("tools: Read, Bash\ndisallowedTools: Bash")).authority.tools == ("Read",)


@pytest.mark.parametrize(
    ("description", "line_end", "codes"),
    [("Use when: asked", "\r\n", ["may-be-skipped"]), ('"Use when: asked"', "\r\n", []), ("a: b", "\n", [])],
)
def test_a_colon_matters_only_unquoted_and_with_windows_line_ends(check, description, line_end, codes):
    text = agent(f"description: {description}").replace("\n", line_end)
    assert [finding.code for finding in check("x.md", text).findings] == codes
