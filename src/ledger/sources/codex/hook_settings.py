"""Finds the Codex settings that keep the hooks in `hooks.json` from running."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ledger.sources.hooks import HookFilter, Installed
from ledger.sources.records import Record, Unreadable, lookup, read_toml

_DEFAULT_TIMEOUT = 600
_SHORT_TIMEOUTS = {"session_end": 1, "interrupt": 1}


def disabling_settings(codex_home: Path, system: Path) -> list[str]:
    """The settings that switch all of the user's hooks off."""
    requirements = system / "requirements.toml"
    found = []
    if _settings(requirements).get("allow_managed_hooks_only") is True:
        found.append(f"`allow_managed_hooks_only` is set in {requirements}")
    # The first that sets the feature decides. `codex_hooks` is its former name.
    for path in (
        requirements,
        system / "managed_config.toml",
        codex_home / "config.toml",
        system / "config.toml",
    ):
        for key in ("hooks", "codex_hooks"):
            if (enabled := lookup(_settings(path), "features", key)) is not None:
                return found if enabled else [*found, f"`features.{key}` is false in {path}"]
    return found


def untrusted_hooks(hooks_file: Path, text: str, ours: HookFilter) -> list[str]:
    """How many of our hooks Codex skips, by the reason that its `/hooks` gives."""
    states = lookup(_settings(hooks_file.with_name("config.toml")), "hooks", "state")
    variants = (hooks_file.absolute(), hooks_file.parent.resolve() / hooks_file.name)
    reasons = Counter(
        _reason(next(filter(None, (lookup(states, f"{path}:{place}") for path in variants)), None), digest)
        for place, digest in _hashes(text, ours)
    )
    return [
        f"{count} of {reasons.total()} {reason}: start Codex and type /hooks"
        for reason, count in reasons.items()
        if reason
    ]


def _reason(state: Record | None, digest: str | None) -> str | None:
    if lookup(state, "enabled") is False:
        return "disabled"
    if not (trusted := lookup(state, "trusted_hash")):
        return "untrusted"
    return "modified since you trusted them" if digest and trusted != digest else None


def _hashes(text: str, ours: HookFilter) -> Iterator[tuple[str, str | None]]:
    """The key and hash under which Codex trusts each of our hooks. One with edited settings has no hash."""
    for event, groups in json.loads(text).get("hooks", {}).items():
        label = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
        for group_number, group in enumerate(groups):
            for number, hook in enumerate(group.get("hooks", ())):
                if ours(Installed(event, hook.get("command", ""))):
                    is_plain = hook.keys() == {"type", "command"} and group.keys() == {"hooks"}
                    yield f"{label}:{group_number}:{number}", _hash(label, hook) if is_plain else None


def _hash(label: str, hook: Record) -> str:
    """Codex's hash of a trusted hook: SHA-256 of its compact, sorted JSON, with the defaults filled in."""
    defaults = {"async": False, "timeout": _SHORT_TIMEOUTS.get(label, _DEFAULT_TIMEOUT)}
    identity = {"event_name": label, "hooks": [defaults | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()}"


def _settings(path: Path) -> Record:
    with suppress(Unreadable):
        return read_toml(path)
    return {}
