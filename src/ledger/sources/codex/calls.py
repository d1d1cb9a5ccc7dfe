"""Pairs tool calls with their ends, and finds the script that an inner call came from."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ledger.events import ToolCalled, ToolReturned
from ledger.sources.codex import tools
from ledger.sources.codex.messages import decoded
from ledger.sources.codex.thread import Line
from ledger.sources.reader import Reading
from ledger.sources.records import Record, as_name, as_time

ITEM_TOOLS = {
    "CommandExecution": "exec_command",
    "FileChange": "apply_patch",
    "ImageView": "view_image",
    "WebSearch": "web_search",
    # These name their tool themselves.
    "McpToolCall": None,
    "DynamicToolCall": None,
    "CollabAgentToolCall": None,
    "Extension": None,
}
_ITEM_INPUTS = {"command", "cwd", "source", "changes", "path", "query", "action", "arguments", "prompt"}
_RUN_BY_PROVIDER = {"web_search", "image_generation"}


@dataclass
class OpenCall:
    tool: str
    arguments: Any
    ending: tools.Ending | None = None
    """As its item gave it, which mostly comes before the output."""
    answered: bool = False


@dataclass
class _Script:
    event: str
    revision: str | None
    began: datetime | None
    ended: datetime | None = None

    def ran_at(self, time: datetime | None) -> bool:
        return bool(time and self.began and self.began <= time <= (self.ended or time))


class Calls:
    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.open: dict[str, OpenCall] = {}
        self._cells: dict[str | None, str] = {}
        self._made: set[str] = set()
        self._scripts: dict[str, dict[str, _Script]] = defaultdict(dict)

    def called(self, line: Line, revision: str | None) -> Reading:
        request = line.payload
        call = request.get("call_id") or request.get("id") or f"{line.turn}/{len(self._made)}"
        tool = request.get("name") or request["type"].removesuffix("_call")
        if tools.is_connector(namespace := request.get("namespace") or ""):
            tool = f"{namespace.removesuffix('__')}__{tool}"
        given = next((request[key] for key in ("arguments", "input", "action") if key in request), None)
        self._made.add(call)
        self.open[call] = OpenCall(tool, decoded(given))
        if tool == tools.SCRIPT:
            self._scripts[line.turn][call] = _Script(line.event("tool.called", call), revision, line.time)
        yield self._call(line, call, tool, self.open[call].arguments, revision)
        if tool in _RUN_BY_PROVIDER and "call_id" not in request:
            yield from self._return(line, call, tools.ending_in_item(request), request.get("result"))

    def answered(self, line: Line) -> Reading:
        call, output = line.payload["call_id"], line.payload.get("output", line.payload.get("tools"))
        made = self.open.get(call, OpenCall("", None))
        stated = tools.ending_in_item(line.payload) or tools.ending_in_output(made.tool, output)
        # The item knows better whether the call worked, but only the output says who stopped it.
        stopped = stated and stated.outcome in ("denied", "interrupted")
        made.answered = True
        yield from self._return(line, call, stated if stopped else made.ending or stated, output)
        if cell := tools.running_cell(made.tool, output):
            self._cells[cell] = call
        elif made.tool == tools.SCRIPT:
            self._end_script(line, call)
        elif script := self._cells.pop(tools.ended_cell(made.tool, made.arguments, output), None):
            self._end_script(line, script)
            yield from self._return(line, script, stated, output)

    def item(self, line: Line) -> Reading:
        """The end of a call that the model made, or the only record of one that a script made."""
        item = line.payload.get("item", line.payload)
        call, ending = item.get("id") or item["call_id"], tools.ending_in_item(item)
        if made := self.open.get(call):
            made.ending = ending
            if made.answered:  # The command outlived its call.
                yield from self._return(line, call, ending, item.get("aggregated_output"))
        elif call not in self._made and "item" in line.payload and not _repeats_a_search(item):
            yield from self._inner(line, item)

    def _end_script(self, line: Line, call: str) -> None:
        if script := self._scripts[line.turn].get(call):
            script.ended = line.time

    def _inner(self, line: Line, item: Record) -> Reading:
        tool = ITEM_TOOLS[item["type"]] or item.get("tool") or item["kind"]
        if "server" in item:
            tool = f"mcp__{item['server']}__{tool}"
        began = as_time(line.payload.get("started_at_ms")) or line.time
        scripts = self._scripts[line.payload["turn_id"]].values()
        running = [script for script in scripts if script.ran_at(began)]
        # A command can end turns later, under instructions that had nothing to do with it.
        revision = running[0].revision if running else None
        arguments = {key: item[key] for key in item if key in _ITEM_INPUTS}
        called = self._call(line, item["id"], tool, arguments, revision)
        within = running[0].event if len(running) == 1 else None
        yield called.model_copy(update={"time": began, "within": within})
        output = {key: item[key] for key in item if key not in {*_ITEM_INPUTS, "type", "id"}}
        yield from self._return(line, item["id"], tools.ending_in_item(item), output)

    def _call(self, line: Line, call: str, tool: str, arguments: Any, revision: str | None) -> ToolCalled:
        return ToolCalled(
            **line.header("tool.called", call, tool, arguments),
            tool=as_name(tool) or "unknown",
            effect=tools.EFFECTS.get(tool, "unknown"),
            connector=tools.is_connector(tool) or (False if tool in tools.EFFECTS else None),
            revision=revision,
            arguments=arguments,
            targets=tools.targets_of(tool, arguments, self.folder),
        )

    def _return(self, line: Line, call: str, ending: tools.Ending | None, output: Any) -> Reading:
        """An output that names no outcome may be followed by the real end, which has an id of its own."""
        if ending:
            self.open.pop(call, None)
        yield ToolReturned(
            **line.header("tool.returned", call if ending else f"{call} so far", output, step=2),
            call=line.event("tool.called", call),
            outcome=ending.outcome if ending else None,
            decided_by=ending.decided_by if ending else None,
            output=output,
        )


def _repeats_a_search(item: Record) -> bool:
    """The provider's search is logged as an item first, and then as the model's call."""
    return item["type"] == "WebSearch" and not item["id"].startswith("exec-")
