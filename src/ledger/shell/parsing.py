"""Walks a command line as a shell would, and lists its simple commands."""

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from ledger.shell.model import START, UNKNOWN_FOLDER, Command, Expansion, Redirect, Script, Word, entered
from ledger.shell.output import input_of, output_of
from ledger.shell.programs import data, split
from ledger.shell.steps import PIPES, REDIRECTS, Step, steps
from ledger.shell.syntax import statements
from ledger.shell.words import Words, any_of
from ledger.shell.wrappers import Line, run_by_find, runs_its_input, unwrapped, with_subcommand

_MAX_DEPTH = 32
"""Of substitutions, compound statements and wrappers. Each level may copy the text below it."""
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?\?[^}]*)?\}")
_BRANCHES = frozenset({"elif_clause", "else_clause", "case_item", "if_statement", "case_statement"})
_LOOPS = frozenset({"for_statement", "c_style_for_statement", "while_statement"})


def parse(command: str | Sequence[str], folder: str = ".") -> Script:
    """The commands that a line, or a list of arguments, would run if it started in the folder."""
    walk = _Walk(len(command) if isinstance(command, str) else sum(map(len, command)))
    walk.directory = entered(START, Word(folder))
    if isinstance(command, str):
        walk.line(command)
    elif command:
        name, *arguments = map(Word, command)
        walk.run(Command(name, arguments, walk.directory))
    return Script(walk.commands, walk.understood, walk.directory)


