"""The words and commands of a parsed command line."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

_MAX_FOLDER_CHARACTERS = 1024  # Each path below a folder copies its name.


class Word(str):
    """An argument as the program gets it, without quotes and escapes."""

    __slots__ = ()
    literal: ClassVar[bool] = True
    """Whether the text is the argument's whole value."""


class Glob(Word):
    """A word that stands for several, such as `*.py` or `{a,b}`."""

    __slots__ = ()
    literal = False


class Expansion(Word):
    """A word with parts whose value is unknown. They stand as written, as in `$HOME/a` or `$(pwd)`."""

    literal = False
    commands: Sequence["Command"] = ()
    """The commands whose output it holds."""


START = Word(".")
UNKNOWN_FOLDER = Expansion("$PWD")
FOUND = Expansion("{}")
"""The arguments that `xargs` or `find` supplies."""


class Redirect(NamedTuple):
    """A redirection to or from a file. The shell opens it, wherever `git -C` or `ssh` runs the command."""

    operator: str
    path: Word
    """Seen from where the line starts."""
    descriptor: str | None
    elsewhere: bool


@dataclass(slots=True, eq=False)
class Command:
    """A simple command, without wrappers such as `sudo`, `env`, `xargs` and `bash -c`."""

    name: Word
    """The program as it was written, such as `./run.sh`. Empty for redirections without a command."""
    arguments: Sequence[Word]
    """For git, those after the subcommand."""
    directory: Word = START
    """Where it runs, as far as the line says. `folder` has it if that is certain."""
    subcommand: str | None = None
    """Git's subcommand. None for other programs."""
    redirects: Sequence[Redirect] = ()
    here_text: Word | None = None
    """Its here-document or here-string."""
    piped_from: Sequence["Command"] = field(default=(), repr=False)
    """The commands of the pipeline's stage before it, or the `find` that runs it."""
    elsewhere: bool = False
    """Whether it runs on another machine or in a container."""

    @property
    def program(self) -> str:
        """The program's name, without its folder."""
        return self.name.rpartition("/")[2].removesuffix(".exe")

    @property
    def folder(self) -> str | None:
        """Where it runs: relative to where the line starts, or from `/` or `~`. None if that is unknown."""
        return str(self.directory) if self.directory.literal else None

    def path(self, word: Word) -> Word:
        """The path that an argument names, seen from where the line starts."""
        return joined(self.directory, word)


@dataclass(frozen=True, slots=True)
class Script:
    """What a command line would run."""

    commands: Sequence[Command]
    """In order. Those in branches, loops and functions are listed once, whether or not they are reached."""
    understood: bool
    """False if it may run more: for a syntax error, another language, or a program named by a variable."""
    ends_in: Word = START
    """The folder that its shell is left in, as far as the line says."""


def entered(folder: Word, path: Word) -> Word:
    """The folder that `cd path` leads to."""
    whole = joined(folder, path)
    return whole if len(whole) <= _MAX_FOLDER_CHARACTERS else UNKNOWN_FOLDER


def joined(folder: Word, path: Word) -> Word:
    """The path below the folder, unless it begins at the root, a home, a drive or an unknown value."""
    is_anchored = path.startswith(("/", "~")) or path[1:3] in (":/", ":\\")
    if is_anchored or (isinstance(path, Expansion) and path.startswith(("$", "`", "<(", ">("))):
        folder = START
    elif len(folder) > _MAX_FOLDER_CHARACTERS:
        folder = UNKNOWN_FOLDER
    whole = path if folder == START else f"{folder}/{path}"
    if isinstance(folder, Expansion) or isinstance(path, Expansion):
        return Expansion(whole)
    kind = Word if folder.literal and path.literal else Glob
    if whole.startswith("~"):  # `..` must not cancel the home.
        home, _, rest = whole.partition("/")
        return kind(f"{home}/{posixpath.normpath(rest.lstrip('/'))}".removesuffix("/."))
    return kind(posixpath.normpath(whole))
