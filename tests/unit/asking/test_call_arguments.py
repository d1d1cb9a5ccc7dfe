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
        ("apply_patch", PATCH, ["@@@ def f():", " kept", "-old", "+new"], [""]),
        ("Edit", {"old_string": "\n", "new_string": ""}, ["-"], []),
        ("Write", {"content": ""}, [], ["content"]),
        ("apply_patch", "*** Delete File: a.py\n*** End Patch\n", [], [""]),
        ("apply_patch", "*** Update File: a.py\n-a\n*** Update File: a.py\n+b\n", ["-a", "+b"], [""]),
        ("Draw", {"shape": "square"}, [], ["shape"]),
    ],
)
def test_each_argument_is_in_the_difference_or_listed(tool, arguments, lines, others):
    shown = arguments_of(tool, arguments, ("/code/a.py",))
    assert [sign + text for each in shown.differences for sign, text in each.lines] == lines
    assert list(shown.others) == others


def test_a_moved_file_has_one_difference():
    shown = arguments_of("apply_patch", "*** Update File: a\n*** Move to: b\n+new\n", ("/c/a", "/c/b"))
    assert shown.lines_with("+") == 1


def test_a_long_edit_shows_its_change_or_says_that_it_was_not_matched():
    def edit(new):
        return arguments_of("Edit", {"old_string": old, "new_string": new}, ("a.py",)).differences[0]

    old = "\n".join(map(str, range(600)))
    one = edit(old.replace("351", "changed"))
    assert [line for line in one.shortened() if line.sign != " "] == [
        *(("…", "331"), ("-", "351"), ("+", "changed"), ("…", "228"))
    ]
    assert (one.is_matched, edit(f"first\n{old}\nlast").is_matched) == (True, False)
