"""Reads a shell command line, without running it: what it would run, and which files that would change.

    >>> script = parse("cd src && sudo git mv a.py b.py")
    >>> [(command.program, command.subcommand, command.folder) for command in script.commands]
    [('cd', None, '.'), ('git', 'mv', 'src')]
    >>> [(write.action, write.source, write.target) for write in writes_of(script)]
    [('move', 'src/a.py', 'src/b.py')]

Only the line itself is read. What a script file, `make` or `python -c` does is not seen.
"""

from ledger.shell.model import Command, Script, Word
from ledger.shell.parsing import parse
from ledger.shell.programs import is_like_bash
from ledger.shell.writes import Write, writes_of

__all__ = ["Command", "Script", "Word", "Write", "is_like_bash", "parse", "writes_of"]
