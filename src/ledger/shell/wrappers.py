"""Finds the command that a wrapper such as `sudo`, `xargs` or `bash -c` runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ledger.shell.model import FOUND, UNKNOWN_FOLDER, Command, Expansion, Word, entered
from ledger.shell.output import input_of
from ledger.shell.programs import Arguments, data, split, usual_name

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


class Line(NamedTuple):
    """A command line that a shell is given, with a command that says where and with which input it runs."""

    text: Word
    shell: Command


def unwrapped(command: Command) -> Command | Line | None:
    """What the command runs. None if it is no wrapper, or does not say."""
    name = usual_name(command.program)
    if name in data("programs")["shells"]:
        return _line_of_shell(command)
    if name not in _beginnings():
        return None
    wrappers = data("programs")["wrappers"]
    given = split(command.program, command.arguments, stop_at_operand=True)
    while name not in wrappers:
        if not given.operands or (name := f"{name} {given.operands[0]}") not in _beginnings():
            return None
        given = split(command.program, given.operands[1:], stop_at_operand=True)
    return _inner(command, wrappers[name], given)


def _inner(command: Command, wrapper: dict[str, Any], given: Arguments) -> Command | Line | None:
    if skip := wrapper.get("skip"):
        later = split(command.program, given.operands[skip:], stop_at_operand=True)
        given = Arguments(given.options | later.options, later.operands)
    if given.has(wrapper.get("unless", "")):
        return None
    for folder in given.values(wrapper.get("folder_in", "")):
        command = replace(command, directory=entered(command.directory, folder))
    if wrapper.get("elsewhere"):
        command = replace(command, directory=UNKNOWN_FOLDER, elsewhere=True)
    words = given.operands
    if (lines := given.values(wrapper.get("line_in", ""))) or (wrapper.get("line") and words):
        return Line(_as_line([*lines, *words]), command)
    start = next((index for index, word in enumerate(words) if not _ASSIGNMENT.match(word)), None)
    if start is None:
        # `ssh host` and `sudo -s` start a shell, which reads its input.
        text = input_of(command) if wrapper.get("line") or given.has("-s -i") else None
        return None if text is None else Line(text, replace(command, here_text=None, piped_from=()))
    name, arguments = words[start], words[start + 1 :]
    if wrapper.get("appends"):
        marks = given.values("-I -J -i") or [FOUND] * given.has("-i")
        arguments = _with_unknown(marks[0], arguments) if marks and marks[0] else [*arguments, FOUND]
    return replace(command, name=name, arguments=arguments)


def _line_of_shell(shell: Command) -> Line | None:
    given = split("sh", shell.arguments, stop_at_operand=True)
    if given.has("-n"):  # It only checks the syntax.
        return None
    if given.has("-c"):
        return Line(given.operands[0], shell) if given.operands else None
    text = input_of(shell) if runs_its_input(shell) else None
    return None if text is None else Line(text, replace(shell, here_text=None, piped_from=()))


def runs_its_input(command: Command) -> bool:
    """Whether the command is a shell that reads its commands from standard input."""
    if command.program not in data("programs")["shells"]:
        return False
    given = split("sh", command.arguments, stop_at_operand=True)
    return not given.has("-c -n --version") and (given.has("-s") or given.operands[:1] in ([], ["-"]))


def run_by_find(find: Command) -> Iterator[Command]:
    """The commands of each `-exec`."""
    words: list[Word] | None = None
    for word in [*find.arguments, Word(";")]:
        if words is None:
            words = [] if word in _FIND_ACTIONS else None
        elif word in (";", "+"):
            if words:
                arguments = _with_unknown("{}", words[1:])
                yield replace(find, name=words[0], arguments=arguments, redirects=(), piped_from=[find])
            words = None
        else:
            words.append(word)


def with_subcommand(git: Command) -> Command:
    """A git command with its subcommand apart, in the folder that `-C` names."""
    given, directory = split("git", git.arguments, stop_at_operand=True), git.directory
    for folder in given.values("-C") + given.values("--work-tree"):
        directory = entered(directory, folder)
    if not given.operands:
        return git
    return replace(git, subcommand=given.operands[0], arguments=given.operands[1:], directory=directory)


def _with_unknown(mark: str, words: Sequence[Word]) -> list[Word]:
    return [FOUND if word == mark else Expansion(word) if mark in word else word for word in words]


def _as_line(words: Sequence[Word]) -> Word:
    if len(words) == 1:
        return words[0]
    kind = Expansion if any(isinstance(word, Expansion) for word in words) else Word
    return kind(" ".join(words))


@cache
def _beginnings() -> frozenset[str]:
    """`docker`, `docker compose` and `docker compose exec`, and so on for each wrapper."""
    names = [name.split() for name in data("programs")["wrappers"]]
    return frozenset(" ".join(name[: end + 1]) for name in names for end in range(len(name)))
