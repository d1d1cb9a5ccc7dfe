import pytest

from ledger.incidents.edits import Edits, match_line

PATCH = """*** Begin Patch
*** Update File: a.py
@@
 kept = 1
-old = 1
+new = 1
*** Add File: lib/a.py
+other = 1
*** End Patch"""
REPLACEMENT = {"old_string": "kept = 1\nold = 1", "new_string": "kept = 1\n    new = 1"}
DIFF = "--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n kept = 1\n-old = 1\n+new = 1\n"
BLOCK = "<<<<<<< SEARCH\nkept = 1\nold = 1\n=======\nkept = 1\nnew = 1\n>>>>>>> REPLACE"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", REPLACEMENT),
        ("MultiEdit", {"edits": [REPLACEMENT]}),
        ("search_replace", {"content": BLOCK}),
        ("apply_patch", PATCH),
        ("apply_patch", {"input": PATCH}),
        ("apply_patch", {"changes": {"/p/a.py": {"type": "update", "unified_diff": DIFF}}}),
    ],
)
def test_an_edit_adds_its_new_lines_and_not_its_context(tool, arguments):
    changes = Edits(tool, arguments).of("/p/a.py")
    lines = ("new = 1", "kept = 1", "old = 1", "other = 1")
    assert [match_line(changes, line) for line in lines] == ["added", None, None, None]


def test_files_of_one_name_in_a_patch_are_told_apart():
    assert match_line(Edits("apply_patch", PATCH).of("/p/lib/a.py"), "other = 1") == "added"


def test_a_replacement_inside_a_line_is_only_a_part():
    changes = Edits("edit", {"old_string": "a - b", "new_string": "a + b"}).of("a.py")
    assert match_line(changes, "return a + b") == "part"


@pytest.mark.parametrize("arguments", [None, {"path": "a.py"}, "no patch", {"edits": [1]}])
def test_arguments_of_an_unknown_shape_prove_nothing(arguments):
    assert match_line(Edits("save", arguments).of("a.py"), "x") == "unreadable"
