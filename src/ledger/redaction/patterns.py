"""What secrets look like.

Every pattern takes linear time: a repetition is bounded, or stops where another match could begin, or
is followed by nothing that can fail.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property


@dataclass(frozen=True)
class SecretPattern:
    name: str
    keywords: tuple[str, ...]
    """In lower case. The pattern is tried only where one of them begins."""
    pattern: str
    """The secret is the group of that name, if there is one, and otherwise the whole match."""
    is_secret: Callable[[str], bool] = bool
    anywhere: bool = False
    """A keyword has the whole text searched instead."""

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        """Compiled at first use, since a hook needs few of them and the agent waits."""
        return re.compile(self.pattern)

    def may_begin(self, text: str, at: int) -> bool:
        return self.anywhere or self._expression.match(text, at) is not None

    def spans(self, text: str, clues_at: Iterable[int]) -> Iterator[tuple[int, int]]:
        group = self._expression.groupindex.get("secret", 0)
        for match in self._expression.finditer(text) if self.anywhere else self._matches(text, clues_at):
            if match[group] and self.is_secret(match[group]):
                yield match.span(group)

    def _matches(self, text: str, starts: Iterable[int]) -> Iterator[re.Match[str]]:
        done = 0
        for start in sorted(starts):
            if start >= done and (match := self._expression.match(text, start)):
                done = match.end()
                yield match


_PLACEHOLDER = (
    r"(?s)\$[A-Za-z_]+\d?|\$\d|\$[({].*|\{.*\}|<.*>?|\[.*\]|%\w+%|(%(\(\w+\))?s\W?)++|[\W_xX]*+"
    r"|[~.]*+/[a-z0-9_./-]*+|(?i:true|false|none|null|string|password|required|optional)"
)


def _is_literal(value: str) -> bool:
    """As opposed to a variable, a template, a path or a row of stars."""
    return not re.fullmatch(_PLACEHOLDER, value)


def _is_random(value: str) -> bool:
    """As opposed to words. A token may also be a parser's, and a secret a plot's."""
    is_one_word = len(value) >= 8 and not re.search(r"\s", value)
    return is_one_word and bool(re.search(r"\d|[A-Za-z]{20}", value)) and _is_literal(value)


# In JSON text and in URLs, the escape of a separator ends in a letter or a digit.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _token(name: str, keywords: str, pattern: str) -> SecretPattern:
    return SecretPattern(name, tuple(keywords.split()), f"(?a){_START}(?:{pattern})")


_BASE64 = "[A-Za-z0-9+/=]"
# What stands between a key's lines: real or escaped line ends, quotes, line numbers.
_GAP = r"(?:[^A-Za-z]|(?<=\\)[nrt])"
_PEM_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+"
_KEY_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINES = rf"{_BASE64}{{16,}}+(?:{_GAP}{{1,24}}?{_BASE64}{{16,}}+)*+"
_KEY_END = rf"(?s:.{{0,80}}?)-----END {_KEY_LABEL}"
_KEY_CUT = rf"(?:\r?\n|\\{{1,4}}n){_BASE64}{{1,15}}+(?! \w)"
_KEY_BEGUN = (
    rf"-----BEGIN {_KEY_LABEL}(?:{_GAP}|{_PEM_HEADER}){{0,40}}?{_KEY_LINES}(?:{_KEY_END}|{_KEY_CUT})?"
)
# The second branch consumes lines that lead to no end, so that they are read only once.
_KEY_ENDED = rf"(?<!{_BASE64})(?:(?P<secret>{_KEY_LINES}{_KEY_END})|{_KEY_LINES})"

_QUOTE = r"""\\{0,3}["']"""
_IS = rf"(?:{_QUOTE}\]?)?(?:: \w{{1,12}}(?= =))?[ \t]{{0,40}}+(?::=|=>|=(?!=)|:(?!:))[ \t]{{0,40}}+"
# A quote before a space or a bracket closes a string, as in input("Password: ").
_QUOTED = r"(?![\s),;+\]}])(?:(?!(?P=quote))(?:\\.|.))++"
_BARE_CHARACTER = r"""[^\s"'`,;&\\]"""
_EXPRESSION = r"[a-z_]\w*+(?:(?:\.|::|->)[a-z_]\w*+){0,8}+[(\[<]|[a-z_]++\.[a-z_]|[(\[{]"
_WORD = rf"[a-z_*-]++[)\]}}>:.?!]*+(?!{_BARE_CHARACTER})"
# After NAME= in a shell, even a plain word is a value.
_BARE = rf"(?!{_EXPRESSION})(?:(?-i:(?<=[A-Z]=))|(?!{_WORD})){_BARE_CHARACTER}{{4,}}+"
_VALUE = rf"(?P<quote>{_QUOTE})?(?P<secret>(?(quote){_QUOTED}|{_BARE}))"

_PASSWORD = "pass(?:word|wd|phrase)|_pass|_pwd"
_KEY_KINDS = ("api", "access", "account", "private", "secret", "signing", "encryption")
_KEY_NAMES = (
    *(f"{kind}{joint}key" for kind in _KEY_KINDS for joint in ("", "_", "-")),
    "clientsecret",
    "client_secret",
    "client-secret",
)
_TOKEN = "secret|(?<!page)(?<!page_)token"

NAMED = (
    SecretPattern("password", ("pass", "_pass", "_pwd"), _PASSWORD, _is_literal),
    SecretPattern("key", _KEY_NAMES, "|".join(_KEY_NAMES), _is_literal),
    SecretPattern("token", ("token", "secret"), _TOKEN, _is_random),
)
"""Here the pattern is how a name ends, and the secret is the value that has the name."""

MEMBERS = (
    *NAMED,
    SecretPattern(
        "authorization", (), "^(?:proxy-)?authorization", lambda value: _is_random(value.split(" ", 1)[-1])
    ),
    SecretPattern("cookie", (), "^(?:set-)?cookie", lambda value: "=" in value),
)
"""The same for the keys of a JSON object."""

# Of two shapes that begin at one place, the earlier gives the marker its name.
SHAPES = (
    SecretPattern("private-key", ("-----begin ",), _KEY_BEGUN),
    SecretPattern("private-key", ("private key-----", "private key block-----"), _KEY_ENDED, anywhere=True),
    _token("private-key", "private+key+", r"PRIVATE\+KEY\+[^\s+]{1,200}+\+[0-9a-f]{8}\+[\w+/]{44}"),
    _token("private-key", "age-secret", r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    _token("aws-key", "akia asia", r"A[KS]IA[0-9A-Z]{16}(?![0-9A-Za-z])"),
    _token(
        "github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[^\W_]{30,}|github_pat_\w{22,}"
    ),
    _token("ledger-token", "ldg_", r"ldg_[0-9a-f]{64}"),
    _token("gitlab-token", "glpat-", r"glpat-[\w-]{20,}"),
    _token("api-key", "sk-", r"sk-(?:ant|proj)-[\w-]{20,}|(?<![_-])sk-[\w-]{0,20}?[^\W_]{20}[\w-]*"),
    _token("api-key", "gsk_ xai-", r"(?<![_-])(?:gsk_|xai-)[^\W_]{40,}"),
    _token("google-key", "aiza ya29. gocspx-", r"AIza[\w-]{35}|(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    _token("slack-token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[\w-]{10,}"),
    _token("slack-token", "hooks.slack", r"hooks\.slack\.com/services/(?P<secret>[\w/]{30,})"),
    _token("stripe-key", "sk_ rk_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[^\W_]{16,}"),
    _token("hugging-face-token", "hf_", r"(?<![_-])hf_[^\W_]{30,}"),
    _token("registry-token", "npm_ pypi-", r"npm_[^\W_]{36,}|pypi-AgE[\w-]{40,}"),
    _token("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+(?:\.[\w-]*)?"),
    SecretPattern(
        "password",
        ("://",),
        r"""://[^\s/:"']{0,256}+:(?!\d+[?#,])(?P<secret>[^\s/"']{1,256})@""",
        _is_literal,
    ),
    SecretPattern("token", ("://",), r"://(?P<secret>[\w-]{20,}+)@", _is_random),
    SecretPattern(
        "password",
        ("curl ",),
        r""" (?:-u|--user) ["']?[\w.@-]{1,80}+:(?P<secret>[^\s"'\\]+)""",
        _is_literal,
        anywhere=True,
    ),
    SecretPattern(
        "password",
        ("password=",),
        r"""(?i)(?:(?<=[?&;])|(?<=--))password=(?P<secret>[^\s"'`&;\\]+)""",
        _is_literal,
    ),
    SecretPattern("password", ("--password ",), rf"(?i)--password {_VALUE}", _is_literal),
    SecretPattern(
        "token",
        ("key=", "sig=", "signature=", "auth=", "code=", "token="),
        r"(?ai)[?&](?:key|sig|auth|code|[\w-]{0,20}(?:signature|token))=(?P<secret>[\w%.~+/=-]{16,})",
        _is_random,
        anywhere=True,
    ),
    SecretPattern(
        "authorization",
        ("authorization",),
        rf"(?ai)authorization{_IS}(?:{_QUOTE})?(?:\w{{1,10}} )?(?!{_EXPRESSION})"
        r"(?P<secret>(?![A-Z]?(?-i:[a-z_-]++)(?![\w=+/]))[\w.~+/=-]{8,})",
    ),
    SecretPattern("authorization", ("bearer ",), r"(?ai)bearer (?P<secret>[\w.~+/=-]{16,})", _is_random),
    SecretPattern(
        "cookie",
        ("cookie",),
        rf"""(?i)cookie(?:{_QUOTE})?: ?(?:{_QUOTE})?(?P<secret>[\w.-]{{1,80}}+=[^\r\n"'`\\]{{8,}})""",
    ),
    *(replace(shape, pattern=f"(?ai)(?:{shape.pattern}){_IS}{_VALUE}") for shape in NAMED),
)
