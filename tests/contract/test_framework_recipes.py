"""The manual's recipes are the programs that `make live-frameworks` runs."""

import re
import runpy
import shlex
import sys
from unittest.mock import patch

import pytest

from support.manual import ROOT

FOLDER = ROOT / "scripts/live-frameworks"
with patch.object(sys, "path", [str(FOLDER), *sys.path]), patch.dict(sys.modules):
    RECIPES = runpy.run_path(str(FOLDER / "recipes.py"))["RECIPES"]

_, *_PARTS = re.split(r"^## (.*)\n", (ROOT / "docs/guides/frameworks.md").read_text(), flags=re.MULTILINE)
SECTIONS = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
ABOUT_SPANS = re.compile(r"(?i:telemetry|instrument|otel|trace)|sdk\.|CONVERSATION(?! =)")

each_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)


def code_in(section, languages):
    return "".join(re.findall(rf"^```(?:{languages})\n(.*?)^```", section, re.MULTILINE | re.DOTALL))


def lines(code):
    stripped = (line.strip() for line in code.splitlines())
    return {line for line in stripped if line and not line.startswith(("...", "#", "//"))}


def test_each_framework_in_the_manual_has_a_program_and_no_program_is_left_out():
    others = {"The exporter", "Claude Code", "Check that it works"}
    assert SECTIONS.keys() - others == {recipe.heading for recipe in RECIPES.values()}
    programs = {path.name for path in FOLDER.glob("programs/with_*")}
    assert programs == {recipe.program for recipe in RECIPES.values()}


@each_recipe
def test_the_manual_has_only_the_programs_lines_and_all_that_are_about_spans(recipe):
    section = SECTIONS[recipe.heading]
    if "(#the-exporter)" in section:
        section += SECTIONS["The exporter"]
    shown = lines(code_in(section, "python|js"))
    program = lines((FOLDER / "programs" / recipe.program).read_text())
    assert shown - program == set()
    assert set(filter(ABOUT_SPANS.search, program)) - shown == set()


@each_recipe
def test_the_manual_installs_and_sets_what_the_program_is_run_with(recipe):
    shell = code_in(SECTIONS[recipe.heading], "sh").replace("\\\n", "")
    install, *exports = (shlex.split(line, comments=True) for line in shell.splitlines())
    assert install == ["npm" if recipe.is_node else "pip", "install", *recipe.pins.split()]
    assert exports == [["export", f"{name}={value}"] for name, value in recipe.variables.items()]
