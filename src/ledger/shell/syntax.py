"""Parses Bash with tree-sitter, and works around two places where its grammar overlooks a line's end."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_ESCAPE_AT_LINE_START = re.compile(rb"(?<=\n)\\[^\s'\"]")
_LINE_END = re.compile(rb"(?<!\\)\n")
_ON_ONE_LINE = frozenset({"command", "file_redirect", "declaration_command", "redirected_statement"})
_MAX_ATTEMPTS = 4
_MAX_BYTES = 256 * 1024  # A tree can take 600 times the memory of its text.
_MAX_PIPES = 4096  # The grammar takes quadratic time over many pipelines.
_BYTES_PER_READ = 256
_MAX_PASSES = 32


def statements(source: bytes) -> tuple[list[Node], bool]:
    """The statements before the first syntax error, and whether those are all.

    The tree is of a mended copy with the same offsets, so a node's text must be taken from the source.
    """
    if len(source) > _MAX_BYTES or source.count(b"|") > _MAX_PIPES:
        return [], False
    # The grammar joins a line that begins with a backslash to the one before it.
    mended = bytearray(_ESCAPE_AT_LINE_START.sub(b"__", source))
    for _ in range(_MAX_ATTEMPTS):
        root = _tree(bytes(mended))
        if root is None:
            break
        # It can do the same with the line after a pipeline of three commands.
        overlooked = list(_overlooked_line_ends(root, mended)) if b"|" in source and b"\n" in source else []
        if not overlooked:
            return (_before_error(root, source), False) if root.has_error else (root.children, True)
        for start, end in overlooked:
            mended[start:end] = b";".ljust(end - start)
    return [], False


def _tree(source: bytes) -> Node | None:
    """The syntax tree, or None if the grammar keeps reading the text again, which takes quadratic time."""
    reads_left = _MAX_PASSES * (len(source) // _BYTES_PER_READ + 64)

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _BYTES_PER_READ] if reads_left > 0 else b""

    root = Parser(_bash()).parse(read).root_node
    return root if reads_left > 0 else None


def _overlooked_line_ends(root: Node, source: bytearray) -> Iterator[tuple[int, int]]:
    """The gaps between the parts of one command that have a line's end in them."""
    pending = [root]
    while pending:
        node = pending.pop()
        children = [child for child in node.children if child.type != "comment"]
        pending.extend(child for child in children if child.child_count)
        if node.type in _ON_ONE_LINE:
            for before, after in pairwise(children):
                if _LINE_END.search(source, before.end_byte, after.start_byte):
                    yield before.end_byte, after.start_byte


def _before_error(root: Node, source: bytes) -> list[Node]:
    """After an error, the grammar may take quoted text for commands."""
    if root.is_error:
        return []
    sound = list(takewhile(lambda node: not node.has_error, root.children))
    # The last may be the beginning of the statement that has the error.
    if sound and sound[-1].is_named and len(sound) < root.child_count:
        gap = source[sound[-1].end_byte : root.children[len(sound)].start_byte]
        return sound if b"\n" in gap else sound[:-1]
    return sound


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())