class _Walk:
    """The state of a shell, and the commands that it has come to."""

    def __init__(self, size: int) -> None:
        self.commands: list[Command] = []
        self.understood = True
        self.directory: Word = START
        self._variables: ChainMap[str, Word | None] = ChainMap({"HOME": Word("~")})
        self._outer = Command(Word(), ())
        """Has the input of the statement that is being walked, and whether it runs elsewhere."""
        self._words = Words(b"", self._expand)
        self._depth = 0
        # Variables and `eval` can double a text at each step.
        self._budget = 4 * size + 100_000

    def line(self, text: str) -> None:
        if not self._spend(len(text)):
            self.understood = False
            return
        source = text.encode(errors="backslashreplace")
        nodes, is_whole = statements(source)
        self.understood &= is_whole
        outer, self._words = self._words, Words(source, self._expand)
        self._sequence(nodes)
        self._words = outer

    def run(self, command: Command) -> None:
        """Add a command, or what it runs if it is a wrapper."""
        for _ in range(_MAX_DEPTH):
            inner = unwrapped(command)
            if inner is None:
                self._add(command)
                return
            if isinstance(inner, Line):
                self._inner_line(inner)
                return
            command = inner
        self.understood = False

    def _sequence(self, nodes: Sequence[Node]) -> None:
        if self._depth >= _MAX_DEPTH:
            self.understood = False
            return
        self._depth += 1
        piped: Sequence[Command] = ()
        began_in = self.directory
        for step in steps(nodes):
            if step.before in (";", "&"):
                began_in = self.directory
            first, is_fed = len(self.commands), step.before in PIPES
            if is_fed or step.after in PIPES or step.before == "||":
                with self._scope(lasts=step.before == "||"):
                    self._step(step, piped if is_fed else ())
            else:
                self._step(step, ())
            if step.after in PIPES:
                is_simple = step.node is not None and step.node.type == "command"
                piped = self.commands[first:][-1:] if is_simple else self.commands[first:]
            elif step.after == "&":
                self.directory = began_in
        self._depth -= 1

    def _step(self, step: Step, piped: Sequence[Command]) -> None:
        node, nodes, redirects = step.node, [], []
        is_simple = node is not None and node.type == "command"
        for child in node.named_children if node and is_simple else ():
            if child.type in REDIRECTS:
                redirects.append(child)
            elif child.type == "variable_assignment":  # It holds for this command's environment only.
                self._words.all(child.children_by_field_name("value"))
            elif child.type == "subshell":  # As in `time (a; b)`.
                self._statement(child)
            else:
                nodes.append(child)
        words = self._words.all(nodes)
        command = Command(Word(), (), self.directory, piped_from=piped, elsewhere=self._outer.elsewhere)
        if not piped:
            self._inherit_input(command)
        words += self._redirect(command, redirects + step.redirects)
        if is_simple and words:
            command.name, command.arguments = words[0], words[1:]
            self.run(command)
            return
        if command.redirects:
            self.commands.append(command)
        if node and not is_simple:
            outer, self._outer = self._outer, command
            self._statement(node)
            self._outer = outer

    def _inherit_input(self, command: Command) -> None:
        """Give the command the input of the statement around it. Each that gets it may copy it."""
        outer = self._outer
        if outer.here_text is None and not outer.piped_from:
            return
        if self._budget > 0 and self._spend(len(input_of(outer) or "")):
            command.here_text, command.piped_from = outer.here_text, outer.piped_from
        else:
            self.understood = False

    def _redirect(self, command: Command, nodes: Sequence[Node]) -> list[Word]:
        """Give the command its redirections. Returns the arguments that stand after them."""
        redirects, arguments = [], []
        for node in nodes:
            if node.type == "heredoc_redirect":
                command.here_text, runs_more = self._words.here_document(node)
                self.understood &= not runs_more
                arguments += self._words.all(node.children_by_field_name("argument"))
            elif node.type == "herestring_redirect":
                command.here_text = self._words.word(node.children[-1])
            elif words := self._words.all(node.children_by_field_name("destination")):
                operator = next(child.type for child in node.children if not child.is_named)
                descriptor = node.child_by_field_name("descriptor")
                if operator in (">&-", "<&-"):
                    arguments += words
                    continue
                if not (operator in (">&", "<&") and words[0].isdigit()):
                    number = self._words.text(descriptor) if descriptor else None
                    redirects.append(Redirect(operator, command.path(words[0]), number, command.elsewhere))
                arguments += words[1:]
        command.redirects = redirects
        return arguments

    def _statement(self, node: Node) -> None:
        kind = node.type
        if kind == "variable_assignment":
            self._assign(node)
        elif kind in ("subshell", "function_definition"):
            with self._scope():
                self._sequence(node.children)
        elif kind in _BRANCHES or kind in _LOOPS:
            with self._scope(lasts=True):
                if variable := node.child_by_field_name("variable"):
                    values = self._words.all(node.children_by_field_name("value"))
                    self._variables[self._words.text(variable)] = any_of(values)
                    self._sequence(node.children_by_field_name("body"))
                else:
                    self._sequence(node.children)
        elif kind in ("command_substitution", "process_substitution"):
            self._expand(node)
        elif kind == "unset_command":
            self._variables.update({self._words.text(name): None for name in node.named_children})
        elif node.named_child_count:
            self._sequence(node.children)

    def _assign(self, node: Node) -> None:
        name, operator, *values = node.children
        value = self._words.word(values[0]) if values else Word()
        self._variables[self._words.text(name)] = value if operator.type == "=" else None

    def _expand(self, node: Node) -> Word:
        """The value of a variable or a substitution, or else its text. Adds the commands in it."""
        text = self._words.text(node).lstrip()
        if variable := _VARIABLE.fullmatch(text):
            value = self._variables.get(variable[1] or variable[2])
            return value if value is not None and self._spend(len(value)) else Expansion(text)
        first = len(self.commands)
        with self._scope():
            self._sequence(node.children)
        word = Expansion(text)
        word.commands = self.commands[first:]
        if node.type == "command_substitution" and len(word.commands) == 1:
            printed = output_of(word.commands[0])
            if printed is not None and printed.literal and not word.commands[0].redirects:
                return Word(printed.rstrip("\n"))
        return word

    def _inner_line(self, line: Line) -> None:
        text, shell = line
        if shell.redirects:
            self.commands.append(Command(Word(), (), self.directory, redirects=shell.redirects))
        outer, self._outer = self._outer, shell
        with self._scope(lasts=shell.program == "eval"):
            self.directory = shell.directory
            self.line(text)
        self._outer = outer

    def _add(self, command: Command) -> None:
        program = command.program
        if program == "git":
            command = with_subcommand(command)
        self.commands.append(command)
        hides_program = "$" in program or "`" in program or program.endswith((")", "}"))
        if (
            (not command.name.literal and hides_program)
            or " " in program
            or program.rpartition("\\")[2].lower() in data("programs")["other_shells"]
            or runs_its_input(command)
        ):
            self.understood = False
        elif program in ("cd", "pushd", "popd"):
            self._change_directory(command)
        elif program == "read":
            self._variables.update(dict.fromkeys(command.arguments))
        elif program == "find":
            self._run_actions(command)

    def _run_actions(self, find: Command) -> None:
        self._depth += 1
        for command in run_by_find(find):
            if self._depth < _MAX_DEPTH:
                self.run(command)
            else:
                self.understood = False
        self._depth -= 1

    def _change_directory(self, command: Command) -> None:
        operands = split("cd", command.arguments).operands
        if command.program == "cd" and not operands:
            self.directory = Word("~")
        elif command.program == "popd" or not operands or operands[0] == "-":
            self.directory = UNKNOWN_FOLDER
        else:
            self.directory = entered(self.directory, operands[0])

    @contextmanager
    def _scope(self, *, lasts: bool = False) -> Iterator[None]:
        """A subshell, whose changes end with it. With `lasts`, a branch: what it changes becomes unknown."""
        directory, variables = self.directory, self._variables
        self._variables = variables.new_child()
        yield
        if lasts:
            variables.update(dict.fromkeys(self._variables.maps[0]))
        self.directory = UNKNOWN_FOLDER if lasts and self.directory != directory else directory
        self._variables = variables

    def _spend(self, characters: int) -> bool:
        self._budget -= characters
        return self._budget >= 0
