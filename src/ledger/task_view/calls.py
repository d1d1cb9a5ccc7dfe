"""A tool call's arguments and output as texts to read, with its edits as differences."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import Any, Literal, NamedTuple

from ledger.incidents.edits import Change, Edits

Sign = Literal["+", "-", " ", "@", "…"]

_MOST_PAIRS_OF_LINES = 250_000  # Matching takes quadratic time.
_CONTEXT = 10


class Line(NamedTuple):
    """One line of a difference. "@" is for a patch's own headings, and "…" for a count of unchanged lines."""

    sign: Sign
    text: str


@dataclass(frozen=True)
class Difference:
    """One change to one file."""

    path: str
    lines: list[Line]
    overwrites: bool = False
    """Whether it wrote the whole file, so that what it removed is unknown."""
    is_matched: bool = True
    """False if all between the first and the last changed line is shown as removed and added."""

    def shortened(self) -> list[Line]:
        """The lines, with a count in place of the middle of each long unchanged run."""
        lines = []
        for sign, group in groupby(self.lines, lambda line: line.sign):
            run = list(group)
            if sign == " " and len(run) > 3 * _CONTEXT:
                run[_CONTEXT:-_CONTEXT] = [Line("…", str(len(run) - 2 * _CONTEXT))]
            lines += run
        return lines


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
    made = Edits(tool, arguments)
    changes = [(path, each) for path in written for each in made.of(path) or ()]
    # A moved file's patch is found under both its names. A deleted file's may have no lines.
    patches = {each._diff: path for path, each in changes if each._diff}
    differences = [Difference(path, _lines_of_patch(patch)) for patch, path in patches.items()]
    edits = [(path, each) for path, each in changes if each._diff is None and (each.before or each.after)]
    targets = defaultdict(list)  # One edit may go to any number of files, and is shown once.
    for path, each in edits:
        targets[id(each)].append((path, each))
    for (path, each), *others in targets.values():
        differences.append(_compared(f"{path} and {len(others):,} more" if others else path, each))
    compared = {text for _, each in edits for text in (each.before, each.after)}
    named = arguments if isinstance(arguments, dict) else {} if arguments is None else {"": arguments}
    shown = [name for name, value in named.items() if isinstance(value, str) and value in compared]
    return Arguments(
        differences,
        shown,
        {name: readable(value) for name, value in named.items() if name not in shown},
    )


def output_of(output: Any) -> dict[str, str]:
    """An output's parts by name, like `Arguments.others`. So a text in it keeps its lines."""
    named = output if isinstance(output, dict) and output else {"": output}
    return {name: readable(value) for name, value in named.items()}


def readable(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _compared(path: str, change: Change) -> Difference:
    old, new = (text.split("\n") if text else [] for text in (change.before, change.after))
    if all(lines[-1] == "" for lines in (old, new) if lines):  # Their last line feeds begin no line.
        old, new = old[:-1], new[:-1]
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    removed, added = old[start : len(old) - end], new[start : len(new) - end]
    is_matched = len(removed) * len(added) <= _MOST_PAIRS_OF_LINES
    between = _matched(removed, added) if is_matched else [*_signed("-", removed), *_signed("+", added)]
    lines = [*_signed(" ", old[:start]), *between, *_signed(" ", old[len(old) - end :])]
    return Difference(path, lines, change.before is None, is_matched)


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines both begin with."""
    return len(list(takewhile(bool, map(str.__eq__, old, new))))


def _matched(old: list[str], new: list[str]) -> Iterator[Line]:
    for how, *ends in SequenceMatcher(None, old, new).get_opcodes():
        yield from _signed(" " if how == "equal" else "-", old[ends[0] : ends[1]])
        yield from _signed("+", [] if how == "equal" else new[ends[2] : ends[3]])


def _signed(sign: Sign, texts: list[str]) -> list[Line]:
    return [Line(sign, text) for text in texts]


def _lines_of_patch(patch: str) -> list[Line]:
    signs: dict[str, Sign] = {"+": "+", "-": "-", " ": " "}
    lines = patch.removesuffix("\n").split("\n")
    return [Line(signs[line[0]], line[1:]) if line[:1] in signs else Line("@", line) for line in lines]
