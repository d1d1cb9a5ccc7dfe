"""Finds reads of files that hold credentials."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache

from ledger.audit.risks.model import Risk, quoted, shortened, spelled
from ledger.audit.risks.patterns import names, patterns
from ledger.audit.risks.places import Places
from ledger.shell import Command, Word
from ledger.shell.model import Expansion
from ledger.shell.programs import arguments_of
from ledger.shell.words import alternatives


def secret_risks(command: Command, places: Places) -> Iterator[Risk]:
    files = [command.path(each) for word in _files_read(command) for each in alternatives(word) if each]
    if command.program not in names("readers", "counting"):
        files += [redirect.path for redirect in command.redirects if redirect.operator == "<"]
    for file in files:
        if is_secret(file, places) or _ends_as(places.whole(file), "folders"):
            by = quoted(spelled(command)) if command.program else "a redirection"
            yield Risk("secret", f"read {shortened(file.removeprefix('$PWD/'))} with {by}")
        elif isinstance(file, Expansion) and file.rpartition("/")[2].startswith(("$", "`", "{}")):
            yield Risk("secret", None)


def is_secret(file: str, places: Places) -> bool:
    """Whether a file's path says that it holds credentials."""
    whole = places.whole(file)
    return (
        _ends_as(whole, "files")
        and not _ends_as(whole, "except")
        and names("secrets", "except_in").isdisjoint(file.split("/"))
    )


def _files_read(command: Command) -> Sequence[Word]:
    """The arguments that name a file whose content the command shows, loads, copies or sends."""
    program, readers = command.program, patterns()["readers"]
    if command.subcommand in ("show", "cat-file"):
        return [type(word)(word.partition(":")[2]) for word in command.arguments if not word.startswith("-")]
    if program in readers["uploading"]:
        given = arguments_of(command)
        named = given.values("-T --upload-file --post-file --body-file")
        marked = given.values(readers["uploading"][program])
        return named + [type(word)(word.partition("@")[2]) for word in marked if re.match(r"(\w+=)?@", word)]
    if program in names("readers", "plain"):
        operands = arguments_of(command).operands
        return operands[:1] if program in ("source", ".") else operands
    if program in names("readers", "copying"):
        return arguments_of(command).operands[:-1]
    if program in names("readers", "after_pattern"):
        given = arguments_of(command)
        if not given.has(readers["silent"].get(program, "")):
            return given.operands if given.values(readers["pattern_options"]) else given.operands[1:]
    return []


def _ends_as(path: str, key: str) -> bool:
    parts = path.split("/")
    return any(expression.match("/".join(parts[-length:])) for length, expression in _endings(key))


@cache
def _endings(key: str) -> list[tuple[int, re.Pattern[str]]]:
    """The list's patterns as one expression for each number of names that they have."""
    by_length: dict[int, list[str]] = {}
    for pattern in sorted(names("secrets", key)):
        by_length.setdefault(pattern.count("/") + 1, []).append(translate(pattern))
    return [(length, re.compile("|".join(each))) for length, each in by_length.items()]
