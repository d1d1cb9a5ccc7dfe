"""The user's settings: `settings.toml` in the ledger's folder."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from ledger.config.files import parse_toml
from ledger.config.unattended import Retention, Timestamps, Webhook, Witness
from ledger.events.fields import Model
from ledger.files import read_text
from ledger.paths import is_windows, windows_key
from ledger.redaction.filter import ContentFilter
from ledger.redaction.redactor import Redactor

_MAX_WITNESSES = 14  # With the ledger's and a timestamp, the 16 signatures that every verifier must accept.


def _as_pattern(folder: str) -> str:
    expanded = os.path.expanduser(folder.strip())  # noqa: PTH111 (Path would raise on an unknown user.)
    if is_windows(expanded):
        return expanded
    if not expanded.startswith(("/", "*")):
        raise ValueError(f"{folder!r} should begin with /, ~ or *, or with a Windows drive or share")
    return os.path.normpath(expanded)


_Folders = tuple[Annotated[str, AfterValidator(_as_pattern)], ...]


class Projects(Model):
    """The `[projects]` section: which projects' logs are imported."""

    include: _Folders = ()
    exclude: _Folders = ()

    def admits(self, project: str | None) -> bool:
        """Whether a project's logs may be imported. With any filter set, an unknown project may not."""
        if project is None:
            return not (self.include or self.exclude)
        return (not self.include or _covers(self.include, project)) and not _covers(self.exclude, project)


def _covers(patterns: tuple[str, ...], project: str) -> bool:
    """Whether a pattern names the project or a folder above it."""
    if is_windows(project):
        path, variants = PurePosixPath(windows_key(project)), set(map(windows_key, patterns))
    else:
        # Runtimes log the real path, while people write the one that they type.
        local = [pattern for pattern in patterns if not is_windows(pattern)]
        real = (os.path.realpath(pattern) for pattern in local if pattern.startswith("/"))
        path, variants = PurePosixPath(project), {*local, *real}
    # Whoever writes `shop/*` means the work in `shop`, and most sessions start in that folder itself.
    variants |= {re.sub(r"(/\*\*)*/\*+$", "", pattern) or "/" for pattern in variants}
    folders = [str(folder) for folder in (path, *path.parents)]
    return "/" in variants or any(
        folder == pattern or fnmatchcase(folder, pattern) for folder in folders for pattern in variants
    )


def _as_marker_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
        raise ValueError("a pattern's name has up to 40 letters, digits, _ and -")
    return name


def _as_expression(pattern: str) -> str:
    """Validate a regular expression. No error repeats it, since it may contain a secret."""
    if "\b" in pattern:
        raise ValueError(r'in "double quotes", \b is a backspace; put the pattern in single quotes')
    try:
        matches_empty = re.fullmatch(pattern, "")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if matches_empty:
        raise ValueError("matches the empty text")
    return pattern


_MarkerName = Annotated[str, AfterValidator(_as_marker_name)]
_Expression = Annotated[str, AfterValidator(_as_expression)]


class Redaction(Model):
    """The `[redaction]` section: extra secret patterns, and whether to record only structure."""

    patterns: dict[_MarkerName, _Expression] = Field(default_factory=dict)
    structure_only: StrictBool = False

    @cached_property
    def content_filter(self) -> ContentFilter:
        return ContentFilter(Redactor(self.patterns), self.structure_only)


class Originals(Model):
    """The `[originals]` section: whether the sources' own records are kept."""

    keep: StrictBool = True


def _as_list(sections: object) -> object:
    """`[witnesses]` reads like one `[[witnesses]]`."""
    return [sections] if isinstance(sections, dict) else sections


class Settings(Model):
    """The contents of `settings.toml`."""

    projects: Projects = Projects()
    redaction: Redaction = Redaction()
    originals: Originals = Originals()
    witnesses: Annotated[
        tuple[Witness, ...], BeforeValidator(_as_list), Field(max_length=_MAX_WITNESSES)
    ] = ()
    timestamps: Timestamps | None = None
    retention: Retention | None = None
    webhook: Webhook | None = None

    @property
    def attesters(self) -> tuple[Witness | Timestamps, ...]:
        """Those who are asked for outside proof of a checkpoint."""
        return (*self.witnesses, self.timestamps) if self.timestamps else self.witnesses

    @property
    def keeps_originals(self) -> bool:
        return self.originals.keep and not self.redaction.structure_only

    @classmethod
    def load(cls, home: Path) -> "Settings":
        """The current settings. The file is parsed only when it has changed, so every write can call this."""
        path = _file_in(home)
        return _parse(path, read_text(path) if os.access(path, os.F_OK, follow_symlinks=False) else "")


@lru_cache(8)
def _file_in(home: Path) -> Path:
    return home / "settings.toml"


@lru_cache(8)
def _parse(path: Path, text: str) -> Settings:
    return parse_toml(Settings, path, text)
