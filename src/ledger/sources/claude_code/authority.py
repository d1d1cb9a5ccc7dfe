"""Tracks an agent's permission mode, the tools that it is declared to have, and those that it is offered."""

from ledger.events import Authority
from ledger.sources.claude_code.replies import fingerprint_input
from ledger.sources.records import Record, as_name, lookup
from ledger.sources.transcript.items import Described, Items, Place


class ToolGrants:
    """One agent's mode, and its declared and offered tools. Each change gives a `Described` item."""

    def __init__(self) -> None:
        self._limits: Record | None = None
        self._mode: str | None = None
        self._shapes: dict[str, set[str]] = {}
        self._deferred: set[str] = set()
        self.offered: tuple[str, ...] | None = None
        """The tools of the latest request, with those that the model can load by searching."""

    def note(self, record: Record) -> None:
        if record["type"] == "api-request-shape":
            tools = record["shape"].get("tools") or ()
            self._shapes[record["shapeHash"]] = {as_name(tool["name"]) or "unknown" for tool in tools}
        elif lookup(record, "attachment", "type") == "deferred_tools_delta":
            delta = record["attachment"]
            self._deferred -= set(delta.get("removedNames", ()))
            self._deferred |= {*delta.get("addedNames", ()), *delta.get("readdedNames", ())}

    def declared(self, place: Place, record: Record) -> Items:
        limits = record.get("toolLimits")
        if limits and limits != self._limits:
            self._limits = limits
            authority = Authority(tools=limits.get("tools"), denied_tools=limits.get("disallowedTools"))
            yield Described(
                f"limits {record['uuid']}",
                place,
                fingerprint_input(place, limits),
                facts={"authority": authority},
            )

    def mode(self, place: Place, record: Record) -> Items:
        """Each prompt has the mode that was set when it was sent."""
        if (mode := as_name(record.get("permissionMode"))) and mode != self._mode:
            self._mode, facts = mode, {"basis": "observed", "permission_mode": mode}
            yield Described(f"mode {record['uuid']}", place, fingerprint_input(place, mode), facts=facts)

    def effective(self, place: Place, request: Record) -> Items:
        loaded = self._shapes.get(request.get("shapeHash", ""))
        if loaded and (offered := tuple(sorted(loaded | self._deferred))) != self.offered:
            self.offered = offered
            facts = {"basis": "observed", "effective": Authority(tools=offered, basis="observed")}
            yield Described(f"offer {request['id']}", place, fingerprint_input(place, offered), facts=facts)
