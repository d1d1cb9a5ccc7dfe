"""Turns the syntax of an argument or a here-document into its text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tree_sitter import Node

from ledger.shell.model import Expansion, Glob, Word

_ESCAPE = re.compile(r"\\\n|\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')
_ESCAPE_IN_DOCUMENT = re.compile(r"\\\n|\\([$`\\])")
_ESCAPE_IN_C = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)
_LETTERS_IN_C = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_WILDCARD = re.compile(r"(?<!\\)[*?[]")
_BRACES = re.compile(r"\{[^{},]*,[^{}]*\}")
_DOLLAR = re.compile(r"\$[\w{]")
_INDENT = re.compile(r"^\t+", re.MULTILINE)
_MAX_PATH_CHARACTERS = 1024
_MAX_ALTERNATIVES = 32
_TEXT = frozenset({"string_content", "heredoc_content"})


class Words:
    """Reads the words of one source text. `expand` gives the value of a variable or a substitution."""

    def __init__(self, source: bytes, expand: Callable[[Node], Word]) -> None:
        self._source, self._expand = source, expand

    def text(self, node: Node) -> str:
        """The node as it was written."""
        return self._between(node.start_byte, node.end_byte)

    def all(self, nodes: Iterable[Node]) -> list[Word]:
        """The words of these nodes. The grammar splits a word at an escaped line break, so this joins it."""
        groups: list[list[Word]] = []
        end = -3
        for node in nodes:
            start = node.start_byte
            if start == end or (start == end + 2 and self._source[end:start] == b"\\\n"):
                groups[-1].append(self.word(node))
            else:
                groups.append([self.word(node)])
            end = node.end_byte
        return [concatenated(group) for group in groups]

    def word(self, node: Node) -> Word:
        match node.type:
            case "word" | "number" | "variable_name":
                text = self.text(node)
                kind = Glob if _WILDCARD.search(text) else Word
                return kind(_ESCAPE.sub(r"\1", text) if "\\" in text else text)
            case "raw_string":
                return Word(self.text(node)[1:-1])
            case "ansi_c_string":
                return Word(_ESCAPE_IN_C.sub(_character_in_c, self.text(node)[2:-1]))
            case "string":
                start, end = node.start_byte + 1, node.end_byte - 1
                return concatenated(list(self._parts(node, start, end, _ESCAPE_IN_QUOTES)))
            case "concatenation" | "command_name" | "translated_string":
                children = node.children if node.type == "concatenation" else node.named_children
                whole = concatenated([self.word(child) for child in children])
                has_braces = whole.literal and any(self.text(child) == "{" for child in children)
                return Glob(whole) if has_braces and _BRACES.search(whole) else whole
            case "brace_expression":
                return Glob(self.text(node))
            case _:
                return self._expand(node) if node.is_named else Word(self.text(node))

    def here_document(self, redirect: Node) -> tuple[Word, bool]:
        """A here-document's text, and whether the shell runs something in it that the grammar missed."""
        parts = {child.type: child for child in redirect.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            return Word(), False
        body = parts["heredoc_body"]
        # The grammar leaves out the blank lines and the indentation with which the text begins.
        before = body.prev_sibling.end_byte if body.prev_sibling else body.start_byte
        start = self._source.find(b"\n", before, body.start_byte) + 1 or body.start_byte
        end = max(start, self._source.rfind(b"\n", 0, parts["heredoc_end"].start_byte) + 1)
        if set(self.text(parts["heredoc_start"])) & set("'\"\\"):
            text, runs_more = Word(self._between(start, end)), False
        else:
            text = concatenated(list(self._parts(body, start, end, _ESCAPE_IN_DOCUMENT)))
            # The grammar misses backticks, and a `$` that follows indentation.
            seen = [child for child in body.named_children if child.type not in _TEXT]
            edges = [start, *(edge for child in seen for edge in child.byte_range), end]
            rest = _ESCAPE.sub("", " ".join(map(self._between, edges[::2], edges[1::2])))
            runs_more = "`" in rest or "$(" in rest
            if runs_more or _DOLLAR.search(rest):
                text = Expansion(text)
        return (type(text)(_INDENT.sub("", text)) if "<<-" in parts else text), runs_more

    def _parts(self, node: Node, start: int, end: int, escape: re.Pattern[str]) -> Iterator[Word]:
        for child in node.named_children:
            if child.type not in _TEXT:
                # A child's range can begin with the white space before it.
                written = self._source[child.start_byte : child.end_byte]
                begins = child.end_byte - len(written.lstrip())
                yield Word(escape.sub(r"\1", self._between(start, begins)))
                yield self._expand(child)
                start = child.end_byte
        yield Word(escape.sub(r"\1", self._between(start, end)))

    def _between(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")


def concatenated(parts: Sequence[Word]) -> Word:
    if len(parts) == 1:
        return parts[0]
    text = "".join(parts)
    if unknown := [part for part in parts if isinstance(part, Expansion)]:
        whole = Expansion(text)
        whole.commands = list(dict.fromkeys(command for part in unknown for command in part.commands))
        return whole
    return Word(text) if all(part.literal for part in parts) else Glob(text)


def any_of(words: Sequence[Word]) -> Word | None:
    """One word that stands for all of these, as `{a,b}`. None if braces cannot say that."""
    is_plain = not any(isinstance(word, Expansion) or set(word) & set("{,}") for word in words)
    if not (is_plain and 0 < len(words) <= _MAX_ALTERNATIVES):
        return None
    return words[0] if len(words) == 1 else Glob("{" + ",".join(words) + "}")


def alternatives(word: Word) -> list[Word]:
    """The words that the first braces stand for: `a/{b,c}` gives `a/b` and `a/c`."""
    braces = _BRACES.search(word) if isinstance(word, Glob) else None
    if not braces or len(word) - len(braces[0]) > _MAX_PATH_CHARACTERS:
        return [word]
    return [Glob(word[: braces.start()] + each + word[braces.end() :]) for each in braces[0][1:-1].split(",")]


def _character_in_c(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _LETTERS_IN_C.get(code, escape[0])
