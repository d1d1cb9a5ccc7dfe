"""The check of opencode's agent files."""

from pathlib import Path

from ledger.events import Authority
from ledger.sources.checks import CheckedAgent, Checker, Finding
from ledger.sources.findings import missing_description, near_misses, not_enforced, read_only_claim
from ledger.sources.opencode.agent_files import EDITING_TOOLS, FOLDERS, as_agent, permissions, read_settings
from ledger.sources.opencode.sessions import RUNTIME

# Any other key goes to the model's provider, so only near misses of these are reported.
_KEYS = ("description", "mode", "model", "permission", "tools", "prompt", "steps", "disable", "hidden")
_ACTIONS = ("allow", "ask", "deny")


def check(path: Path) -> CheckedAgent:
    settings = read_settings(path)
    if not isinstance(settings.get("tools") or {}, dict):
        message = "`tools` is no map of names to true or false, so opencode rejects its whole configuration."
        return CheckedAgent(path, RUNTIME, [Finding("rejected", "high", message, "Use `permission`.")])
    definition, declared = as_agent(settings, path)
    rules = permissions(settings)
    findings = [] if settings.get("mode") == "primary" else [*missing_description(definition.description)]
    findings += near_misses(map(str, settings.keys() - {"maxSteps"}), _KEYS, {})
    for name, by_pattern in rules.items():
        if wrong := [action for action in by_pattern.values() if action not in _ACTIONS]:
            message = f"`{wrong[0]}` is no action, so opencode rejects its whole configuration."
            findings.append(Finding("invalid-permission", "high", message, "Write `allow`, `ask` or `deny`."))
        if name != "edit" and name in EDITING_TOOLS:
            message = f"The permission `{name}` is ignored."
            findings.append(Finding("ignored-key", "medium", message, "Write `edit`, which covers it."))

    def can_write(tool: str) -> bool:
        """A tool with a list of allowed arguments is not judged."""
        is_kept = tool not in (declared.denied_tools or ()) and tool in (declared.tools or [tool])
        return is_kept and declared.tools != () and rules.get(tool, rules.get("*", {})).get("*") != "deny"

    writers = list(filter(can_write, ("edit", "bash")))
    if writers and (claim := read_only_claim(path.stem, definition.description)):
        why = f"the file leaves it {' and '.join(writers)}, which can change files"
        findings.append(not_enforced(claim, why, "Deny both `edit` and `bash`, or drop the claim."))
    tools = ("*",) if declared.tools is None else declared.tools
    authority = Authority(tools=tools, denied_tools=declared.denied_tools, basis="inferred")
    return CheckedAgent(path, RUNTIME, findings, authority, "At most: the rules in opencode.json apply too.")


CHECKER = Checker(RUNTIME, FOLDERS, suffix=".md", check=check, distinctive_keys=("mode", "permission"))
