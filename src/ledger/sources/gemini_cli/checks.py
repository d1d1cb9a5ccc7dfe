"""The check of Gemini CLI's agent files. Gemini CLI skips a file with any fault."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ledger.events import Authority
from ledger.sources.checks import CheckedAgent, Checker, Finding
from ledger.sources.findings import missing_description, not_enforced, read_only_claim, suggestion_for
from ledger.sources.front_matter import front_matter, read_front_matter
from ledger.sources.gemini_cli.layout import RUNTIME
from ledger.sources.records import Record
from ledger.sources.runtimes import runtimes

_FACTS = runtimes()[RUNTIME]
_OWN_KEYS = ("kind", "display_name", "mcp_servers", "max_turns", "timeout_mins")
_KEYS = ("name", "description", "tools", "model", "temperature", *_OWN_KEYS)
_MISTAKEN = {"Read": "read_file", "Write": "write_file", "Edit": "replace", "Bash": "run_shell_command"}
_REMOTE = re.compile(r"^[- ]*(kind: *[\"']?remote|agent_card_(url|json):)", re.MULTILINE)
_WRITERS = ("write_file", "replace", "run_shell_command")


def check(path: Path) -> CheckedAgent:
    if os.access(path, os.R_OK) and _REMOTE.search(front_matter(path)):
        return CheckedAgent(path, RUNTIME, [], note="It runs elsewhere, with an authority of its own.")
    settings, _ = read_front_matter(path, bare_colons=False)
    findings = [*missing_description(settings.get("description"))]
    findings += (
        Finding("rejected", "high", f"{fault}, so Gemini CLI skips the file.", remedy)
        for fault, remedy in _faults(settings)
    )
    if findings:
        return CheckedAgent(path, RUNTIME, findings)
    tools = tuple(settings.get("tools", ["*"]))
    writers = [tool for tool in _WRITERS if tool in tools or "*" in tools]
    if writers and (claim := read_only_claim(settings["name"], settings["description"])):
        why = f"the file leaves it {', '.join(writers)}, which can change files"
        findings.append(
            not_enforced(claim, why, "Set `tools: [read_file, grep_search, glob]`, or drop the claim.")
        )
    authority = Authority(tools=tools, basis="inferred")
    return CheckedAgent(
        path, RUNTIME, findings, authority, "At most: the session's policies and hooks apply."
    )


def _faults(settings: Record) -> Iterator[tuple[str, str]]:
    if not re.fullmatch(r"[a-z0-9_-]+", str(settings.get("name") or "")):
        yield "Its `name` is missing or invalid", "Use only lower-case letters, digits, `-` and `_`."
    for key in (str(key) for key in settings if key not in _KEYS):
        yield f"`{key}` is not a known setting", _instead(suggestion_for(key, _KEYS, {}))
    if not isinstance(tools := settings.get("tools", []), list):
        yield "`tools` is not a list", "Write `tools: [read_file, glob]`."
        return
    for tool in map(str, tools):
        if not (tool == "*" or tool in _FACTS.effects or _FACTS.is_connector(tool)):
            yield f"There is no tool `{tool}`", _instead(suggestion_for(tool, _FACTS.effects, _MISTAKEN))


def _instead(intended: str | None) -> str:
    return f"Write `{intended}`." if intended else "Remove it."


CHECKER = Checker(RUNTIME, (".gemini/agents",), suffix=".md", check=check, distinctive_keys=_OWN_KEYS)
