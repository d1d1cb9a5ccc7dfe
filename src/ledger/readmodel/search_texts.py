"""The texts that `search` looks in, stored compressed and in the form in which they are compared.

Tool outputs are most of them, and no other read needs those. So a family's texts are stored when it is
first searched, and dropped when it changes.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from ledger.chain.entry import restored_output
from ledger.entry_fields import time_in, to_microseconds
from ledger.readmodel.database import Database, packer, unpacker
from ledger.readmodel.passages import BETWEEN_ENTRIES, BETWEEN_TEXTS, call_texts, folded, values_in
from ledger.store import Record, Snapshot
from ledger.store.position import LogPosition
from ledger.store.retractions import standing

Where = Literal["instructions", "definition", "call", "output", "answer"]
WHERE: dict[str, Where] = {
    "task.revised": "instructions",
    "task.described": "definition",
    "tool.called": "call",
    "tool.returned": "output",
    "result.returned": "answer",
}

_PIECE_BYTES = 4 * 1024 * 1024
_FAMILIES_AT_ONCE = 64
# As `cat -n` and the runtimes' tools for reading files put them before each line.
_LINE_NUMBER = re.compile(r"\n(?: *\d+→|(?=[ \d]{6}\t) +\d+\t)")
_DOUBLE_QUOTES = '"`\u201c\u201d\u201e\u201f\u00ab\u00bb\u2039\u203a'
_SINGLE_QUOTES = "\u2018\u2019\u201a\u201b"
_NO_APOSTROPHE = re.compile(r"'(?:(?<!\w')|(?!\w))")
_UNSTORED = """
    SELECT DISTINCT top FROM scope JOIN tasks USING (task) WHERE top NOT IN (SELECT top FROM search_texts)
"""


class Match(NamedTuple):
    """An entry that has a phrase. Its time is in microseconds."""

    task: str
    position: int
    time: int | None
    where: Where


def comparable(text: str) -> str:
    """The text in one case and on one line, without quotation marks, and with straight apostrophes."""
    return " ".join(_unquoted(_without_line_numbers(text)).split())


def as_phrase(typed: str) -> str:
    """What to look for. A space at either end counts only within quotation marks, as in `" rm "`."""
    text = _unquoted(_without_line_numbers(typed).strip())
    words = " ".join(text.split())
    return words and " " * text[0].isspace() + words + " " * text[-1].isspace()


def texts_of(log: Snapshot, record: Record) -> list[str]:
    """The texts of an entry of one of the kinds in `WHERE`, in the order in which they stand."""
    content = record.content
    values: list[Any]
    match WHERE[record.kind]:
        case "instructions":
            values = [record.instructions]
        case "definition":
            values = [content.get("definition", {}).get(name) for name in ("instructions", "description")]
        case "call":
            return [*call_texts(record), record.entry["tool"]]
        case "output":
            values = [content.get("error"), _without_block_types(restored_output(log, record))]
        case "answer":
            values = [content.get("text"), _without_sizes(content.get("envelope", {}))]
    return list(values_in(values))


def matches(model: Database, phrase: str) -> Iterator[Match]:
    """The entries that have a phrase from `as_phrase`, in the tasks of the table `scope`."""
    store_texts(model, model.column(_UNSTORED))
    needle, unpack = phrase.encode(), unpacker()
    query = "SELECT task, texts, places FROM search_texts WHERE task IN (SELECT task FROM scope)"
    for task, packed, places in model.connection.execute(query):
        if needle in (texts := unpack(packed)):
            entries = zip(texts.split(BETWEEN_ENTRIES), json.loads(unpack(places)), strict=True)
            yield from (Match(task, *place) for text, place in entries if needle in text)


def literal_matches(model: Database, marks: str) -> Iterator[Match]:
    """The entries that have these quotation marks. The stored texts lack them, so this reads the log."""
    needle = marks.encode()
    for task in model.column("SELECT task FROM scope"):
        with model.log.snapshot() as log:
            entries = _entries(log, standing(list(log.of_task(task))), folded)
            found = [
                Match(task, position, time, where)
                for text, (position, time, where) in entries
                if needle in text
            ]
        yield from found


def store_texts(model: Database, tops: list[str]) -> None:
    """Store the texts of these families, whose chains must be stored already."""
    for start in range(0, len(tops), _FAMILIES_AT_ONCE):
        with model.unconfined(), model.transaction():
            for top in tops[start : start + _FAMILIES_AT_ONCE]:
                tasks = model.column("SELECT task FROM parts WHERE top = ? ORDER BY task", top)
                with model.log.snapshot() as log:
                    model.note(LogPosition.end_of(log))
                    model.insert("search_texts", (row | {"top": top} for row in _rows(log, tasks)))


def _rows(log: Snapshot, tasks: list[str]) -> Iterator[dict[str, Any]]:
    """At least one row for each task of a family, so that one without texts counts as stored."""
    pack = packer()
    for task in tasks:
        entries = _entries(log, standing(list(log.of_task(task))))
        for number, piece in enumerate(_pieces(entries)):
            texts = BETWEEN_ENTRIES.join(text for text, _ in piece)
            places = json.dumps([place for _, place in piece]).encode()
            yield {"task": task, "piece": number, "texts": pack(texts), "places": pack(places)}


_Entry = tuple[bytes, tuple[int, int | None, Where]]


def _entries(
    log: Snapshot, records: list[Record], form: Callable[[str], str] = comparable
) -> Iterator[_Entry]:
    """Each record's texts with its place. It empties the list as it goes, which frees their content."""
    kept = {
        each.content.get("evidence", {}).get("digest") for each in records if each.kind == "evidence.kept"
    }
    definitions = set[bytes]()
    records.reverse()
    while records:
        record = records.pop()
        if not (where := WHERE.get(record.kind)) or _cites_foreign_output(record, kept):
            continue
        texts = BETWEEN_TEXTS.join(f" {form(text)} ".encode() for text in texts_of(log, record))
        if not texts or (where == "definition" and texts in definitions):
            continue
        if where == "definition":
            definitions.add(texts)
        yield texts, (record.position, to_microseconds(time_in(record.entry)), where)


def _cites_foreign_output(record: Record, kept: set[str]) -> bool:
    """Whether its output is evidence that its task did not keep. That can come with the task unchanged."""
    cited = record.content.get("output_evidence")
    return bool(cited and cited["digest"] not in kept and "output" not in record.content)


def _pieces(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    """The entries in pieces, so that a search never unpacks a whole long session at once."""
    piece: list[_Entry] = []
    size = 0
    for entry in entries:
        if size >= _PIECE_BYTES:
            yield piece
            piece, size = [], 0
        piece.append(entry)
        size += len(entry[0])
    yield piece


def _without_line_numbers(text: str) -> str:
    return _LINE_NUMBER.sub("\n", f"\n{text}")


def _unquoted(text: str) -> str:
    text = folded(text)
    for mark in _DOUBLE_QUOTES:
        text = text.replace(mark, "")
    for mark in _SINGLE_QUOTES:
        text = text.replace(mark, "'")
    return _NO_APOSTROPHE.sub("", text)


def _without_block_types(output: Any) -> Any:
    """An output without the label of its blocks of text, or "text" would be found in each."""
    if not isinstance(output, list):
        return output
    is_text = (isinstance(block, dict) and block.get("type") == "text" for block in output)
    return [block | {"type": None} if plain else block for block, plain in zip(output, is_text, strict=True)]


def _without_sizes(envelope: dict[str, Any]) -> dict[str, Any]:
    return envelope | {"evidence": [cited | {"size": None} for cited in envelope.get("evidence", ())]}
