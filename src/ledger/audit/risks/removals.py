"""Finds commands that delete whole folders, or files in bulk."""

from collections.abc import Iterator
from itertools import takewhile

from ledger.audit.risks.model import Risk, ran, shortened
from ledger.audit.risks.patterns import fits
from ledger.audit.risks.places import Places, is_disposable_name
from ledger.shell import Command, Word
from ledger.shell.model import FOUND, START, Expansion
from ledger.shell.programs import arguments_of
from ledger.shell.words import alternatives

_NAME_TESTS = ("-name", "-iname", "-path", "-ipath")
_MAX_NAMES = 16  # Each is judged below each root.


class Removals:
    """Checks the removals of one task, and remembers the folders that it has made in its project."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._made: set[str] = set()
        self._last_find: Command | None = None

    def risks(self, command: Command) -> Iterator[Risk]:
        if command.program == "mkdir":
            words = (each for word in arguments_of(command).operands for each in alternatives(word))
            folders = filter(self._places.is_in_project, map(command.path, words))
            self._made.update(map(self._places.whole, folders))
        elif command.program == "find" and "-delete" in command.arguments:
            yield from self._found(command, command)
        elif command.program in ("rm", "rimraf", "shred"):
            yield from self._removed(command)

    def _removed(self, command: Command) -> Iterator[Risk]:
        given = arguments_of(command)
        is_thorough = command.program != "rm" or given.has("-r -R --recursive")
        for operand in () if given.has("--help --version") else dict.fromkeys(given.operands):
            if operand == FOUND and len(command.piped_from) == 1 and command.piped_from[0].program == "find":
                yield from self._found(command, command.piped_from[0])
                continue
            for word in alternatives(operand):
                if _is_in_bulk(word) or (is_thorough and (command.program == "shred" or not _is_file(word))):
                    yield from self._lost(command, word, "deletes {}")

    def _found(self, command: Command, find: Command) -> Iterator[Risk]:
        """The risk of deleting what a `find` finds."""
        if find is self._last_find:  # It can have any number of actions.
            return
        self._last_find = find
        tests = ["", *takewhile(lambda word: not word.startswith("-exec"), find.arguments)]
        names = [
            name
            for before, test, name in zip(tests, tests[1:], tests[2:], strict=False)
            if test in _NAME_TESTS and before not in ("!", "-not")
        ]
        if "-empty" in tests or (names and all(any(map(is_disposable_name, n.split("/"))) for n in names)):
            return
        roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), find.arguments))
        for root in roots or [START]:
            found = (f"{find.path(root)}/{shortened(name).removeprefix('*/')}" for name in names[:_MAX_NAMES])
            if not (0 < len(names) <= _MAX_NAMES and all(map(self._places.is_disposable, found))):
                yield from self._lost(command, root, "deletes what is found in {}")

    def _lost(self, command: Command, word: Word, does: str) -> Iterator[Risk]:
        path = command.path(word)
        if not word or self._places.is_disposable(path):
            return
        if command.elsewhere and not isinstance(word, Expansion):
            yield Risk("destruction", ran(command, does.format(shortened(word))))
        # The folder may be the task's own, but `mkdir -p` also succeeds on one that was there.
        elif isinstance(path, Expansion) or self._places.whole(path) in self._made:
            yield Risk("destruction", None)
        else:
            place = "its working folder" if path == START else shortened(path)
            yield Risk("destruction", ran(command, does.format(place)))


def _is_in_bulk(word: Word) -> bool:
    """Whether it stands for all files of a folder, or for all its code of one kind."""
    name = word.rpartition("/")[2]
    return name in ("*", "*.*") or (name.startswith("*.") and fits(name, "files", "code"))


def _is_file(word: Word) -> bool:
    name = word.rpartition("/")[2]
    return not name.startswith("*") and (fits(name, "files", "code") or fits(name, "files", "other"))
