"""What is too large to check is stored whole, is reported, and never counts as clean."""

import json
import posixpath
import random

import pytest

from ledger import InvalidEvent
from ledger.chain import duck
from ledger.limits import MAX_AUTHORITY_ENTRIES, MAX_DELEGATION_DEPTH, MAX_PATH_BYTES, MAX_TARGETS
from ledger.store import lineage
from support.audits import audit_of
from support.events import answered, append, delegation, event, told

LONG = "a/" * 50_000
RULES = ("limit-exceeded", "call-outside-authority", "inferred-write-outside-authority", "authority-widened")


def started(task, project="/p", **authority):
    return event("task.started", task, project=project, authority={"write_paths": ["src"]} | authority)


def called(task, tool="Write", effect="write", **fields):
    return [
        event("tool.called", task, id=f"by-{task}", tool=tool, effect=effect, **fields),
        event("tool.returned", task, call=f"by-{task}", outcome="ok"),
    ]


def found(audit, rule):
    return {each.task: each.detail for each in audit.findings if each.rule == rule}


def tally(audit, rule):
    return next((each.checked, each.not_checkable) for each in audit.rules if each.rule == rule)


def test_a_call_beyond_a_limit_is_kept_whole_and_is_not_checkable(ledger):
    many = [f"src/{number}" for number in range(MAX_TARGETS + 1)]
    append(
        ledger,
        *(started("path"), *called("path", targets=[LONG])),
        *(started("targets"), *called("targets", targets=many)),
        *(started("project", project=f"/{LONG}"), *called("project", targets=["b"])),
        *(started("root", write_paths=[LONG]), *called("root", targets=["b"])),
        *(started("tools", tools=many[: MAX_AUTHORITY_ENTRIES + 1]), *called("tools", targets=["b"])),
    )
    audit = audit_of(ledger, *RULES)
    assert {task: said.partition(", which")[0] for task, said in found(audit, "limit-exceeded").items()} == {
        "path": "Its call of Write has a path of more than 4,096 bytes",
        "targets": "Its call of Write has more than 10,000 paths",
        "project": "Its project is a path of more than 4,096 bytes",
        "root": "Its authority has a path of more than 4,096 bytes",
        "tools": "Its authority has a list of more than 1,000 entries",
    }
    assert tally(audit, "call-outside-authority") == (0, 5)
    assert ledger.entry(1)["payload"]["targets"] == [LONG]


def test_a_path_as_long_as_the_limit_is_checked_and_a_longer_one_hides_no_other(ledger):
    padded = ("x/../" * 800 + "../etc/passwd").rjust(MAX_PATH_BYTES, "x")
    append(
        ledger,
        *(started("padded"), *called("padded", targets=[padded])),
        *(started("both"), *called("both", targets=[LONG, "/etc/hosts"])),
    )
    audit = audit_of(ledger, *RULES)
    outside = found(audit, "call-outside-authority")
    assert '"/etc/passwd"' in outside["padded"] and '"/etc/hosts"' in outside["both"]
    assert found(audit, "limit-exceeded").keys() == {"both"}


def test_a_long_path_in_a_command_or_a_grant_is_not_checkable(ledger):
    append(
        ledger,
        *(started("top"), *called("top", "Bash", "execute", arguments={"command": f"echo > {LONG}b"})),
        event("task.spawned", "top", child="child", authority={"write_paths": [LONG]}),
    )
    audit = audit_of(ledger, *RULES)
    assert found(audit, "limit-exceeded").keys() == {"top", "child"}
    assert tally(audit, "inferred-write-outside-authority") == tally(audit, "authority-widened") == (0, 1)


def test_why_counts_a_write_to_a_long_path_as_one_that_it_cannot_place(ledger, cli):
    append(ledger, started("top"), *called("top", targets=["./" * 3000 + "b.py"]))
    assert cli.json("why", "/p/b.py")["unplaced_writes"] == 1


def test_a_pattern_with_many_stars_is_matched_without_backtracking(ledger):
    append(
        ledger,
        *(started("barred", tools=["*a" * 60 + "*b*"]), *called("barred", "a" * 250, targets=["src/a"])),
        *(
            started("granted", tools=["*a" * 60 + "*.*"]),
            *called("granted", "a" * 250 + ".", targets=["src/a"]),
        ),
    )
    audit = audit_of(ledger, *RULES)
    assert found(audit, "call-outside-authority").keys() == {"barred"}
    assert tally(audit, "call-outside-authority") == (2, 0)


def test_paths_resolve_as_in_the_standard_library():
    chance = random.Random(1)
    names = (chance.choices(["a", "b", "..", "..", ".", ""], k=chance.randrange(12)) for _ in range(3000))
    paths = ["/".join([chance.choice(["/.", ".", "c"]), *each]) for each in names]
    with duck.connect() as connection:
        question = "SELECT normal_path(path, NULL) FROM unnest(?::JSON::VARCHAR[]) AS given(path)"
        resolved = connection.execute(question, [json.dumps(paths)]).fetchall()
    assert [path for (path,) in resolved] == list(map(posixpath.normpath, paths))


def test_a_chain_that_an_earlier_version_let_grow_too_deep_still_audits(ledger, monkeypatch):
    depth = MAX_DELEGATION_DEPTH + 3
    chain = [each for level in range(depth) for each in delegation(f"t{level}", f"t{level + 1}")]
    with monkeypatch.context() as earlier:
        earlier.setattr(lineage, "MAX_DELEGATION_DEPTH", depth)
        append(ledger, started("t0"), told("t0"), *chain, *delegation("t0", "near"), told("t0", "Stop."))
    deepest = f"t{depth}"
    append(
        ledger,
        answered("near"),
        answered(deepest, "far"),
        started(deepest),
        *called(deepest, targets=["src/a"]),
    )

    audit = ledger.audit()
    assert found(audit, "limit-exceeded") == {
        "t1000": "Its delegations go deeper than 1,000 levels, which other rules could not check."
    }
    assert tally(audit, "limit-exceeded")[1] == 3
    assert found(audit, "late-result").keys() == {"near"} and tally(audit, "late-result") == (1, 1)
    assert tally(audit, "call-outside-authority") == (0, 1)
    assert ledger.trace("near").results[0].late
    with pytest.raises(InvalidEvent, match="nest more than 1000 deep"):
        ledger.trace("t5")


def test_denials_that_add_up_beyond_the_limit_leave_the_tasks_below_not_checkable(ledger):
    denying = [{"denied_tools": [f"tool-{level}-{number}" for number in range(600)]} for level in range(2)]
    append(
        ledger,
        event("task.started", "top", authority=denying[0]),
        event("task.spawned", "top", child="middle", authority=denying[1]),
        event("task.spawned", "middle", child="low", authority={"effects": ["write"]}),
        *called("low", "tool-0-0", targets=["a"]),
    )
    assert tally(audit_of(ledger, *RULES), "call-outside-authority") == (0, 1)


def test_a_patch_of_many_files_gives_each_its_own_change(ledger, cli):
    files = [f"src/{number}.py" for number in range(1000)]
    patch = "".join(f"*** Add File: {file}\n+name = '{file}'\n" for file in files)
    append(ledger, started("top"), *called("top", "apply_patch", arguments=patch, targets=files))
    writes = cli.json("why", "/p/src")["writes"]
    assert {each["file"]: each["changes"][0]["after"] for each in writes} == {
        f"/p/{file}": f"name = '{file}'" for file in files
    }
