"""Which commands a line would run. The lines are only parsed, never run."""

import pytest

from ledger.shell import parse


def commands(line):
    return [
        [each.program, *filter(None, [each.subcommand]), *each.arguments] for each in parse(line).commands
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b | c; d || e &\nf", [["a", "1"], ["b"], ["c"], ["d"], ["e"], ["f"]]),
        (r"""r\m "a \" b"'c'$'\x64\n' e\ f""", [["rm", 'a " bcd\n', "e f"]]),
        ("echo a\\\nb \\\n c", [["echo", "ab", "c"]]),
        ("echo 'rm -rf x' # rm y", [["echo", "rm -rf x"]]),
        ('echo "$(date) $USER" `id`', [["date"], ["id"], ["echo", "$(date) $USER", "`id`"]]),
        ("A=$(date) /bin/ls >out -l", [["date"], ["ls", "-l"]]),
        ('D=/srv; export E="$D/a"; ls "${E}/b" $F', [["ls", "/srv/a/b", "$F"]]),
        ("D=a; if x; then D=b; fi; ls $D", [["x"], ["ls", "$D"]]),
        ("D=a; for D in $(seq 2); do ls $D; done", [["seq", "2"], ["ls", "$D"]]),
        ("for D in a b; do ls $D/c; done; ls $D", [["ls", "{a,b}/c"], ["ls", "$D"]]),
        ("time (a; b)", [["a"], ["b"], ["time"]]),
        ("case $1 in a) b;; *) c;; esac; while d; do e; done", [["b"], ["c"], ["d"], ["e"]]),
        ('[[ -n "$(a)" ]] && diff <(b) c', [["a"], ["b"], ["diff", "<(b)", "c"]]),
        ("cat <<'E' && ls\nrm x $(rm y)\nE", [["cat"], ["ls"]]),
        ("cat <<E | wc\nrm x $(date)\nE", [["date"], ["cat"], ["wc"]]),
        ("git commit -m \"$(cat <<'E'\nIt's done\nE\n)\"", [["cat"], ["git", "commit", "-m", "It's done"]]),
        ("ls\n\\rm x", [["ls"], ["rm", "x"]]),
        ("a | b | c # d\n\ne > f\ng && h", [["a"], ["b"], ["c"], ["e"], ["g"], ["h"]]),
        ("a | b | c\nd > f\ng && h", [["a"], ["b"], ["c"], ["d"], ["g"], ["h"]]),
        ("", []),
    ],
)
def test_a_line_gives_its_simple_commands(line, expected):
    assert commands(line) == expected
    assert parse(line).understood


@pytest.mark.parametrize(
    "line",
    [
        "sudo -u root -E rm -r x",
        "env -i A=1 B=2 nice -n5 timeout -s KILL 5 command rm -r x",
        "bash -euo pipefail -c 'rm -r x'",
        """sudo sh -c "bash -lc 'rm -r x'" """,
        "eval rm -r x",
        "bash <<'E'\nrm -r x\nE",
        "su deploy -c 'rm -r x'",
        "uv run --with a rm -r x",
        "ssh -p 22 host 'rm -r x'",
        "docker compose -f a.yml exec -T db rm -r x",
        "kubectl -n a exec pod -c main -- rm -r x",
        ["/bin/bash", "-lc", "rm -r x"],
        ["rm", "-r", "x"],
    ],
)
def test_wrappers_are_removed(line):
    assert commands(line) == [["rm", "-r", "x"]]


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("ls | xargs -n1 rm -r", ["rm", "-r", "{}"]),
        ("ls | xargs -I% mv % old", ["mv", "{}", "old"]),
        (r"find . -exec rm {} \; -print", ["rm", "{}"]),
        ("echo 'rm x' | sh", ["rm", "x"]),
        ("command -v rm", ["command", "-v", "rm"]),
        ("bash run.sh -c x", ["bash", "run.sh", "-c", "x"]),
        ("docker ps -a", ["docker", "ps", "-a"]),
        (["echo", "a; rm x"], ["echo", "a; rm x"]),
    ],
)
def test_only_what_is_run_is_unwrapped(line, last):
    assert commands(line)[-1] == last


def test_git_has_its_subcommand_apart():
    (git,) = parse("git -c a=b --no-pager -C web -C ../api commit -am Done").commands
    assert (git.subcommand, git.arguments, git.folder) == ("commit", ["-am", "Done"], "api")


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("ls", "."),
        ("cd a && cd ../b/c; ls", "b/c"),
        ("cd /srv || exit; ls", "/srv"),
        ("cd; cd ..; ls", "~/.."),
        ('cd "$HOME/a" && ls', "~/a"),
        ("(cd a; make); ls", "."),
        ("cd a | cat; ls", "."),
        ("cd a && serve & ls", "."),
        ("bash -c 'cd a'; ls", "."),
        ("cd a; env -C b bash -c ls", "a/b"),
        ("{ cd a; }; ls", "a"),
        ("cd $X; ls", None),
        ("cd $X; cd /srv; ls", "/srv"),
        ("cd a; cd -; ls", None),
        ("if x; then cd a; fi; ls", None),
        ("ssh host ls", None),
    ],
)
def test_the_folder_follows_cd(line, folder):
    assert parse(line).commands[-1].folder == folder


@pytest.mark.parametrize(
    "line",
    [
        "echo 'unclosed",
        "if a; then",
        "$TOOL x",
        'eval "$(a)"',
        "a | sh",
        "pwsh -Command 'Remove-Item x'",
        [r"C:\Windows\PowerShell.exe", "-Command", "ls"],
        "cat <<E\n`a`\nE",
        "cat <<E\n  $(a)\nE",
        "echo " + "$(" * 500 + "a" + ")" * 500,
        "(" * 5000 + " a " + ") " * 5000,
        "a | b | c\nd > e\n" * 5000,
        "cat <<E " * 20_000,
        "a=( " * 50_000,
        "echo " + "a" * 10_000_000,
        "find -exec sudo " * 2000,
        "{ " + "cat > a; " * 1000 + "} <<E\n" + "a\n" * 5000 + "E",
        "sudo " * 5000 + "a",
        "eval " * 5000 + "a",
    ],
    ids=lambda line: str(line)[:30],
)
def test_a_line_that_may_run_more_is_not_understood(line):
    assert not parse(line).understood


def test_what_stands_before_a_syntax_error_is_kept():
    assert commands("rm x\ncat <<E; ls\nrm y\nE") == [["rm", "x"]]


def test_a_long_chain_is_no_deep_nesting():
    assert commands(" && ".join(["a"] * 5000)) == [["a"]] * 5000


def test_a_variable_that_doubles_stays_small():
    (echo,) = parse("a=xx; " + "a=$a$a; " * 100 + "echo $a").commands
    assert echo.arguments == ["$a"]
