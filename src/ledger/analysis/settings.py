"""The user's settings: `settings.toml` in the ledger's folder."""

import os
import re
import tomllib
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePath
from typing import Annotated

from pydantic import AfterValidator, ValidationError

from ledger.errors import InvalidSettings
from ledger.events.fields import Model
from ledger.events.lines import explain

_CONTINUATIONS = (
    *("ok", "okay", "k", "yes", "y", "yep", "yeah", "sure", "please", "thanks", "thank you", "lgtm"),
    *("continue", "go", "go on", "go ahead", "carry on", "keep going", "proceed", "do it"),
    *("good", "great", "fine", "sounds good", "looks good", "👍"),
)
# Not the question mark: "ok?" asks something.
_FILLER = r"[\s.,;:!…]"


def _as_pattern(folder: str) -> str:
    expanded = os.path.expanduser(folder.strip())  # noqa: PTH111 (Path would raise on an unknown user.)
    if not expanded.startswith(("/", "*")):
        raise ValueError(f"{folder!r} should begin with /, ~ or *")
    return os.path.normpath(expanded)


_Folders = tuple[Annotated[str, AfterValidator(_as_pattern)], ...]


class Projects(Model):
    include: _Folders = ()
    exclude: _Folders = ()

    def admits(self, project: str | None) -> bool:
        """A log that does not name its project might be of an excluded one, so any setting keeps it out."""
        if project is None:
            return not (self.include or self.exclude)
        return (not self.include or _covers(self.include, project)) and not _covers(self.exclude, project)


def _covers(patterns: tuple[str, ...], project: str) -> bool:
    """Runtimes log the real path, while people write the one that they type."""
    folders = [str(folder) for folder in (PurePath(project), *PurePath(project).parents)]
    spellings = {spelled for pattern in patterns for spelled in (pattern, os.path.realpath(pattern))}
    return any(
        folder == pattern or fnmatchcase(folder, pattern) for folder in folders for pattern in spellings
    )


class Late(Model):
    continuations: tuple[str, ...] = _CONTINUATIONS

    def is_substantive(self, instructions: str | None) -> bool:
        """Whether a message may change the work. One that cannot be read may."""
        return instructions is None or not self._only_continuations.fullmatch(instructions.lower())

    @cached_property
    def _only_continuations(self) -> re.Pattern[str]:
        phrases = "|".join(re.escape(phrase.lower().strip()) for phrase in self.continuations)
        return re.compile(f"{_FILLER}*(?:{phrases})(?:{_FILLER}+(?:{phrases})){{0,4}}{_FILLER}*")


class Settings(Model):
    projects: Projects = Projects()
    late: Late = Late()

    @classmethod
    def load(cls, home: Path) -> "Settings":
        path = home / "settings.toml"
        try:
            data = path.read_bytes()
            encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
            return cls.model_validate(tomllib.loads(data.decode(encoding)))
        except FileNotFoundError:
            return cls()
        except OSError as error:
            raise InvalidSettings(f"cannot read {path}: {error.strerror}") from None
        except ValidationError as error:
            raise InvalidSettings(f"{path}: {explain(error)}") from None
        except UnicodeDecodeError as error:
            raise InvalidSettings(f"{path}: byte {error.start + 1} is not UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise InvalidSettings(f"{path} is not TOML: {error}") from None
