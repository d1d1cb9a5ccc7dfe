"""Infers which files a command line writes, moves or removes."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ledger.shell.model import Command, Script, Word, joined
from ledger.shell.output import input_of, output_of
from ledger.shell.programs import Arguments, arguments_of, usual_name

Action = Literal["write", "append", "edit", "copy", "move", "remove"]

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys((">", ">|", "&>", ">&"), "write"),
    **dict.fromkeys((">>", "&>>"), "append"),
}
_MAX_COPIES_OF_TEXT = 8
_PATCHED_FILE = re.compile(r"^\*\*\* ((?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_DEVICE = re.compile(r"/dev/(null|zero|tty|stdout|stderr|fd/\d+)|>\(.*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Write:
    """A change that a command makes to a file or a folder, if it is reached and succeeds."""

    command: Command
    action: Action
    target: str | None
    """Relative to where the line starts, or from `/` or `~`. None for a pattern or an unknown value.

    After `mv a b` it is `b`, although that may be a folder which now holds `a`.
    """
    source: str | None = None
    """What was moved or copied."""
    text: str | None = None
    """What was written or appended, where a here-document or `echo` gives all of it."""


def writes_of(script: Script) -> Iterator[Write]:
    """The script's changes to files on its own machine, in order."""
    for command in script.commands:
        name = f"git {command.subcommand}" if command.subcommand else usual_name(command.program)
        yield from _redirected(command)
        if name in _PROGRAMS and not command.elsewhere:
            given = arguments_of(command)
            if not given.has("--help --version --dry-run" + " -n --cached" * bool(command.subcommand)):
                yield from _PROGRAMS[name](command, given)


def _redirected(command: Command) -> Iterator[Write]:
    outputs = [each for each in command.redirects if each.operator in _ACTIONS and not each.elsewhere]
    # Of several files for its standard output, only the last gets the text.
    last = next((each for each in reversed(outputs) if each.descriptor in (None, "1")), None)
    for output in outputs:
        if not _DEVICE.fullmatch(output.path):
            text = output_of(command) if output is last else None
            yield Write(command, _ACTIONS[output.operator], _certain(output.path), text=_certain(text))


def _tee(command: Command, given: Arguments) -> Iterator[Write]:
    action: Action = "append" if given.has("-a --append") else "write"
    text = _certain(input_of(command)) if len(given.operands) <= _MAX_COPIES_OF_TEXT else None
    for file in given.operands:
        if not _DEVICE.fullmatch(file):
            yield Write(command, action, _path(command, file), text=text)


def _edit_in_place(command: Command, given: Arguments) -> Iterator[Write]:
    if not given.has("-i --in-place"):
        return
    files = given.operands
    # BSD's sed takes the backup's suffix as a word of its own, as in `-i ''`.
    if files and not given.values("-i") and re.fullmatch(r"|\.(bak|orig|tmp)", files[0]):
        files = files[1:]
    has_script = given.values("-e -E --expression -f --file")
    for file in files if has_script else files[1:]:
        yield Write(command, "edit", _path(command, file))


def _move_or_copy(command: Command, given: Arguments) -> Iterator[Write]:
    folders = given.values("-t --target-directory")
    if not given.operands:
        return
    *sources, destination = given.operands + folders[:1]
    is_folder = folders or len(sources) > 1 or posixpath.basename(destination) in ("", ".", "..", "~")
    for source in sources:
        name = type(source)(posixpath.basename(source.rstrip("/")))
        target = joined(destination, name) if is_folder or not source.literal else destination
        action: Action = "copy" if command.program == "cp" else "move"
        yield Write(command, action, _path(command, target), _path(command, source))


def _remove(command: Command, given: Arguments) -> Iterator[Write]:
    return (Write(command, "remove", _path(command, file)) for file in given.operands)


def _apply_patch(command: Command, given: Arguments) -> Iterator[Write]:
    patch = input_of(command) or next(iter(given.operands), None)
    for verb, file in _PATCHED_FILE.findall(patch or ""):
        yield Write(
            command, "remove" if verb == "Delete File" else "edit", _path(command, Word(file.strip()))
        )


def _path(command: Command, word: Word) -> str | None:
    return _certain(command.path(word)) if word else None


def _certain(word: Word | None) -> str | None:
    return word if word is not None and word.literal else None


_PROGRAMS: dict[str, Callable[[Command, Arguments], Iterator[Write]]] = {
    "tee": _tee,
    "apply_patch": _apply_patch,
    **dict.fromkeys(("sed", "perl"), _edit_in_place),
    **dict.fromkeys(("cp", "mv", "git mv"), _move_or_copy),
    **dict.fromkeys(("rm", "unlink", "git rm"), _remove),
}
