"""Tests that tell a secret from a placeholder, code or prose. The pattern files name them."""

import re
from collections.abc import Callable

Check = Callable[[str], bool]

_PLACEHOLDER = re.compile(
    r"""
    # A variable, or its name
      \$[A-Za-z_]+\d? | \$[A-Z_][A-Z\d_]* | \$\d | \$[({].* | \$env:.* | %\w+%
    | [A-Z_]*_(KEY|TOKEN|SECRET|PASSWORD) | (?i:(api|access|private|secret|client)_?(key|secret))
    # A template
    | [#]?\{.*\} | \{\{.* | <.*> | <\D* | \[.*\] | (%(\(\w+\))?[sqvd]\W?)++ | :[a-z_]+
    | [\w -]{0,20}\$?\{[A-Za-z_][\w.]*\}
    # Something that stands for a value
    | [\W_xX]*+ | [\w -]{0,20}(\.\.\.|…) | (?i:your[_ -][a-z_ -]*)
    | (?i:true|false|yes|no|none|null|nil|undefined|string\??|password|required|optional|redacted)
    # A path
    | [~.]*+/[a-z0-9_./-]*+ | (~|\.\.?|/Users|/home|/tmp|/var|/private|[A-Z]:)[/\\].*
    # A label or a message
    | (?=.*\ )(?!.*\d)(?i:.*\b(password|passphrase|key)\b.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(r"[A-Za-z_$@*&./-][\w$./:*>-]{0,200}", re.ASCII)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CAMEL_WORDS = re.compile(r"[A-Z](?:(?<=[AEIOU])|[b-df-hj-np-tv-xz]{0,2}[aeiouy])[a-z]{1,9}|_")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{6}|(.)\1\1|q[^ul]")
_NUMBERS = re.compile(r"\d+")
_HEX = re.compile(r"[0-9a-f-]{12,}|[0-9A-F-]{12,}")
# The beginning of a call, an index or a generic type, or a bracket that opens the value.
_EXPRESSION = re.compile(r"[!&*]?(?P<head>[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[\w$]++)*+)[!.]?[(\[<{]|[(\[{]")
_CODE = re.compile(
    r"""
      [A-Za-z_$]+\d?(\??\.[A-Za-z_$]+\d?)+                       # An attribute
    | [\w.]+(Key|Token|Secret|Password|Hash|Str|String)(V\d)?    # A type or a variable
    | [a-z\d_-]+[_-](key|token|secret|password) | [A-Za-z]+25519  # A stored secret's name, or a curve
    | \d{4}-\d\d-\d\d\S* | v?\d+\.\d+\.\d\S*                     # A time or a version
    | (Test|Benchmark)[A-Z_]\S*                                  # A test that passed
    | -?0x[0-9a-fA-F]{1,16} | \w+://.*                           # A small number, or an address
    """,
    re.VERBOSE,
)
_MINIFIED = re.compile(r"[a-z]\.[a-zA-Z]{1,30}+[(=\[]|[)}][,;]|&&|\|\||,[A-Za-z]{1,30}+:|^null\b")
_ENCODED = re.compile(r"[\w+/=.~:|!@#$%^&*-]{12,}", re.ASCII)
# Help texts and prose: `--password PASSWORD`, "the --password option".
_AFTER_AN_OPTION = re.compile(
    r"([A-Z_]*(KEY|TOKEN|SECRET|PASS|PASSWORD|PWD|TEXT|VALUE|STRING)"
    r"|(option|flag|argument|parameter|switch|value)s?"
    r"|and|or|to|is|are|was|for|if|in|on|with|when|as|the|instead|can|must|will|should)\W*"
)
_CLOSING = ")]}>:.?!*,;"


def _is_name(value: str) -> bool:
    """Whether a value is made of words, like `OAuth2Token`, `LEFT_PAREN_1` or `settings.api_key`."""
    if not _NAME.fullmatch(value) or _HEX.fullmatch(value):
        return False
    words = _WORDS.findall(value)
    letters = "".join(words).lower()
    if len(value) < 8:
        return bool(words)
    if len(_CAMEL_WORDS.sub("", value)) <= len(value) // 8:
        return True
    separators = sum(map(value.count, "_.-/"))
    return (
        len(letters) + separators >= 3.3 * len(words) > 0
        and len(_NUMBERS.findall(value)) <= max(1, (len(words) + 1) // 3)
        and sum(map(letters.count, "aeiouy")) >= 0.2 * len(letters) - separators
        and not any(_UNSPEAKABLE.search(word.lower()) for word in words)
    )


def _is_expression(value: str) -> bool:
    found = _EXPRESSION.match(value)
    if not found:
        return False
    head, inside = found["head"], value[found.end() :]
    if len(inside) >= 8 and inside.isalnum() and not _is_name(inside):
        return False
    return not head or _is_name(head) or "." in head or not inside or bool(re.search(r"\.\w+\(|\)$", inside))


def is_literal(value: str) -> bool:
    """Whether a value is more than a variable, a template, a path, a label or a row of stars."""
    return not _PLACEHOLDER.fullmatch(value.replace("\\/", "/"))


def is_shell_word(value: str) -> bool:
    """Whether what follows `NAME=` is no code, as it is in `f(API_KEY=settings.API_KEY)`."""
    is_attribute = re.fullmatch(r"(?i)\w+(\.\w+)*\.\w*(key|token|secret|password)\)*", value)
    return not (is_attribute or _is_expression(value))


def _is_random(value: str) -> bool:
    """Whether a value is one long word with a digit. "token" and "secret" often precede plain words."""
    if len(value) < 8 or re.search(r"\s|\][+*]|^https?://", value) or not is_literal(value):
        return False
    if _is_name(value):
        return bool(_NUMBERS.search(value)) and not re.fullmatch(r"[A-Z]+(_[A-Z]+)+_?\d{1,2}", value)
    return bool(re.search(r"\d", value)) or len(value) >= 16


def _is_unlike_a_name(value: str) -> bool:
    return _is_random(value) and not _is_name(value)


def _is_generated(value: str) -> bool:
    """Whether a value looks like random bytes in some encoding. It decides where the name says little."""
    if not _ENCODED.fullmatch(value) or _CODE.fullmatch(value) or not _is_unlike_a_name(value):
        return False
    if _HEX.fullmatch(value) or len(re.findall("[a-z0-9][A-Z]", value)) >= 2:
        return not value.isdigit()
    parts = re.split(r"[_.:/-]", value)
    return any(len(part) >= 10 and not part.isdigit() and not _is_name(part) for part in parts)


def _is_unquoted_password(value: str) -> bool:
    """Whether a value that could be code or prose is a password. A word passes only with a digit."""
    word = value.rstrip(_CLOSING)
    if len(value) < 4 or not word or _is_expression(value) or not (is_literal(word) and word.isascii()):
        return False
    if _CODE.fullmatch(word) or _MINIFIED.search(word):
        return False
    if not _is_name(word):
        return True
    is_code = re.search(r"\.|::|->|^[A-Z]+(_[A-Z\d]+)+$", word)
    return bool(_NUMBERS.search(word)) and not is_code


def _is_unquoted_key(value: str) -> bool:
    """Like a password, but a short number at the end of a name does not make it one, as in `key2`."""
    word = value.rstrip(_CLOSING)
    if word.isdigit() and len(word) < 12:  # A size or a count.
        return False
    return _is_unquoted_password(value) and (not _is_name(word) or bool(re.search(r"\d{3}[a-z]*$", word)))


CHECKS: dict[str | None, Check] = {
    None: bool,
    "literal": is_literal,
    "random": _is_random,
    "unlike_a_name": _is_unlike_a_name,
    "generated": _is_generated,
    "generated_not_hex": lambda value: _is_generated(value) and not re.search("[0-9a-f-]{16}", value),
    "unquoted_password": _is_unquoted_password,
    "unquoted_key": _is_unquoted_key,
    "unquoted_token": lambda value: _is_unquoted_key(value) and _is_random(value),
    # `-p3306:3306` and `-u 1000:1000` are ports and ids.
    "login": lambda value: is_literal(value) and not re.fullmatch(r"\d{1,5}|[\d.]+(:\d+)+", value),
    "option": lambda value: not _AFTER_AN_OPTION.fullmatch(value),
    "credentials": lambda value: _is_random(value.split(" ", 1)[-1]),
    "assignment": lambda value: "=" in value,
}
