"""Agent files and policy ceilings."""

import pytest

from ledger.events import Authority, TaskDescribed
from ledger.sources.reader import Caveat, Problem
from ledger.sources.vibe.agent_files import read_agent_file
from support.vibe import read, write_agent
from support.vibe_unified import CEILING, started


def spawn_reader(home):
    top = started(home)
    top.spawn("slow", "Check it.", "reader")
    top.save()
    return top


def stated(found, session, field):
    return [value for each in found.of(session, TaskDescribed) if (value := getattr(each, field))]


@pytest.mark.parametrize(
    ("settings", "authority"),
    [
        ('safety = "safe"', Authority(label="safe")),
        ("enabled_tools = []", Authority()),
        ('enabled_tools = "read_file"', Authority()),
        ('enabled_tools = [" Read_File ", "mcp_*"]', Authority(tools=("read_file", "mcp_*"))),
        ('enabled_tools = ["re:(read|write)_file"]', Authority(tools=("read_file", "write_file"))),
        ('enabled_tools = ["re:("]', Authority(tools=())),
        ('disabled_tools = ["bash"]', Authority(denied_tools=("bash", "process.*"))),
        ('[tools.edit]\npermission = "never"', Authority(permissions={"edit": "never"})),
        ('[tools.edit]\npermission = "maybe"', Authority()),
    ],
)
def test_an_agent_file_is_read_as_vibe_reads_it(tmp_path, settings, authority):
    assert read_agent_file(write_agent(tmp_path, "reader", settings))[1] == authority


def test_a_file_is_read_after_the_fact_and_its_first_reading_stands(tmp_path):
    spawn_reader(tmp_path)
    write_agent(tmp_path, "reader", 'instructions = "Only read."\nenabled_tools = ["read_file"]')
    before = read(tmp_path)
    write_agent(tmp_path, "reader", 'enabled_tools = ["edit"]')
    both = before + read(tmp_path)
    [from_file] = (each for each in both.of("child-slow", TaskDescribed) if each.after_the_fact)
    assert (from_file.authority.tools, both.edited) == (("read_file",), [])


def test_the_project_comes_before_the_home_and_the_home_before_other_files(tmp_path):
    top = spawn_reader(tmp_path / "home")
    folders = {"far": tmp_path / "a", "near": tmp_path / "home/b", "home": tmp_path / "home"}
    for label, folder in (folders | {"project": top.folder.parents[1] / "project/.vibe"}).items():
        write_agent(folder, "reader", f'safety = "{label}"')
        assert [each.label for each in stated(read(tmp_path), "child-slow", "authority")] == [label]


def test_equally_near_files_are_used_only_if_they_agree(tmp_path):
    spawn_reader(tmp_path)
    write_agent(tmp_path / "a", "reader", 'safety = "safe"')
    write_agent(tmp_path / "b", "reader", 'safety = "safe"')
    assert len(stated(read(tmp_path), "child-slow", "authority")) == 1
    write_agent(tmp_path / "b", "reader", 'safety = "yolo"')
    found = read(tmp_path)
    assert stated(found, "child-slow", "authority") == []
    assert "neither was used" in found.all(Caveat)[0].message


def test_a_file_with_other_instructions_than_the_child_ran_with_is_not_used(tmp_path):
    spawn_reader(tmp_path)
    write_agent(tmp_path, "reader", 'instructions = "Write freely."')
    found = read(tmp_path)
    assert [each.instructions for each in stated(found, "child-slow", "definition")] == ["Only read."]
    assert "other instructions" in found.all(Caveat)[0].message


def test_a_damaged_file_is_reported_with_its_line(tmp_path):
    spawn_reader(tmp_path)
    path = write_agent(tmp_path, "reader", "enabled_tools = = 3")
    found = read(tmp_path)
    assert [(problem.path, problem.line) for problem in found.all(Problem)] == [(path, 3)]
    assert len(stated(found, "child-slow", "definition")) == 1


def test_the_ceiling_is_delegable_and_effective_only_for_a_generic_child(tmp_path):
    top = spawn_reader(tmp_path)
    top.spawn("plain", "Check it.")
    top.save()
    found = read(tmp_path)
    [ceiling], [effective] = stated(found, "top", "delegable"), stated(found, "child-plain", "effective")
    assert (ceiling.tools, ceiling.write_paths, ceiling.basis) == (
        ("bash", "read_file"),
        ("/project",),
        "observed",
    )
    assert effective == ceiling.model_copy(update={"basis": "inferred"})
    assert stated(found, "child-slow", "effective") == []


def test_a_ceiling_that_changed_since_the_spawn_says_nothing_about_the_child(tmp_path):
    top = started(tmp_path)
    top.spawn("plain", "Check it.")
    top.runtime["subagents"]["policy_ceiling"] = CEILING | {"write_roots": ["/"]}
    top.save()
    assert stated(read(tmp_path), "child-plain", "effective") == []
