"""Formats instructions, calls, contexts and authorities as text. "Unknown" always differs from "none"."""

from collections.abc import Iterator
from functools import partial

from ledger.chain.model import Call
from ledger.events import Authority, Context
from ledger.render.phrases import YES_NO, as_text
from ledger.render.text import UNREADABLE, counted

from ..terminal import BRIEF_LENGTH, Page

_POSITIONS_SHOWN = 6


def instructions(page: Page, text: str | None, state: str | None, length: int = BRIEF_LENGTH) -> str:
    return UNREADABLE[state] if text is None else f'"{page.brief(text, length)}"'


def outcome_style(outcome: str) -> str:
    return {"ok": "dim", "denied": "bold red", "error": "red"}.get(outcome, "yellow")


def returned(page: Page, call: Call, *, indent: int) -> None:
    """Add the rows for what a call returned."""
    row = partial(page.row, indent=indent, label_width=8)
    if call.error is not None:
        row("error", call.error, call.returned_position)
    if call.output is not None:
        row("output", as_text(call.output), call.returned_position)
    elif call.withheld and call.returned_position is not None and not call.output_evidence:
        row("output", UNREADABLE["not_captured"], call.returned_position)
    if call.output_evidence:
        row("kept as", call.output_evidence.digest)


def context(chosen: Context) -> Iterator[str]:
    yield "unknown" if chosen.choice == "unknown" else f"{chosen.choice} ({chosen.basis})"
    yield (
        f"conversation copied: {YES_NO[chosen.conversation_copied]};"
        f" files shared: {YES_NO[chosen.files_shared]};"
        f" credentials inherited: {YES_NO[chosen.credentials_inherited]}"
    )
    if chosen.documents:
        yield f"documents: {', '.join(chosen.documents)}"


def authority(boundary: Authority) -> str:
    if boundary.basis == "unknown":
        return "unknown"
    by_permission: dict[str, list[str]] = {}
    for tool, permission in (boundary.permissions or {}).items():
        by_permission.setdefault(permission, []).append(tool)
    lists = {
        "tools": boundary.tools,
        "denied": boundary.denied_tools or None,
        **by_permission,
        "effects": boundary.effects,
        "reads": boundary.read_paths,
        "writes": boundary.write_paths,
    }
    parts = [f"{name}: {', '.join(items) or 'none'}" for name, items in lists.items() if items is not None]
    if boundary.connectors is not None:
        parts.append(f"connectors: {YES_NO[boundary.connectors]}")
    parts = parts or ["no limits stated"]
    if boundary.label:
        parts.append(f'labelled "{boundary.label}", which enforces nothing')
    return "; ".join(parts)


def spans(numbers: list[int]) -> str:
    """Ascending numbers as `1-3, 7`."""
    every = set(numbers)
    firsts, lasts = ([n for n in numbers if n + step not in every] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def positions(page: Page, numbers: list[int]) -> str:
    shown = numbers if page.full or len(numbers) <= _POSITIONS_SHOWN + 1 else numbers[:_POSITIONS_SHOWN]
    rest = len(numbers) - len(shown)
    return " ".join(f"#{number}" for number in shown) + f" and {rest:,} more" * bool(rest)


def unplaced(writes: int) -> str:
    return f"The log does not say which file {counted(writes, 'write')} went to."
