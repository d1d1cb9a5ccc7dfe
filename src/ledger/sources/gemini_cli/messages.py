"""Tells who speaks in the `user` messages of Gemini CLI, and takes the runtime's wrapping off."""

import re
from typing import Any

from ledger.entry_fields import Author
from ledger.sources.records import Record

_RUNTIMES_OWN = (
    "<session_context>",
    "<hook_context>",
    "[System: ",
    "System: Please continue.",
    "System: Potential loop detected.",
    "Background execution update:\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
)
_CONTINUE = "Please continue."
_STEERING = re.compile(r"(User steering update|User hints):\n<user_input>\n(.*)\n</user_input>", re.DOTALL)
_SHELL_COMMAND = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```\n", re.DOTALL)
_ATTACHED_FILES = "--- Content from referenced files ---"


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


def prompt_in(message: Record) -> tuple[str | None, Author | None] | None:
    """The words of a message without tool results, and their author. None if they are the runtime's."""
    content = message.get("displayContent") or message["content"]
    texts = [text for text in texts_of(content) if not text.startswith(_RUNTIMES_OWN)]
    text = "\n".join(steering_in(content)) or "".join(texts).partition(_ATTACHED_FILES)[0].rstrip("\n")
    if command := _SHELL_COMMAND.match(text):
        return f"! {command[1]}", "human"
    if text:  # Gemini CLI prompts a model that stops early with words that a human may type too.
        return text, None if text == _CONTINUE else "human"
    return (None, "human") if any("text" not in part for part in parts_of(content)) else None
