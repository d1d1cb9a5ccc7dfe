"""Tells who speaks in the `user` messages of Gemini CLI, and takes the runtime's wrapping off."""

import re
from itertools import filterfalse
from typing import Any

from ledger.entry_fields import Author
from ledger.sources.records import Record

# A human may quote any of these, so a text must have the whole form and nothing after it.
_RUNTIMES_OWN = re.compile(
    r"<(session|hook)_context>.*</\1_context>"
    r"|\[System: You [^\n]*\]"
    r"|System: Please continue\."
    r"|System: Potential loop detected\. Details: .*"
    r"|Background execution update:\n<background_output>\n.*"
    r"|Here is (a summary of changes in )?the user's editor context[^\n]*\n```json\n.*```"
    r"|User has manually exited Plan Mode\. Switching to [^\n]*",
    re.DOTALL,
)
_CONTINUE = "Please continue."
_STEERING = re.compile(
    r"(User steering update|User hints):\n<user_input>\n(.*)\n</user_input>\s*(Internal instruction:|\Z)",
    re.DOTALL,
)
_SHELL_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced", re.DOTALL
)
_ATTACHED_FILES = "\n--- Content from referenced files ---"


def parts_of(content: object) -> list[Record]:
    """The parts of a message. Its content is one part or a list of them, and text may be a bare string."""
    parts: list[Any] = content if isinstance(content, list) else [content] if content else []
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def texts_of(content: object) -> list[str]:
    return [part["text"] for part in parts_of(content) if part.get("text") and not part.get("thought")]


def steering_in(content: object) -> list[str]:
    """What the human typed while the agent worked. A child gets it as a list, one message a line."""
    found = filter(None, map(_STEERING.match, texts_of(content)))
    return [re.sub(r"(?m)^- ", "", each[2]) if each[1] == "User hints" else each[2] for each in found]


def wording_of(message: Record) -> tuple[str, str]:
    """How a prompt begins as it was typed, and as it was sent."""
    sent = next(iter(texts_of(message["content"])), "")
    return next(iter(texts_of(message.get("displayContent"))), sent), sent


def prompt_in(message: Record, before: tuple[str, str]) -> tuple[str | None, Author | None] | None:
    """The words of a message without tool results, and their author. None if they are the runtime's.

    When Gemini CLI or a hook makes the model go on, `displayContent` repeats the prompt `before`.
    """
    typed, sent = wording_of(message)
    is_prompted = sent == _CONTINUE or (typed == before[0] and sent not in before)
    content = message["content"]
    if not (is_prompted or _is_runtimes_own(sent)):
        content = message.get("displayContent") or content
    texts = filterfalse(_is_runtimes_own, texts_of(content))
    text = "\n".join(steering_in(content)) or "".join(texts).partition(_ATTACHED_FILES)[0].rstrip("\n")
    if command := _SHELL_COMMAND.match(text):
        return f"! {command[1]}", "human"
    if text:
        return text, None if is_prompted else "human"
    return (None, "human") if any("text" not in part for part in parts_of(content)) else None


def _is_runtimes_own(text: str) -> bool:
    return bool(_RUNTIMES_OWN.fullmatch(text.strip()))
