"""Finds the secret files that a tool for reading or searching was asked to show."""

from contextlib import suppress
from typing import Any

import orjson

from ledger.audit.risks.model import Risk, shortened
from ledger.audit.risks.patterns import patterns
from ledger.audit.risks.places import Places
from ledger.audit.risks.secrets import has_secrets, is_secret
from ledger.limits import MAX_PATH_BYTES
from ledger.shell.model import Glob
from ledger.shell.words import alternatives


def read_risk(tool: str, targets: list[str], arguments: str | None, places: Places) -> Risk | None:
    """`arguments`, as JSON, are needed only for the `search_tools` of patterns.toml."""
    if (facts := patterns()["search_tools"].get(tool)) is None:
        secrets = [target for target in targets if is_secret(target, places)]
    else:
        secrets = [path for path in _searched(facts, targets, arguments) if has_secrets(path, places)]
    return Risk("secret", f"read {shortened(min(secrets))} with {tool}") if secrets else None


def _searched(facts: dict[str, str], targets: list[str], arguments: str | None) -> list[str]:
    """The paths, and patterns for them, whose content a search shows."""
    given: Any = None
    with suppress(orjson.JSONDecodeError):
        given = orjson.loads(arguments or "null")
    if not (facts and isinstance(given, dict) and given.get(facts["mode"]) == facts["showing"]):
        return []
    globs = [each for glob in str(given.get(facts["files"], "")).split() for each in alternatives(Glob(glob))]
    folder = f"{targets[0][-MAX_PATH_BYTES:]}/" if targets else ""  # Its end is what marks a secret.
    return [*targets, *(folder + glob for glob in globs if not glob.startswith("!"))]
