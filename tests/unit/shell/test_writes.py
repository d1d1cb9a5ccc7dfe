"""Which files a line would change. The lines are only parsed, never run."""

import pytest

from ledger.shell import parse, writes_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("make > a 2>> b 2>&1 < c", [("write", "a"), ("append", "b")]),
        ("make &>/dev/null >&2", []),
        ("cd src && make | sort > ../a", [("write", "a")]),
        ("{ cd src; make; } > a", [("write", "a")]),
        ("ls; > a", [("write", "a")]),
        ("git -C web diff > a", [("write", "a")]),
        ("ssh host 'make > a; rm b' > c", [("write", "c")]),
        ("docker exec db rm b > c", [("write", "c")]),
        ("make | sudo tee -a /etc/a b", [("append", "/etc/a"), ("append", "b")]),
        ("sed -i s/a/b/ a b", [("edit", "a"), ("edit", "b")]),
        ("sed -i '' -E s/a/b/ a", [("edit", "a")]),
        ("sed -Ei.bak -e s/a/b/ a", [("edit", "a")]),
        ("perl -pi -e s/a/b/ a", [("edit", "a")]),
        ("sed -n 1p a", []),
        ("rm -rf -- -a ~/b", [("remove", "-a"), ("remove", "~/b")]),
        ("git -C web rm a", [("remove", "web/a")]),
        ("git rm --cached a", []),
        ("rm *.py $X 'a*'", [("remove", None), ("remove", None), ("remove", "a*")]),
        ("cd " + "a" * 2000 + " && rm b", [("remove", None)]),
        ("cd $X && rm a /b", [("remove", None), ("remove", "/b")]),
        ("echo 'a > b'", []),
    ],
)
def test_targets(line, expected):
    assert [(write.action, write.target) for write in writes_of(parse(line))] == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mv a b", [("move", "a", "b")]),
        ("git -C web mv a lib/", [("move", "web/a", "web/lib/a")]),
        ("cp -r x/a b c", [("copy", "x/a", "c/a"), ("copy", "b", "c/b")]),
        ("cp -t c a", [("copy", "a", "c/a")]),
        ("mv *.py c", [("move", None, None)]),
        ("mv a", []),
    ],
)
def test_moves_and_copies(line, expected):
    assert [(write.action, write.source, write.target) for write in writes_of(parse(line))] == expected


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("cat > a <<'E'\n\n  $x `y`\\n\nE", "\n  $x `y`\\n\n"),
        ("cat <<E > a\n\\$x\nE", "$x\n"),
        ("X=1; cat <<E > a\nx = $X\nE", "x = 1\n"),
        ("cat <<-E | tee a\n\tb\n\t\tc\n\tE", "b\nc\n"),
        ("cat > a <<'E'\nE", ""),
        ("echo b c >> a", "b c\n"),
        (r"printf 'b\n' > a", "b\n"),
        ("cat > a <<E\n$X\nE", None),
        ("cat > a <<E\n  $X\nE", None),
        ("sort > a <<E\nb\nE", None),
        ("echo b 2> a", None),
    ],
)
def test_the_text_is_given_where_the_line_has_all_of_it(line, text):
    assert [write.text for write in writes_of(parse(line))] == [text]


def test_only_the_last_redirection_gets_the_text():
    assert [write.text for write in writes_of(parse("echo a > b > c"))] == [None, "a\n"]
