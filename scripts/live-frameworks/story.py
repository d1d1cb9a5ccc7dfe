"""The story that every program plays: a review runs in the background, and answers after a change.

A program takes the human's turns as its arguments. Each agent asks for the model of its own name.
"""

from typing import NamedTuple


class Call(NamedTuple):
    """A tool call that the model asks for, and what the program's tool returns."""

    tool: str
    arguments: object
    output: str = ""


TURNS = ["The input is comma-separated. Get the parser reviewed.", "Change: it is semicolon-separated."]
BRIEF = "Check the comma handling."
REVIEW = "The parser handles commas."
COLLECT = Call("collect_review", {}, REVIEW)

SCRIPT: dict[str, list[Call | str]] = {
    "lead": [
        Call("start_review", {"brief": BRIEF}, "started"),
        "The review is running.",
        COLLECT,
        "The review found nothing.",
    ],
    "reviewer": [Call("read_file", {"path": "parser.py"}, "line.split(',')"), REVIEW],
}
# Input and output, for each call of the model.
TOKENS = {"lead": (100, 10), "reviewer": (7, 3)}
