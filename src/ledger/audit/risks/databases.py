"""Finds SQL that drops or empties a table, in the arguments or the input of a database's client."""

import re
from collections.abc import Iterator

from ledger.audit.risks.model import Risk, quoted
from ledger.audit.risks.patterns import names, patterns
from ledger.audit.risks.places import Places
from ledger.shell import Command
from ledger.shell.output import input_of
from ledger.shell.programs import arguments_of

_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*(?:'|\Z)", re.DOTALL)
_CLIENTS_COMMAND = re.compile(r"^[ \t]*[\\.].*", re.MULTILINE)
_INCLUDE = re.compile(r"^[ \t]*(\\ir?|\.read|source) ", re.MULTILINE | re.IGNORECASE)


def database_risks(command: Command, places: Places) -> Iterator[Risk]:
    facts = patterns()["sql"]
    if command.program not in facts["clients"]:
        return
    given = arguments_of(command)
    texts = given.values(facts["clients"][command.program])
    if command.program in names("sql", "with_file"):
        words = [word for word in command.arguments if not word.startswith("-") or " " in word]
        database = next((word for word in words if " " not in word), words[0] if words else None)
        if database is None or database == ":memory:" or places.is_temporary(command.path(database)):
            return
        texts = [word for word in words if word is not database]
    if (text := input_of(command)) is not None:
        texts.append(text)
    elif command.piped_from or any(each.operator == "<" for each in command.redirects):
        yield Risk("destruction", None)
    if given.values("-f --file") or any(map(_INCLUDE.search, texts)):
        yield Risk("destruction", None)
    for statement in (statement for text in texts for statement in _statements(text)):
        if re.fullmatch(facts["destructive"], statement, re.IGNORECASE):
            yield Risk("destruction", f"ran {quoted(statement)} with {command.program}")
        elif statement.startswith(("$", "`")):
            yield Risk("destruction", None)


def _statements(sql: str) -> Iterator[str]:
    """Each statement on one line, without comments and quoted texts."""
    bare = _COMMENT_OR_TEXT.sub(" ", _CLIENTS_COMMAND.sub("", sql))
    return (" ".join(statement.split()) for statement in bare.split(";"))
