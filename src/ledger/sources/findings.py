"""The findings that the definition checks of all runtimes share."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches

from ledger.sources.checks import Finding

# "Read-only" is a claim only if it describes the agent. In "Fixes read-only mounts" it describes the work.
_READ_ONLY = r"(?<!not[-_ ])(?<!non[-_ ])(?<!not\sa\s)(?<!n't\s)(?<![a-z])read[-_ ]?only(?![a-z])"
_CLAIMS = {
    "name": re.compile(rf"^{_READ_ONLY}|{_READ_ONLY}([-_ ](sub)?agent)?$", re.IGNORECASE),
    "description": re.compile(
        rf"""(^|[.;:(\[\u2013\u2014]|\s-\s) \s* (an?\s+|strictly\s+)? {_READ_ONLY}
        | (,|\band) \s* {_READ_ONLY} \s* ($|[.,;:)])
        | \b(it|you|agent|subagent|and) \s+ (is|are|stays?) \s+ (strictly\s+)? {_READ_ONLY}
            \s* ($|[.,;:)]|and\b)
        | {_READ_ONLY} \s+ (\w+\s+)? ((sub)?agent|assistant|reviewer|explorer|auditor|researcher)\b
        | \b(in|with|has) \s+ {_READ_ONLY} \s+ (mode|access|tools)\b""",
        re.IGNORECASE | re.VERBOSE,
    ),
}


def suggestion_for(word: str, known: Iterable[str], mistaken: Mapping[str, str]) -> str | None:
    """The known word that was probably intended: from a table of common mistakes, else the closest match."""
    by_lower_case = {each.lower(): each for each in known}
    close = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.8)
    return mistaken.get(word) or (by_lower_case[close[0]] if close else None)


def ignored_key(key: str, intended: str | None) -> Finding:
    if intended:
        return Finding("ignored-key", "medium", f"`{key}` is ignored.", f"Write `{intended}`.")
    return Finding("unknown-key", "low", f"`{key}` is not a known setting.", "Remove it.")


def near_misses(
    keys: Iterable[str], known: Collection[str], mistaken: Mapping[str, str]
) -> Iterator[Finding]:
    """A finding for each key that is not known, but resembles one that is."""
    for key in keys:
        if key not in known and (intended := suggestion_for(key, known, mistaken)):
            yield ignored_key(key, intended)


def missing_description(description: object) -> Iterator[Finding]:
    if not (isinstance(description, str) and description.strip()):
        message = "It has no description, by which a parent could choose it."
        yield Finding("missing-description", "high", message, "Add a `description` of when to use it.")


def read_only_claim(name: object, description: object) -> str | None:
    """A sentence that says where the agent claims to be read-only, or None.

    The instructions are not searched: there, "read-only" is as often about something else.
    """
    texts = {"name": name, "description": description}
    said_in = (key for key, text in texts.items() if isinstance(text, str) and _CLAIMS[key].search(text))
    return next((f"Its {key} says read-only" for key in said_in), None)


def not_enforced(claim: str, why: str, remedy: str) -> Finding:
    return Finding("restriction-not-enforced", "high", f"{claim}, but {why}.", remedy)
