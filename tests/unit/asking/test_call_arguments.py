import pytest

from ledger.task_view.calls import arguments_of

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n kept\n-old\n+new\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments", "lines", "others"),
    [
        ("Edit", {"old_string": "a\nb", "new_string": "a\nc", "all": True}, [" a", "-b", "+c"], ["all"]),
        ("Edit", {"old_string": "a\n", "new_string": "a"}, [" a", "-"], []),
        ("Edit", {"old_string": "a\n", "new_string": ""}, ["-a"], []),
        ("Write", {"content": "a\n\tb\n"}, ["+a", "+\tb"], []),
        ("MultiEdit", {"edits": [{"old_string": "a", "new_string": "b", "all": 1}]}, ["-a", "+b"], ["edits"]),
        ("apply_patch", PATCH, ["@@@ def f():", " kept", "-old", "+new", "@*** End Patch"], [""]),
        ("Draw", {"shape": "square"}, [], ["shape"]),
    ],
)
def test_each_argument_is_in_the_difference_or_listed(tool, arguments, lines, others):
    shown = arguments_of(tool, arguments, ("/code/a.py",))
    assert [sign + text for each in shown.differences for sign, text in each.lines] == lines
    assert list(shown.others) == others


def test_a_huge_edit_is_shown_without_matching_its_lines():
    old = "\n".join(map(str, range(600)))
    shown = arguments_of("Edit", {"old_string": old, "new_string": f"{old}\nmore"}, ("a.py",))
    assert [shown.lines_with(sign) for sign in "-+ "] == [600, 601, 0]
