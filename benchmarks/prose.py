"""Seeded text like that of code and tool output, which neither compresses nor redacts as random bytes do."""

from random import Random

_WORDS = [
    "the",
    "of",
    "to",
    "and",
    "in",
    "is",
    "for",
    "with",
    "that",
    "this",
    "from",
    "not",
    "if",
    "else",
    "return",
    "def",
    "class",
    "import",
    "self",
    "None",
    "True",
    "value",
    "key",
    "token",
    "parser",
    "line",
    "file",
    "path",
    "error",
    "request",
    "response",
    "test",
    "assert",
    "config",
    "user",
    "name",
    "id",
    "data",
    "result",
    "await",
    "async",
    "items",
    "list",
    "dict",
    "str",
    "int",
    "len",
    "open",
    "read",
    "write",
    "commit",
    "branch",
    "src/app/models.py",
    "tests/test_api.py",
    "=",
    "==",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    ".",
    "->",
    "#",
    "0",
    "1",
    "2",
    "404",
    "https://docs.example.com/guide",
]


class Prose:
    def __init__(self, random: Random) -> None:
        self._random = random
        words = random.choices(_WORDS, k=300_000)
        words[::9] = [f"{random.getrandbits(24):x}\n" for _ in words[::9]]
        self._stock = " ".join(words)

    def __call__(self, length: int) -> str:
        start = self._random.randrange(len(self._stock) - length)
        return self._stock[start : start + length]
