"""A tool call's arguments and output as texts to read, with its edits as differences."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from ledger.incidents.edits import Change, changes_of

Sign = Literal["+", "-", " ", "@"]

# Matching takes quadratic time. Beyond this, all old lines are shown as removed and all new ones as added.
_MOST_PAIRS_OF_LINES = 250_000


class Line(NamedTuple):
    """One line of a difference. The sign "@" is for a patch's own headings."""

    sign: Sign
    text: str


@dataclass(frozen=True)
class Difference:
    """One change to one file."""

    path: str
    lines: list[Line]
    overwrites: bool
    """Whether it wrote the whole file, so that what it removed is unknown."""


@dataclass(frozen=True)
class Arguments:
    """All that a call was given."""

    differences: list[Difference]
    in_differences: list[str]
    """The names of the arguments whose text the differences have in full."""
    others: dict[str, str]
    """By name. Arguments that are no JSON object have the name ""."""

    def lines_with(self, sign: Sign) -> int:
        return sum(line.sign == sign for each in self.differences for line in each.lines)


def arguments_of(tool: str, arguments: Any, written: tuple[str, ...]) -> Arguments:
    """`written` are the files that the call writes."""
    changes = [(path, each) for path in written for each in changes_of(tool, arguments, path) or ()]
    compared = {text for _, each in changes if each._diff is None for text in (each.before, each.after)}
    named = arguments if isinstance(arguments, dict) else {} if arguments is None else {"": arguments}
    shown = [name for name, value in named.items() if isinstance(value, str) and value in compared]
    return Arguments(
        [Difference(path, list(_lines(change)), change.before is None) for path, change in changes],
        shown,
        {name: readable(value) for name, value in named.items() if name not in shown},
    )


def output_of(output: Any) -> dict[str, str]:
    """An output's parts by name, like `Arguments.others`. So a text in it keeps its lines."""
    named = output if isinstance(output, dict) and output else {"": output}
    return {name: readable(value) for name, value in named.items()}


def readable(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _lines(change: Change) -> Iterator[Line]:
    if change._diff is not None:
        yield from map(_line_of_patch, change._diff.removesuffix("\n").split("\n"))
        return
    texts = change.before or "", change.after
    if all(text.endswith("\n") for text in texts if text):
        texts = texts[0].removesuffix("\n"), texts[1].removesuffix("\n")
    old, new = (text.split("\n") if text else [] for text in texts)
    kept = SequenceMatcher(None, old, new) if len(old) * len(new) <= _MOST_PAIRS_OF_LINES else None
    for how, *ends in kept.get_opcodes() if kept else [("replace", 0, len(old), 0, len(new))]:
        yield from (Line(" " if how == "equal" else "-", text) for text in old[ends[0] : ends[1]])
        yield from (Line("+", text) for text in new[ends[2] : ends[3]] if how != "equal")


def _line_of_patch(line: str) -> Line:
    signs: tuple[Sign, ...] = ("+", "-", " ")
    return next((Line(sign, line[1:]) for sign in signs if line.startswith(sign)), Line("@", line))
