"""Pairs tool calls with their ends, and finds the script that an inner call came from."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ledger.sources.codex import tools
from ledger.sources.codex.messages import decoded
from ledger.sources.codex.rollout import Line
from ledger.sources.records import Record, as_time
from ledger.sources.transcript.items import Called, CallIds, Items, Returned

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
    """A tool call that has not ended yet."""

    call: Called
    ending: tools.Ending | None = None
    """The outcome in the call's item, which usually comes before the output."""
    answered: bool = False


@dataclass
class _Script:
    """A script that the model ran with `exec`, and that can make calls of its own."""

    record: str
    revision: str | None
    began: datetime | None
    ended: datetime | None = None

    def ran_at(self, time: datetime | None) -> bool:
        return bool(time and self.began and self.began <= time <= (self.ended or time))


class Calls:
    """The tool calls of one thread. Turns their requests, outputs and items into `Called` and `Returned`."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.open: dict[str, OpenCall] = {}
        self._cells: dict[str | None, str] = {}
        self._ids = CallIds()
        self._records: dict[str, str] = {}
        self._scripts: dict[str, dict[str, _Script]] = defaultdict(dict)

    def called(self, line: Line, revision: str | None) -> Items:
        request = line.payload
        call = request.get("call_id") or request.get("id") or f"{line.turn}/{len(self._ids)}"
        tool = request.get("name") or request["type"].removesuffix("_call")
        tool = tools.full_name(tool, request.get("namespace") or "")
        given = next((request[key] for key in ("arguments", "input", "action") if key in request), None)
        record = self._records[call] = self._ids.next(call)
        self.open[call] = OpenCall(self._call(line, record, tool, decoded(given), revision))
        if tool == tools.SCRIPT:
            self._scripts[line.turn][call] = _Script(record, revision, line.place.time)
        yield self.open[call].call
        if tool in _RUN_BY_PROVIDER and "call_id" not in request:
            yield from self._return(line, call, tools.ending_in_item(request), request.get("result"))

    def answered(self, line: Line) -> Items:
        call, output = line.payload["call_id"], line.payload.get("output", line.payload.get("tools"))
        made = self.open.get(call) or OpenCall(Called(call, line.place, tool="", arguments=None))
        tool = made.call.tool
        stated = tools.ending_in_item(line.payload) or tools.ending_in_output(tool, output)
        # The item knows better whether the call worked, but only the output says who stopped it.
        stopped = stated and stated.outcome in ("denied", "interrupted")
        made.answered = True
        yield from self._return(line, call, stated if stopped else made.ending or stated, output)
        if cell := tools.running_cell(tool, output):
            self._cells[cell] = call
        elif tool == tools.SCRIPT:
            self._end_script(line, call)
        elif script := self._cells.pop(tools.ended_cell(tool, made.call.arguments, output), None):
            self._end_script(line, script)
            yield from self._return(line, script, stated, output)

    def item(self, line: Line) -> Items:
        """Read a tool item: the end of a model's call, or the only record of a script's call."""
        item = line.item
        call, ending = item.get("id") or item["call_id"], tools.ending_in_item(item)
        if made := self.open.get(call):
            made.ending = ending
            if made.answered:  # The command outlived its call.
                yield from self._return(line, call, ending, item.get("aggregated_output"))
        elif call not in self._ids and "item" in line.payload and not _repeats_a_search(item):
            yield from self._inner(line, item)

    def _end_script(self, line: Line, call: str) -> None:
        if script := self._scripts[line.turn].get(call):
            script.ended = line.place.time

    def _inner(self, line: Line, item: Record) -> Items:
        tool = ITEM_TOOLS[item["type"]] or item.get("tool") or item["kind"]
        if "server" in item:
            tool = f"mcp__{item['server']}__{tool}"
        began = as_time(line.payload.get("started_at_ms")) or line.place.time
        scripts = self._scripts[line.payload["turn_id"]].values()
        running = [script for script in scripts if script.ran_at(began)]
        # A command can end turns later, under instructions that had nothing to do with it.
        revision = running[0].revision if running else None
        arguments = {key: item[key] for key in item if key in _ITEM_INPUTS}
        called = self._call(line, item["id"], tool, arguments, revision)
        within = running[0].record if len(running) == 1 else None
        yield replace(called, place=line.place.at(began), within=within)
        output = {key: item[key] for key in item if key not in {*_ITEM_INPUTS, "type", "id"}}
        yield from self._return(line, item["id"], tools.ending_in_item(item), output)

    def _call(self, line: Line, record: str, tool: str, arguments: Any, revision: str | None) -> Called:
        return Called(
            record,
            line.place,
            [tool, arguments],
            layout=line.layout,
            tool=tool,
            arguments=arguments,
            targets=tools.targets_of(tool, arguments, self.folder),
            under=revision,
        )

    def _return(self, line: Line, call: str, ending: tools.Ending | None, output: Any) -> Items:
        """Yield a call's result. One without an outcome gets another id, since the real end may follow."""
        record = self._records.get(call, call)
        if ending:
            self.open.pop(call, None)
        yield Returned(
            record if ending else f"{record} so far",
            line.step(2),
            [output],
            layout=line.layout,
            call=record,
            outcome=ending.outcome if ending else None,
            decided_by=ending.decided_by if ending else None,
            output=output,
        )


def _repeats_a_search(item: Record) -> bool:
    """Whether this item duplicates a call: the provider's search is logged as an item, then as a call."""
    return item["type"] == "WebSearch" and not item["id"].startswith("exec-")
