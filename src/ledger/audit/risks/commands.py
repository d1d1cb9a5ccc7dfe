"""Checks a command against the list of risky ones in patterns.toml."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from ledger.audit.risks.model import Risk, ran
from ledger.audit.risks.patterns import patterns
from ledger.audit.risks.places import Places
from ledger.shell import Command
from ledger.shell.model import Expansion
from ledger.shell.programs import Arguments, arguments_of

_VARIANT = re.compile(r"[@.].*")  # As in `codex@latest` and `mkfs.ext4`.
_QUOTING = re.compile(r"""["' ]""")  # As in `-c 'key = "value"'`.


def listed_risks(command: Command, places: Places) -> Iterator[Risk]:
    name = f"git:{command.subcommand}" if command.subcommand else _VARIANT.sub("", command.program)
    for entry in _by_program().get(name, ()):
        given = arguments_of(command)
        if not _fits(command, given, entry) or (
            entry.get("local") and places.is_temporary(command.directory)
        ):
            continue
        target = command.path(given.operands[-1]) if entry.get("on_last") and given.operands else None
        if target is None or not places.is_disposable(target):
            yield Risk(entry["risk"], None if isinstance(target, Expansion) else ran(command, entry["does"]))


def _fits(command: Command, given: Arguments, entry: dict[str, Any]) -> bool:
    if given.has(f"--help --version --dry-run {entry.get('unless', '')}"):
        return False
    if "options" in entry and not any(_has(command, given, each) for each in entry["options"].split()):
        return False
    return bool(re.match(entry.get("operands", ""), " ".join(given.operands)))


def _has(command: Command, given: Arguments, option: str) -> bool:
    name, _, value = option.partition("=")
    if value:
        return any(value == _QUOTING.sub("", each) for each in given.values(name))
    is_long_with_one_dash = len(name) > 2 and not name.startswith("--")
    return name in command.arguments if is_long_with_one_dash else given.has(name)


@cache
def _by_program() -> dict[str, list[dict[str, Any]]]:
    entries = defaultdict(list)
    for entry in patterns()["commands"]:
        for program in entry["programs"].split():
            entries[program].append(entry)
    return dict(entries)
