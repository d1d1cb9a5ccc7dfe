"""A file, some of its lines or a folder, as people name them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ledger.errors import InvalidQuery
from ledger.paths import is_windows

# As editors, compilers, grep and GitHub write them: `:2`, `:2:5`, `:2:text`, `:1-3`, `#L2`, `#L1C2-L3C4`.
_WITH_LINES = re.compile(
    r"(?P<path>.+?)(?::L?|#L)(?P<first>\d{1,18})(?:[:C]\d+)?(?:[-–,]L?(?P<last>\d{1,18})(?:[:C]\d+)?)?(?::.*)?",  # noqa: RUF001
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Location:
    """What `why` is asked about."""

    path: Path
    lines: range | None = None
    is_folder: bool | None = None
    """None if this machine has nothing at the path, and its spelling does not say."""

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> Self:
        """A relative path begins at the folder. A file of exactly this name comes before other readings."""
        lines = None
        if not (text and os.path.lexists(folder / text)):
            text = text.strip()
            if found := _WITH_LINES.fullmatch(text):
                first, last = sorted((int(found["first"]), int(found["last"] or found["first"])))
                text, lines = found["path"], range(first, last + 1)
        if not text or "\0" in text:
            raise InvalidQuery("name a file or a folder")
        if not os.path.lexists(folder / text):
            text = os.path.expanduser(text if is_windows(text) else text.replace("\\", "/"))  # noqa: PTH111
        path = Path(text) if is_windows(text) else folder / text
        is_folder = os.path.isdir(path) if os.path.lexists(path) else text.endswith(("/", "\\")) or None  # noqa: PTH112
        if is_folder and lines:
            raise InvalidQuery(f"{text} is a folder, and has no lines")
        return cls(path, lines, False if lines else is_folder)
