"""Flattens a syntax tree's lists and pipelines into the order in which they were written.

The grammar nests a list once for each `&&`, hangs a last command's redirections on the whole list, and
puts what follows a here-document's marker inside that redirection. Written order undoes all three.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
PIPES = ("|", "|&")
_OPERATORS = frozenset({"&&", "||", ";", "&", *PIPES})
_SEQUENCES = frozenset({"list", "pipeline", "negated_command", "redirected_statement", "do_group"})


@dataclass(slots=True)
class Step:
    """A command or a compound statement, with its redirections and the operators around it."""

    node: Node | None
    before: str
    after: str = ";"
    redirects: list[Node] = field(default_factory=list)


def steps(nodes: Iterable[Node]) -> Iterator[Step]:
    pending, step, operator = list(nodes)[::-1], None, ";"
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _OPERATORS:
            operator = kind
            if step:
                step.after = kind
        elif kind in REDIRECTS:
            step = step or Step(None, operator)  # `$(<file)` has no command.
            step.redirects.append(node)
            pending.extend(reversed(_rest_of_line(node)))
        elif node.is_named and kind != "comment":
            if kind in _SEQUENCES:
                pending.extend(reversed(children := node.children))
                if not children or children[0].type not in REDIRECTS:
                    continue
            if step:
                yield step
            step, operator = Step(None if kind in _SEQUENCES else node, operator), ";"
    if step:
        yield step


def _rest_of_line(redirect: Node) -> list[Node]:
    if redirect.type != "heredoc_redirect":
        return []
    return [
        child
        for index, child in enumerate(redirect.children)
        if not child.type.startswith(("heredoc_", "<<"))
        and redirect.field_name_for_child(index) not in ("argument", "descriptor")
    ]
