"""The check of Codex's role files."""

from pathlib import Path

from ledger.sources.checks import CheckedAgent, Checker
from ledger.sources.codex.thread import RUNTIME
from ledger.sources.findings import (
    missing_description,
    near_misses,
    not_enforced,
    read_only_claim,
)
from ledger.sources.records import read_toml

# A role may hold any of Codex's many settings, so only near misses of these are reported.
_KEYS = ("description", "developer_instructions", "sandbox_mode")
_MISTAKEN_KEYS = {"sandbox": "sandbox_mode"}


def check(path: Path) -> CheckedAgent:
    role = read_toml(path)
    findings = [*missing_description(role.get("description"))]
    findings += near_misses(role, _KEYS, _MISTAKEN_KEYS)
    claim = read_only_claim(role.get("name", path.stem), role.get("description"))
    if role.get("sandbox_mode") == "read-only":
        claim = "Its `sandbox_mode` is read-only"
    if claim:
        why = "Codex runs a child in its parent's sandbox"
        findings.append(not_enforced(claim, why, "Start the parent with `--sandbox read-only`."))
    return CheckedAgent(path, RUNTIME, findings, note="It gets the parent's sandbox.")


CHECKER = Checker(
    RUNTIME,
    folders=(".codex/agents",),
    suffix=".toml",
    check=check,
    distinctive_keys=("developer_instructions", "sandbox_mode", "model_reasoning_effort"),
)
