"""The check of Claude Code's agent files."""

import re
from pathlib import Path

from ledger.events import Authority
from ledger.sources.checks import CheckedAgent, Checker, Finding
from ledger.sources.claude_code.agent_files import has_colon_and_crlf, read_agent_file
from ledger.sources.claude_code.layout import RUNTIME
from ledger.sources.findings import (
    missing_description,
    near_misses,
    not_enforced,
    read_only_claim,
)
from ledger.sources.front_matter import front_matter

# Each release adds keys, so only near misses of these are reported.
_KEYS = ("name", "description", "tools", "disallowedTools", "model", "permissionMode")
_MISTAKEN_KEYS = dict.fromkeys(("allowedTools", "allowed-tools", "allowed_tools"), "tools")
_USUAL_WRITERS = ("Write", "Edit", "NotebookEdit", "Bash")
_WRITERS = (*_USUAL_WRITERS, "MultiEdit", "PowerShell", "Monitor")


def check(path: Path) -> CheckedAgent:
    definition, declared = read_agent_file(path)
    settings = dict(re.findall(r"^([\w-]+) *:(.*)", front_matter(path), re.MULTILINE))
    findings = [*missing_description(definition.description)]
    if has_colon_and_crlf(path):
        message = "Some versions skip a file with CRLF line ends and an unquoted `: ` in its description."
        findings.append(Finding("may-be-skipped", "medium", message, "Put the description in quotes."))
    findings += near_misses(settings, _KEYS, _MISTAKEN_KEYS)

    denied = declared.denied_tools or ()
    granted = ("*",) if declared.tools is None else declared.tools
    tools = tuple(tool for tool in granted if tool not in denied)
    writers = [
        tool
        for tool in (_USUAL_WRITERS if "*" in tools else tools)
        if tool in _WRITERS and tool not in denied
    ]
    if writers and (claim := read_only_claim(settings.get("name"), definition.description)):
        why = f"the file leaves it {', '.join(writers)}, which can change files"
        findings.append(not_enforced(claim, why, "Set `tools: Read, Grep, Glob`, or drop the claim."))
    authority = Authority(tools=tools, denied_tools=declared.denied_tools, basis="inferred")
    return CheckedAgent(path, RUNTIME, findings, authority, "At most: the session's rules and hooks apply.")


CHECKER = Checker(RUNTIME, folders=(".claude/agents",), suffix=".md", check=check, is_default=True)
