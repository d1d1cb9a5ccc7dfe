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
from ledger.shell.programs import Arguments, arguments_of, split, usual_name
from ledger.shell.words import alternatives


def secret_risks(command: Command, places: Places) -> Iterator[Risk]:
    files = [command.path(each) for word in _files_read(command) for each in alternatives(word) if each]
    if command.program not in names("readers", "counting"):
        files += [redirect.path for redirect in command.redirects if redirect.operator == "<"]
    for file in files:
        if has_secrets(file, places):
            by = quoted(spelled(command)) if command.program else "a redirection"
            yield Risk("secret", f"read {shortened(file.removeprefix('$PWD/'))} with {by}")
        elif isinstance(file, Expansion) and file.rpartition("/")[2].startswith(("$", "`", "{}")):
            yield Risk("secret", None)


def has_secrets(path: str, places: Places) -> bool:
    """Whether it is a file with credentials, or a folder of them."""
    return is_secret(path, places) or _ends_as(places.whole(path), "folders")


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
    program, readers = usual_name(command.program), patterns()["readers"]
    if command.subcommand:
        return _shown_by_git(command)
    if program.startswith("python"):
        given = split("python", command.arguments)
        return [] if names("readers", "modules").isdisjoint(given.values("-m")) else given.operands[:1]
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
        return _searched(program, arguments_of(command))
    return []


def _shown_by_git(command: Command) -> Sequence[Word]:
    given = arguments_of(command)
    if given.has(patterns()["readers"]["silent"]["git"]):
        return []
    # An unknown operand is far more often a revision than a file.
    files = [word for word in given.operands if not isinstance(word, Expansion) and not word.startswith(":")]
    if command.subcommand in ("show", "cat-file"):
        return [*(type(word)(word.partition(":")[2]) for word in given.operands if ":" in word), *files]
    shows_changes = command.subcommand == "log" and given.has("-p --patch")
    return files if shows_changes or command.subcommand in names("readers", "git") else []


def _searched(program: str, given: Arguments) -> Sequence[Word]:
    readers, files = patterns()["readers"], given.operands
    if given.has(readers["silent"].get(program, "")):
        return []
    if files and files[0] in readers["subcommands"].get(program, "").split():
        files = files[1:]
    if not given.values(readers["pattern_options"]):
        files = files[1:]
    chosen = given.values(readers["file_options"].get(program, ""))
    return [*files, *(word for word in chosen if not word.startswith("!"))]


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
