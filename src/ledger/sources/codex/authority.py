"""Converts Codex's sandbox modes to authorities."""

from ledger.events import Authority, Basis, Effect
from ledger.sources.records import Record, lookup

# The sandbox limits what commands write and reach. It forbids none of these.
_UNRESTRICTED: tuple[Effect, ...] = ("read", "execute", "delegate", "ask_user")


def effective_authority(turn_context: Record) -> Authority:
    policy = turn_context.get("sandbox_policy") or {}
    roots = [turn_context.get("cwd"), *policy.get("writable_roots", ())]
    roots += [] if policy.get("exclude_slash_tmp") else ["/tmp"]
    roots += [] if policy.get("exclude_tmpdir_env_var") else ["$TMPDIR"]
    network = bool(policy.get("network_access"))
    return _sandbox(policy.get("type"), tuple(filter(None, roots)), network=network, basis="observed")


def declared_authority(role: Record) -> Authority:
    """A role's authority. The session decides the workspace and, unless the role forbids it, the network."""
    mode = role.get("sandbox_mode")
    offline = mode == "read-only" or lookup(role, "sandbox_workspace_write", "network_access") is False
    return _sandbox(mode, None, network=not offline, basis="declared")


def _sandbox(
    mode: str | None, workspace: tuple[str, ...] | None, *, network: bool, basis: Basis
) -> Authority:
    online: tuple[Effect, ...] = ("network",) if network else ()
    limits: dict[str | None, tuple[tuple[Effect, ...], tuple[str, ...] | None]] = {
        "read-only": ((*_UNRESTRICTED, *online), ()),
        "workspace-write": ((*_UNRESTRICTED, "write", *online), workspace),
        "danger-full-access": ((*_UNRESTRICTED, "write", "network"), ("/",)),
    }
    effects, write_paths = limits.get(mode, (None, None))
    return Authority(effects=effects, write_paths=write_paths, basis=basis)
